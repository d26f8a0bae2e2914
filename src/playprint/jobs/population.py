"""The population model, as a scikit-learn transformer."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from playprint.errors import check_false_alarms, check_whole, collect_warnings
from playprint.files import PathLike, is_path
from playprint.jobs.candidates import find_baseline, name_candidates
from playprint.jobs.compare.job import compare
from playprint.jobs.compare.result import Cohorts
from playprint.jobs.identify.job import identify
from playprint.jobs.identify.result import Matches
from playprint.jobs.learn.job import FittedPopulation
from playprint.jobs.learn.result import Summary
from playprint.jobs.reward_scorer import WindowScorer
from playprint.jobs.screen.job import screen
from playprint.jobs.screen.model import AS_LEARNT
from playprint.jobs.screen.result import Screening, flagged_before
from playprint.jobs.segment.job import segment
from playprint.jobs.segment.result import Segmentation
from playprint.jobs.segment.segmenter import MOST_SEGMENTS
from playprint.jobs.verify.job import verify
from playprint.jobs.verify.result import Verification
from playprint.logs.buckets import LazyLog
from playprint.logs.read import read_log
from playprint.logs.reading import check_reading
from playprint.logs.verdicts import read_verdicts
from playprint.parallel import Workers, workers
from playprint.play.crowd import Crowd, in_words
from playprint.play.inputs import provenance
from playprint.play.log import ActionLog
from playprint.play.table import Play
from playprint.play.terms import Terms
from playprint.progress import Progress
from playprint.seeds import RandomState, seed_of
from playprint.store import codec
from playprint.store.schema import Natural

LogLike = Any
"""An `ActionLog`, or what `read_log` takes, which is then read as the learnt log was."""


@dataclass(frozen=True)
class SavedPopulation:
    """What a model file holds."""

    fitted: FittedPopulation
    n_segments: Natural | None
    reading: dict[str, Any]


class Population(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learn ordinary players without labels, then screen, compare, match and segment others.

    `n_segments` is chosen from the data unless given. `scheduler` is a Dask address or client.
    Wherever a log is taken, a path or a data frame works too.
    """

    def __init__(
        self,
        n_segments: int | None = None,
        random_state: RandomState = 0,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        progress: Progress = None,
    ) -> None:
        self.n_segments = n_segments
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.progress = progress

    def fit(self, log: LogLike, y: object = None, verdicts: Any = None) -> Self:
        """Learn from a log of mostly ordinary players. Labels are not used.

        `verdicts` says who was "banned" or "cleared": a path, a data frame or {player: verdict}.
        """
        wanted, seed = self.n_segments, seed_of(self.random_state)
        if wanted is not None:
            wanted = check_whole("n_segments (--segments)", wanted, 1, MOST_SEGMENTS)
        log = log if isinstance(log, ActionLog) else read_log(log)
        with self._job() as (pool, notes):
            decided = {}
            if verdicts is not None:
                decided = read_verdicts(verdicts, set(log.players), log._reading)
            events = Play.of(log)
            fitted = FittedPopulation.learn(events, decided, log._name, wanted, seed, pool)
        self._adopt(fitted, dict(log._reading), log._name, (*log._warnings, *notes))
        return self

    @property
    def summary_(self) -> Summary:
        """What was learnt: the segments and their traits."""
        check_is_fitted(self)
        return self._fitted.summary(*self._origin)

    def transform(self, log: LogLike) -> NDArray[np.float64]:
        """A fingerprint for each player, in order of their first session in the log.

        It has length 1, so the product of two is their similarity.
        """
        with self._job() as (pool, _):
            events = self._admit(self._read(log))
            return self._fitted.fingerprints(events, pool)

    def screen(self, log: LogLike, false_alarms: float = 0.01, previous: Any = None) -> Screening:
        """Rank players by how unlike the population they are, and flag the oddest.

        About `false_alarms` of ordinary players are flagged. A flag is never proof. With
        `previous`, an earlier result or the path of its JSON, new flags come first.
        """
        false_alarms = check_false_alarms(false_alarms)
        before = None if previous is None else flagged_before(previous)
        check_is_fitted(self)
        model = self._fitted
        with (
            self._job() as (pool, notes),
            pool.meanwhile(partial(fit_norms, self)) as norms,
            self._crowd(log, pool) as (log, crowd),
        ):
            crowd = self._terms.translated(crowd, log._name)
            norms()  # fitted while the log was read
            found = screen(model.screen, model.reference.pseudonyms, crowd, false_alarms, before)
        return replace(found, **provenance(notes, log))

    def compare(
        self, *logs: LogLike, baseline: str | None = None, **named_logs: LogLike
    ) -> Cohorts:
        """Say whether each log's players can be told from the population, and by what.

        With `baseline`, the name of one of them, say whether each other is closer or further.
        """
        sources = name_candidates(logs, named_logs)
        baseline, seed = find_baseline(baseline, sources), seed_of(self.random_state)
        with self._job() as (pool, notes):
            read = {name: self._read(source) for name, source in sources.items()}
            admitted = {name: self._admit(log, as_played=True) for name, log in read.items()}
            found = compare(self._fitted, admitted, baseline, seed, pool)
        paths = (os.fspath(source) if is_path(source) else None for source in sources.values())
        candidates = tuple(replace(c, path=p) for c, p in zip(found.candidates, paths, strict=True))
        warnings = provenance(notes, *read.values())["warnings"]
        return replace(found, candidates=candidates, warnings=warnings)

    def identify(self, known: LogLike, unknown: LogLike | None = None, top: int = 5) -> Matches:
        """Match the accounts of `unknown` to the people of `known`, or one log's to each other."""
        top = check_whole("top (--top)", top, 1)
        with self._job() as (pool, notes):
            logs = [self._read(log) for log in (known, unknown) if log is not None]
            people, *accounts = map(self._admit, logs)
            others = accounts[0] if accounts else None
            found = identify(self._fitted, people, others, top, pool)
        return replace(found, **provenance(notes, *logs))

    def verify(
        self, log: LogLike, new: LogLike | None = None, false_alarms: float = 0.01
    ) -> Verification:
        """Find accounts that changed hands or are shared.

        With `new`, test each of its sessions against the play of the same id in `log`. About
        `false_alarms` of the accounts that kept their owner are flagged.
        """
        with self._job() as (pool, notes):
            logs = [self._read(each) for each in (log, new) if each is not None]
            found = verify(self._fitted, logs, self._admit, false_alarms, pool)
        return replace(found, **provenance(notes, *logs))

    def segment(self, log: LogLike) -> Segmentation:
        """Put players into the learnt segments, and say how the shares have changed."""
        with self._job() as (pool, notes), self._crowd(log, pool) as (log, crowd):
            found = segment(self._fitted, crowd := self._terms.admitted(crowd, log._name))
            self._terms.mention(in_words(crowd.changes, len(crowd)), log._name)
        return replace(found, **provenance(notes, log))

    def save(self, path: PathLike) -> None:
        """Write the model to one file, which `playprint.load` opens."""
        check_is_fitted(self)
        codec.save(
            path, "population", SavedPopulation(self._fitted, self.n_segments, self.reading_)
        )

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Names for the columns of `transform`."""
        check_is_fitted(self)
        size = self._fitted.fingerprinter.axes.shape[1]
        return np.array([f"fingerprint{axis}" for axis in range(size)], object)

    @classmethod
    def _from_tree(cls, tree: Any, name: str) -> Self:
        saved = codec.build(SavedPopulation, tree)
        population = cls(saved.n_segments, saved.fitted.seed)
        population._adopt(saved.fitted, check_reading(saved.reading), name, ())
        return population

    def _adopt(
        self,
        fitted: FittedPopulation,
        reading: dict[str, Any],
        source: str,
        warnings: tuple[str, ...],
    ) -> None:
        self._fitted, self._origin = fitted, (source, warnings)
        self.reading_, self.fields_ = reading, fitted.extractor.signals.fields

    def _window_scorer(self, against: LogLike | None = None) -> WindowScorer:
        """A scorer of short windows, with a judge of the agent's if `against` is its log."""
        with self._job():
            agent = None if against is None else self._admit(self._read(against), as_played=True)
            return WindowScorer.fit(self._fitted.reference, agent)

    def _read(self, log: LogLike) -> ActionLog:
        check_is_fitted(self)
        return log if isinstance(log, ActionLog) else read_log(log, remembered=self.reading_)

    @contextmanager
    def _crowd(self, log: LogLike, pool: Workers) -> Iterator[tuple[ActionLog, Crowd]]:
        """A log's players in chunks. Many Parquet rows stay on disk, with one player to show."""
        check_is_fitted(self)
        if not isinstance(log, ActionLog | LazyLog):
            log = LazyLog(log, {"remembered": self.reading_})
        with log.opened(pool) if isinstance(log, LazyLog) else nullcontext((log, None)) as opened:
            log, crowd = opened
            yield log, crowd or self._terms.crowd(Play.of(log), log._name, pool)

    def _admit(self, log: ActionLog, as_played: bool = False) -> Play:
        return self._terms.admit(Play.of(log), log._name, as_played=as_played)

    @property
    def _terms(self) -> Terms:
        return self._fitted.reference.terms(self.reading_.get("ignore", ()))

    @contextmanager
    def _job(self) -> Iterator[tuple[Workers, list[str]]]:
        # Tasks already fill the cores, and one thread each keeps sums in one order.
        with (
            collect_warnings() as notes,
            workers(self.n_jobs, self.scheduler, self.progress) as pool,
            threadpool_limits(1),
        ):
            yield pool, notes

    def __sklearn_clone__(self) -> Self:
        """Clones share the Dask client and the progress callback, which cannot be copied."""
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def fit_norms(population: Population, pool: Workers) -> None:
    """Fit what `screen` needs for nearly every log. It is kept, so a caller may do so ahead."""
    with threadpool_limits(1):
        population._fitted.screen.fitted(AS_LEARNT, pool)
