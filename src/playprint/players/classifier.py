"""Every method behind one scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from playprint.errors import InputError, collect_warnings
from playprint.files import PathLike
from playprint.logs.inputs import SequencesLike
from playprint.logs.log import ActionLog
from playprint.modelfile import StoredModel
from playprint.parallel import Workers, workers
from playprint.players import classifier_file
from playprint.players.cohort import gather, labelled, source_name, source_warnings
from playprint.players.explanation import Explainer, novelty_limit
from playprint.players.inference import Trained
from playprint.players.methods import Settings
from playprint.players.newcomers import admit
from playprint.players.portrait import PortraitSource
from playprint.progress import Progress
from playprint.results.predictions import Predictions
from playprint.seeds import RandomState


class PlayerClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Label players from their action sequences.

    `method` is `auto`, `hmm`, or a vote of the `n_neighbors` nearest players by `haar-dtw`, `dtw`,
    `transitions` or `frequency`. `mode` and `window` shape the DTW; `coefficients`, `padding`
    and `merge` the Haar reduction; `n_states` the HMMs. `scheduler` is a Dask address or client.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        n_neighbors: int = 1,
        mode: str = "rows",
        window: float | None = None,
        coefficients: int | None = None,
        padding: str = "stretch",
        merge: bool = False,
        n_states: int = 4,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        scheduler: Any = None,
        progress: Progress = None,
    ) -> None:
        self.method = method
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.window = window
        self.coefficients = coefficients
        self.padding = padding
        self.merge = merge
        self.n_states = n_states
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.progress = progress

    def fit(
        self,
        sequences: SequencesLike,
        labels: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
    ) -> Self:
        """Learn from a log, or from sequences and their labels. None is unlabelled.

        Sequences that share a value in `groups` stay together in the splits that tune `auto`.
        """
        settings, source = Settings.among(self.get_params(deep=False)), source_name(sequences)
        cohort = labelled(gather(sequences, labels, groups), source, settings.random_state)
        settings.check_neighbors(len(cohort), source)
        with self._workers() as pool:
            model = Trained(settings, cohort, settings.learner.fit(cohort, settings, pool))
        self._adopt(model, sequences._ignored if isinstance(sequences, ActionLog) else (), None)
        return self

    def predict_proba(self, sequences: SequencesLike) -> NDArray[np.float64]:
        """A row for each sequence and a column for each of `classes_`.

        The sessions of one player in a log share that player's row.
        """
        check_is_fitted(self)
        given = gather(sequences)
        players, barred = admit(given, self._model, self._ignored, source_name(sequences))
        if len(players) < len(given):
            raise InputError(
                "Some players have only actions that the model ignores, and so get no label. "
                "Leave them out, or use explain, which skips them."
            )
        with self._workers() as pool:
            keys = np.arange(len(self._model.cohort))
            chances = self._model.probabilities(players, barred, keys, pool)
        rows = np.empty((len(given.sequences), chances.shape[1]))
        rows[given.origins] = chances[given.owners]
        return rows

    def predict(self, sequences: SequencesLike) -> NDArray[Any]:
        """A label for each sequence."""
        chosen = self.predict_proba(sequences).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[chosen]
        return labels

    def explain(self, log: SequencesLike) -> Predictions:
        """A label for each player, with its confidence and reasons."""
        check_is_fitted(self)
        settings, source = self._model.settings, source_name(log)
        with collect_warnings() as notes, self._workers() as pool:
            players, barred = admit(gather(log), self._model, self._ignored, source)
            patterns = self._model.method.pattern_weights(self._model.cohort)
            explainer = Explainer(self._model, patterns, self._limit(pool))
            predictions = explainer.explain(players, barred, pool)
        kinds = [prediction.label for prediction in predictions]
        return Predictions(
            predictions=predictions,
            warnings=(*source_warnings(log), *notes),
            _source=source,
            _portrait=PortraitSource(players, kinds, settings.measure),
            _method=settings.method,
            _confidence_means=settings.learner.confidence_means,
        )

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `playprint.load` opens."""
        check_is_fitted(self)
        with self._workers() as pool:
            classifier_file.save(path, self._model, self._ignored, self._limit(pool))

    @classmethod
    def _restore(cls, stored: StoredModel) -> Self:
        model, ignored, limit = classifier_file.restore(stored)
        classifier = cls(**vars(model.settings))
        classifier._adopt(model, ignored, limit)
        return classifier

    def _adopt(self, model: Trained, ignored: tuple[str, ...], limit: float | None) -> None:
        self._model, self._ignored, self._novelty_limit = model, ignored, limit
        self.classes_ = np.array(model.cohort.classes)

    def _limit(self, pool: Workers) -> float:
        """Measured on first use, since cross-validation has no need of it."""
        if self._novelty_limit is None:
            self._novelty_limit = novelty_limit(self._model, pool)
        return self._novelty_limit

    def _workers(self) -> AbstractContextManager[Workers]:
        return workers(self.n_jobs, self.scheduler, self.progress)

    def __sklearn_clone__(self) -> Self:
        """Clones share the Dask client and the progress callback, which cannot be copied."""
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
