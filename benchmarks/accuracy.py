"""Every method beside TF-IDF + linear SVM, on the same repeated folds.

Usage: python benchmarks/accuracy.py [FOLDER_OF_LOGS] [REPEATS]
"""

import sys
from itertools import combinations

import numpy as np
from common import header, logs, row
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import LinearSVC

from playprint.jobs.classify.folds import assign_folds, length_baseline, out_of_fold
from playprint.jobs.classify.methods import METHODS, Settings
from playprint.jobs.classify.methods.tuning import calibrate
from playprint.parallel import workers
from playprint.play.labelled import gather, labelled

PEER = "TF-IDF + SVM"


def svm(play, folds):
    """1- to 3-grams. Its scores are calibrated as ours are, inside the training fold."""
    texts = np.array([" ".join(map(str, s._codes)) for s in play.sequences], object)
    chances = np.zeros((len(play), len(play.classes)))
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        tfidf = TfidfVectorizer(ngram_range=(1, 3), token_pattern=r"\S+", sublinear_tf=True)
        known = tfidf.fit_transform(texts[train])
        present, labels = np.unique(play.labels[train], return_inverse=True)
        model, inner = LinearSVC(random_state=0), PredefinedSplit(folds[train])
        held = two_columns(
            cross_val_predict(model, known, labels, cv=inner, method="decision_function")
        )
        scores = two_columns(
            model.fit(known, labels).decision_function(tfidf.transform(texts[test]))
        )
        # A class that an inner fold lacks gets the lowest float there.
        sharpness, _ = calibrate(
            np.maximum(held, -3), labels, np.full(len(present), 1 / len(present))
        )
        chances[np.ix_(test, present)] = softmax(sharpness * scores, axis=1)
    return chances


def two_columns(scores):
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def measure(chances, labels):
    """Accuracy, and the expected calibration error over ten bins of confidence."""
    correct, confidence = chances.argmax(axis=1) == labels, chances.max(axis=1)
    bins = np.minimum((10 * confidence).astype(int), 9)
    return correct.mean(), np.abs(np.bincount(bins, correct - confidence)).sum() / len(labels)


def can_be_split(play):
    """Whether two classes are left without any two folds, as the peer's calibration needs."""
    folds = assign_folds(play, 5)
    rests = (play.labels[~np.isin(folds, pair)] for pair in combinations(np.unique(folds), 2))
    return all(len(np.unique(labels)) > 1 for labels in rests)


def main(folder=None, repeats=3):
    names = [*METHODS, PEER]
    header("Log", *(f"`{name}`" for name in METHODS), PEER, "Length")
    errors = {}
    for name, log in logs(folder):
        if not can_be_split(labelled(gather(log), name, 0)):
            row(name, "Skipped: its groups leave a training fold with one class")
            continue
        figures, lengths = {method: [] for method in names}, []
        for seed in range(int(repeats)):
            play = labelled(gather(log), name, seed)
            folds = assign_folds(play, 5)
            lengths.append(length_baseline(play, folds))
            figures[PEER].append(measure(svm(play, folds), play.labels))
            with workers() as pool:
                for method in METHODS:
                    chances, _ = out_of_fold(play, folds, Settings(method, random_state=seed), pool)
                    figures[method].append(measure(chances, play.labels))
        runs = [np.array(figures[method]) for method in names]
        cells = (f"{run[:, 0].mean():.3f} ± {run[:, 0].std():.3f}" for run in runs)
        row(name, *cells, f"{np.mean(lengths):.3f}")
        errors[name] = [f"{run[:, 1].mean():.3f}" for run in runs]
    header("Calibration error", *(f"`{name}`" for name in METHODS), PEER)
    for name, cells in errors.items():
        row(name, *cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
