"""Run tasks on local threads or on a Dask cluster, through one interface."""

from __future__ import annotations

import asyncio
import operator
import os
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Protocol, TypeVar

from playprint.errors import InputError, check_whole, collect_warnings, require, warn
from playprint.progress import Progress, Report, no_report, reporting

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Value = TypeVar("Value")
Task_co = TypeVar("Task_co", covariant=True)

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 30
_PROVISION_WAITS = 30  # of that length: a cloud takes minutes to start a machine
_LEAST_QUEUED = 8  # an adaptive cluster grows only by what it sees waiting
_READ_AHEAD = 16  # items in each of two batches

# Inside a task: one byte, set once nobody waits for the result.
_abandoned: ContextVar[bytearray | None] = ContextVar("abandoned", default=None)


class Tasks(Protocol[Task_co]):
    """A list, or anything that can make its n-th task when asked."""

    def __len__(self) -> int: ...
    def __getitem__(self, number: int, /) -> Task_co: ...


@dataclass(frozen=True)
class Workers:
    """Where a job's tasks run and where its progress goes. The default is this thread."""

    n_jobs: int = 1
    client: Any = None
    report: Report = no_report

    def map(
        self,
        function: Callable[[Shared, Task], Value],
        shared: Shared,
        tasks: Tasks[Task],
        stage: str | None = None,
        *,
        native: bool = False,
    ) -> Iterator[Value]:
        """Yield `function(shared, task)` for each task, in order.

        `function` is a pure, importable function. `shared` goes to a cluster once. Only a few
        results wait at a time, and warnings raised in tasks are raised again here. `native`
        tasks stay long in compiled code, so they never run on the thread that hears Ctrl-C.
        """
        threaded = (self.n_jobs > 1 and len(tasks) > 1) or (native and _abandoned.get() is None)
        with ExitStack() as stack:
            if self.client is not None:
                submit, ahead = stack.enter_context(_on_cluster(self.client, function, shared))
            elif threaded:
                submit, ahead = stack.enter_context(_on_threads(self.n_jobs, function, shared))
            else:
                submit, ahead = lambda task: lambda: (function(shared, task), []), lambda: 1
            waiting: deque[Callable[[], tuple[Value, list[str]]]] = deque()
            for done in range(len(tasks)):
                if stage:
                    self.report(stage, done, len(tasks))
                for _ in range(min(ahead(), len(tasks) - done) - len(waiting)):
                    waiting.append(submit(tasks[done + len(waiting)]))
                stop_point()
                yield _heard(waiting.popleft())
            if stage and tasks:
                self.report(stage, len(tasks), len(tasks))

    @contextmanager
    def meanwhile(self, work: Callable[[Workers], Value]) -> Iterator[Callable[[], Value]]:
        """Begin `work` on a thread of its own, with no progress shown. Call for its value."""
        if self.n_jobs == 1:
            yield lambda: work(self)
            return
        with _on_threads(1, operator.call, work) as (submit, _):
            yield partial(_heard, submit(replace(self, report=no_report)))

    def local(self) -> Workers:
        """The same threads without the cluster, for work too small to send."""
        return replace(self, client=None)


@contextmanager
def workers(
    n_jobs: int | None = None, scheduler: Any = None, progress: Progress = None
) -> Iterator[Workers]:
    """Turn the public `n_jobs`, `scheduler` and `progress` options into `Workers`."""
    with ExitStack() as stack:
        threads = thread_count(n_jobs)
        client = None if scheduler is None else stack.enter_context(_connect(scheduler))
        yield Workers(threads, client, stack.enter_context(reporting(progress)))


def thread_count(n_jobs: int | None) -> int:
    """How many threads `n_jobs` means: None or -1 is every core this process may use."""
    if n_jobs is None or n_jobs == -1:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    return check_whole("n_jobs (--jobs)", n_jobs, 1, 4096)


@contextmanager
def read_ahead(items: Iterator[Value], threads: int) -> Iterator[Iterator[Value]]:
    """The same items. If `threads` allows, another thread makes the next while these are used."""
    context = copy_context()  # for `warn` and `stop_point`

    def fetch() -> list[Value]:
        return context.run(list, islice(items, _READ_AHEAD))

    def fetched() -> Iterator[Value]:
        coming = pool.submit(fetch)
        while batch := coming.result():
            coming = pool.submit(fetch)
            yield from batch

    with ThreadPoolExecutor(1, "playprint") as pool:
        yield fetched() if threads > 1 else items


def stop_point() -> None:
    """End a long task if its job was interrupted. Call it between steps."""
    if stop_flag()[0]:
        raise CancelledError


def stop_flag() -> bytearray:
    """The byte behind `stop_point`, for compiled code to watch."""
    return _abandoned.get() or bytearray(1)


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from searching an argument for nested tasks."""

    value: Any

    def itself(self) -> _Sealed:
        return self


def _run(
    function: Callable[[Any, Any], Any],
    shared: _Sealed,
    task: _Sealed,
    abandoned: bytearray | None = None,
) -> tuple[Any, list[str]]:
    _abandoned.set(abandoned or bytearray(1))
    with collect_warnings(silent=True) as notes:
        return function(shared.value, task.value), notes


def _heard(result: Callable[[], tuple[Value, list[str]]]) -> Value:
    """A task's value, with its warnings raised again."""
    value, notes = result()
    for note in notes:
        warn(note)
    return value


_Submit = Callable[[Any], Callable[[], tuple[Any, list[str]]]]


@contextmanager
def _on_threads(
    n_jobs: int, function: Callable[[Any, Any], Any], shared: Any
) -> Iterator[tuple[_Submit, Callable[[], int]]]:
    # A pool lives for one job only, so a forked child never inherits dead threads.
    pool = ThreadPoolExecutor(n_jobs, thread_name_prefix="playprint")
    abandoned = bytearray(1)

    def submit(task: Any) -> Callable[[], tuple[Any, list[str]]]:
        future = pool.submit(_run, function, _Sealed(shared), _Sealed(task), abandoned)

        def result() -> tuple[Any, list[str]]:
            # A wait with no timeout is deaf to Ctrl-C on Windows, and once Polars is imported.
            while not wait([future], timeout=0.2).done:
                pass
            return future.result()

        return result

    try:
        yield submit, lambda: 3 * n_jobs
    finally:
        abandoned[0] = 1
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_cluster(
    client: Any, function: Callable[[Any, Any], Any], shared: Any
) -> Iterator[tuple[_Submit, Callable[[], int]]]:
    import distributed

    def send(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    # As a task's result, unlike scattered data, it is rebuilt when the workers holding it die.
    sent = send(_Sealed(shared).itself)

    def submit(task: Any) -> Callable[[], tuple[Any, list[str]]]:
        future = send(_run, function, sent, _Sealed(task))

        def result() -> tuple[Any, list[str]]:
            try:
                outcome: tuple[Any, list[str]] = _fetch(client, future)
            except (distributed.KilledWorker, CancelledError, ModuleNotFoundError) as error:
                raise InputError(
                    f"The Dask cluster could not finish a task: {error}. Check that the scheduler "
                    "is up, and that the workers have enough memory and this playprint version."
                ) from error
            return outcome

        return result

    yield submit, lambda: max(_LEAST_QUEUED, 3 * sum(client.nthreads().values()))


def _fetch(client: Any, future: Any) -> Any:
    """A task's result. With no worker left, Dask would wait for ever, even for a finished task."""

    async def fetch() -> Any:
        return await future

    # A timeout on `future.result` would break off a long transfer.
    coming = asyncio.run_coroutine_threadsafe(fetch(), client.loop.asyncio_loop)
    try:
        while not wait([coming], timeout=_CONNECT_SECONDS).done and not coming.cancelled():
            _await_worker(client)
        return coming.result()
    finally:
        coming.cancel()


@contextmanager
def _connect(scheduler: Any) -> Iterator[Any]:
    require("dask", "distributed")
    import distributed

    with ExitStack() as stack:
        if isinstance(scheduler, distributed.Client):
            client = scheduler
        elif isinstance(scheduler, str) and scheduler.strip():
            try:
                client = distributed.Client(
                    scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler` "
                    "and pass the address that it prints, or leave out --scheduler."
                ) from error
            stack.callback(client.close)
        else:
            raise InputError(
                f"scheduler must be an address or a distributed.Client; got {scheduler!r}."
            )
        yield client  # perhaps with no worker: an adaptive cluster waits for tasks


def _await_worker(client: Any) -> None:
    """Wait briefly for a worker, or for longer while the client's cluster has asked for one."""
    for _ in range(_PROVISION_WAITS):
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            return
        if not getattr(client.cluster, "requested", None):
            break
    raise InputError("The Dask cluster has no workers. Start one with `dask worker ADDRESS`.")
