"""Mapping a function over items on several cores, in order and in bounded memory.

A clip is hundreds of small NumPy calls, so threads spend most of their time waiting for the interpreter's lock.
Work that lasts goes to forked processes instead, which share the loaded model with this one.
"""

import multiprocessing
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from affectmap.errors import AffectmapError
from affectmap.places import usable_cores

Item = TypeVar("Item")
Value = TypeVar("Value")

MOST_JOBS = 256
SECONDS_BEFORE_FORKING = 0.1
BUNDLE_SECONDS, LARGEST_BUNDLE = 0.04, 32  # of the items that a process is sent at once
AHEAD = 4  # items or bundles for each job that may be finished before their turn


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """A clip's matrices are too small to share out, and the sums' order would depend on the number of threads."""
    return _thread_pools().limit(limits=1, user_api="blas")


def job_count(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise AffectmapError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    return jobs or min(usable_cores(), MOST_JOBS)


def can_fork() -> bool:
    """A lock that another thread holds stays held in a fork. A progress bar's thread holds none that work needs."""
    others = [each for each in threading.enumerate() if not type(each).__module__.startswith("rich.")]
    is_alone = len(others) == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and is_alone and "torch" not in sys.modules  # torch has threads of its own


def _on_threads(function: Callable[[Item], Value], items: Iterable[Item], jobs: int, ahead: int) -> Iterator[Value]:
    pending: deque[Future[Value]] = deque()
    with ThreadPoolExecutor(jobs) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _serve(function: Callable[[Any], Any], line: Connection, inherited: list[Connection]) -> None:
    """A process's life. It ends with its parent's, since no one else holds the other end of its line."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for other in inherited:
        other.close()
    with suppress(EOFError, OSError):
        while True:
            bundle, values, failure, started = line.recv(), [], None, time.thread_time()
            try:
                for item in bundle:
                    values.append(function(item))
            except Exception as error:
                failure = error
            line.send((values, failure, (time.thread_time() - started) / len(bundle)))


class _Forks(ExitStack):
    """Processes that take one bundle of items at a time. Each is started when needed, and killed on the way out."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__()
        self._function = function
        self._idle: list[Connection] = []
        self.busy: dict[Connection, int] = {}
        self.finished: dict[int, tuple[list[Any], Exception | None]] = {}
        self.bundle_size = 1

    def _fork(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        arguments = self._function, theirs, [ours, *self.busy]
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
        with theirs:
            process.start()
        for ending in (ours.close, process.join, process.kill):
            self.callback(ending)
        return ours

    def send(self, number: int, bundle: list[Any]) -> None:
        line = self._idle.pop() if self._idle else self._fork()
        self.busy[line] = number
        with suppress(ConnectionError):  # `collect` finds that it has died
            line.send(bundle)

    def collect(self) -> None:
        for line in cast(list[Connection], wait(list(self.busy))):
            try:
                values, failure, seconds = line.recv()
            except (EOFError, OSError):
                raise AffectmapError("a job was killed, perhaps for lack of memory. Try fewer --jobs.") from None
            self.finished[self.busy.pop(line)] = values, failure
            self._idle.append(line)
            self.bundle_size = min(int(BUNDLE_SECONDS / (seconds + 1e-6)) + 1, 2 * self.bundle_size, LARGEST_BUNDLE)


def _on_forks(function: Callable[[Item], Value], items: Iterator[Item], jobs: int) -> Iterator[Value]:
    bundle, sent, turn = list(islice(items, 1)), 0, 0
    with _Forks(function) as forks:
        while bundle or turn < sent:
            if bundle and len(forks.busy) < jobs and sent < turn + AHEAD * jobs:
                forks.send(sent, bundle)
                bundle, sent = list(islice(items, forks.bundle_size)), sent + 1
            elif turn in forks.finished:
                values, failure = forks.finished.pop(turn)
                yield from values
                if failure:
                    raise failure
                turn += 1
            else:
                forks.collect()


def _for_a_moment(items: Iterator[Item]) -> Iterator[Item]:
    deadline = time.monotonic() + SECONDS_BEFORE_FORKING
    for item in items:
        yield item
        if time.monotonic() > deadline:
            return


def in_parallel(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int | None
) -> Generator[Value, None, None]:
    """Like `map`. Items and values must pickle, and `function` must not count on changing anything in memory."""
    jobs, rest = job_count(jobs), iter(items)
    opening = list(islice(rest, min(jobs, 2)))
    is_alone, rest = len(opening) < 2, chain(iter(opening), rest)
    del opening
    with one_blas_thread():
        if is_alone:
            yield from map(function, rest)
            return
        yield from _on_threads(function, _for_a_moment(rest), jobs, jobs)
        yield from _on_forks(function, rest, jobs) if can_fork() else _on_threads(function, rest, jobs, AHEAD * jobs)
