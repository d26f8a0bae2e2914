"""Every method behind one scikit-learn classifier."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from playprint.errors import InputError, collect_warnings
from playprint.files import PathLike
from playprint.jobs.classify.explanation import Explainer
from playprint.jobs.classify.folds import mention_groupings
from playprint.jobs.classify.methods import Settings
from playprint.jobs.classify.model import Trained
from playprint.jobs.classify.result import Predictions
from playprint.jobs.classify.review import Review
from playprint.jobs.classify.track_record import TrackRecord, examine
from playprint.jobs.portrait import PortraitSource
from playprint.logs.reading import check_reading
from playprint.memory import check_fits
from playprint.parallel import Workers, workers
from playprint.play.inputs import SequencesLike, provenance, source_name
from playprint.play.labelled import gather, labelled
from playprint.play.log import ActionLog
from playprint.play.table import numbered
from playprint.progress import Progress
from playprint.seeds import RandomState
from playprint.store import codec
from playprint.store.schema import AnySubclass, Text, expect


@dataclass(eq=False)
class Contents:
    """All that a fitted classifier knows, and a model file holds."""

    model: Annotated[Trained, AnySubclass]
    ignored: tuple[Text, ...]
    reading: Mapping[str, Any]
    """How the training log was read."""
    novelty_limit: float | None = None
    record: TrackRecord | None = None
    """This and the limit are measured on first use. With the limit alone, there is no record."""

    def sizes(self) -> dict[str, int]:
        play = self.model.training
        return {
            "n_players": len(play),
            "n_sessions": len(play.sequences),
            "n_classes": len(play.classes),
            "n_actions": len(play.sequences.alphabet),
        }

    def validate(self) -> None:
        expect(self.novelty_limit is not None, "it has no limit of novelty")
        if record := self.record:
            own = np.array_equal(record.labels, self.model.training.labels[record.players])
            expect(own, "its record does not match its players")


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
        *,
        y: Iterable[Any] | None = None,
    ) -> Self:
        """Learn from a log, or from sequences and their labels. None is unlabelled.

        Sequences that share a value in `groups` stay together in the splits that tune `auto`.
        `y` is scikit-learn's name for `labels`.
        """
        if y is not None and labels is not None:
            raise InputError("Got both labels and y, which are one thing. Pass either.")
        labels = y if labels is None else labels
        settings, source = Settings.among(self.get_params(deep=False)), source_name(sequences)
        play = labelled(gather(sequences, labels, groups), source, settings.random_state)
        settings.check_neighbors(len(play), source)
        mention_groupings(sequences, play)
        with self._workers() as pool:
            model = Trained(settings, play, settings.learner.fit(play, settings, pool))
        if isinstance(sequences, ActionLog):
            return self._adopt(Contents(model, sequences._ignored, sequences._reading))
        return self._adopt(Contents(model, (), {}))

    def predict_proba(self, sequences: SequencesLike) -> NDArray[np.float64]:
        """A row for each sequence and a column for each of `classes_`.

        The sessions of one player in a log share that player's row.
        """
        check_is_fitted(self)
        given, model = gather(sequences), self._contents.model
        players = model.admit(given, self._contents.ignored, source_name(sequences))
        if len(players) < len(given):
            raise InputError(
                "Some players have only actions that the model ignores, and so get no label. "
                "Leave them out, or use explain, which skips them."
            )
        with self._workers() as pool:
            chances = model.probabilities(players, np.arange(len(model.training)), pool)
        owners = numbered(sequences.players)[0] if isinstance(sequences, ActionLog) else slice(None)
        return np.asarray(chances[owners], np.float64)

    def predict(self, sequences: SequencesLike) -> NDArray[Any]:
        """A label for each sequence."""
        chosen = self.predict_proba(sequences).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[chosen]
        return labels

    def explain(
        self,
        log: SequencesLike,
        *,
        target: Any = None,
        base_rate: float | None = None,
        false_alarms: float | None = None,
    ) -> Predictions:
        """A label for each player, with its confidence and reasons.

        With `target`, the players come in order of that class's probability. `base_rate` is the
        share of them that you expect it to have, and `false_alarms` the share of other players
        that may be flagged as it.
        """
        check_is_fitted(self)
        contents, source = self._contents, source_name(log)
        model, names = contents.model, contents.model.training.names
        with collect_warnings() as notes, self._workers() as pool:
            players = model.admit(gather(log), contents.ignored, source)
            check_fits(
                120.0 * len(players) * len(names),
                f"The probabilities of {len(names):,} classes for {len(players):,} players",
                "Predict a part of the log at a time.",
            )
            limit = self._examined(pool)
            review = Review.of(model, contents.record, target, base_rate, false_alarms)
            explainer = Explainer(model, model.reasons(), limit, review)
            predictions, chances = explainer.explain(players, pool)
            review.mention_mix(chances.trusting)
            review.mention_spared(chances)
            on_labels = review.on_labels(players, chances)
        kinds = [prediction.label for prediction in predictions]
        if target is not None:
            predictions.sort(key=lambda each: (-(each.target_probability or 0), each.player))
        return Predictions(
            predictions=tuple(predictions),
            target=None if target is None else str(target),
            base_rate=review.base_rate,
            false_alarms=review.false_alarms,
            thresholds=review.thresholds(chances.evidence),
            held_out=review.on_record(),
            on_labels=on_labels,
            **provenance(notes, log),
            portrait=PortraitSource(players, kinds, model.settings.measure),
            method=model.settings.method,
            confidence_means=model.method.confidence_means,
        )

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `playprint.load` opens."""
        check_is_fitted(self)
        with self._workers() as pool:
            self._examined(pool)
        model = self._contents.model
        # Only fitting reads the training players' times and fields.
        actions = replace(model.training.sequences, times=None, fields={}, per_second=None)
        model = replace(model, training=replace(model.training, sequences=actions))
        codec.save(path, "actions", replace(self._contents, model=model))

    @classmethod
    def _from_tree(cls, tree: Any, name: str) -> Self:
        contents = codec.build(Contents, tree)
        model, contents.reading = contents.model, check_reading(contents.reading)
        contents.model = replace(model, method=model.method.given(model.training, model.settings))
        return cls(**vars(model.settings))._adopt(contents)

    def _adopt(self, contents: Contents) -> Self:
        self._contents, self.reading_ = contents, dict(contents.reading)
        self.classes_ = np.array(contents.model.training.classes)
        return self

    def _examined(self, pool: Workers) -> float:
        """The novelty limit. It and the record wait, since cross-validation needs neither."""
        contents = self._contents
        if contents.novelty_limit is None:
            contents.novelty_limit, contents.record = examine(contents.model, pool)
        return contents.novelty_limit

    def _workers(self) -> AbstractContextManager[Workers]:
        return workers(self.n_jobs, self.scheduler, self.progress)

    def __sklearn_clone__(self) -> Self:
        """Clones share the Dask client and the progress callback, which cannot be copied."""
        bare = copy.copy(self)
        bare.scheduler = bare.progress = None
        clone: Self = super(PlayerClassifier, bare).__sklearn_clone__()
        clone.scheduler, clone.progress = self.scheduler, self.progress
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
