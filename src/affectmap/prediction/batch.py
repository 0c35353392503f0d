"""Applying a function to every file, segment or window, on several cores, in input order and bounded memory."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from affectmap.audio.condition import SHORTEST_SECONDS
from affectmap.audio.cutting import Piece, Windower, cut_spans
from affectmap.audio.decode import open_sound
from affectmap.audio.source import Sound, Span, UnusableAudio
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError
from affectmap.places import usable_cores

Value = TypeVar("Value")
Task = TypeVar("Task")
Cuts = Iterator[tuple[int, Piece | UnusableAudio]]

LONGEST_WHOLE_SECONDS = 30
DEFAULT_WINDOW = 3.0  # about the length of the utterances that the models learnt from
LONGEST_WINDOW, SHORTEST_HOP = 3600, 0.01
MOST_JOBS = 256


@dataclass(frozen=True)
class Timeline:
    """With neither `window` nor `hop`, only recordings of over 30 s are cut into windows."""

    window: float | None = None
    hop: float | None = None

    def __post_init__(self) -> None:
        if self.window is not None and not SHORTEST_SECONDS <= self.window <= LONGEST_WINDOW:
            raise AffectmapError(f"the window must be {SHORTEST_SECONDS} to {LONGEST_WINDOW} s, not {self.window}.")
        if self.hop is not None and not SHORTEST_HOP <= self.hop <= 24 * LONGEST_WINDOW:
            raise AffectmapError(f"the hop must be from {SHORTEST_HOP} s to a day, not {self.hop}.")

    @property
    def is_forced(self) -> bool:
        return self.window is not None or self.hop is not None

    def windower(self, sample_rate: float) -> Windower:
        window = self.window or DEFAULT_WINDOW
        return Windower(sample_rate, window, self.hop or window)

    def cut(self, sound: Sound) -> Iterator[Piece]:
        """The length is found by reading, since headers can be wrong."""
        opening: list[np.ndarray] = []
        while not self.is_forced and sum(map(len, opening)) <= LONGEST_WHOLE_SECONDS * sound.sample_rate:
            if (block := next(sound.blocks, None)) is None:
                whole = opening[0] if len(opening) == 1 else np.concatenate(opening or [np.zeros((0, 1), np.float32)])
                yield Piece(whole, sound.sample_rate)
                return
            opening.append(block)
        yield from self.windower(sound.sample_rate).cut(chain(opening, sound.blocks))


class Result(NamedTuple, Generic[Value]):
    position: int  # of the utterance in the input
    start: float | None
    end: float | None
    value: Value | UnusableAudio


Analysis = Callable[[Piece, Utterance], Value]


def _cuts(utterances: Sequence[Utterance], positions: list[int], timeline: Timeline | None) -> Cuts:
    first = utterances[positions[0]]
    if timeline and first.span == Span():
        try:
            with open_sound(first.recording) as sound:
                yield from ((positions[0], piece) for piece in timeline.cut(sound))
        except UnusableAudio as fault:
            yield positions[0], fault
        return
    for index, piece in cut_spans(first.recording, [utterances[position].span for position in positions]):
        if timeline and timeline.is_forced and isinstance(piece, Piece):
            for window in timeline.windower(piece.sample_rate).cut([piece.samples]):
                yield positions[index], window._replace(start=piece.start + window.start)
        else:
            yield positions[index], piece


def _mapped(pool: Executor, function: Callable[[Task], Value], tasks: Iterable[Task], ahead: int) -> Iterator[Value]:
    """Like `pool.map`, without reading all of `tasks` first."""
    pending: deque[Future[Value]] = deque()
    for task in tasks:
        pending.append(pool.submit(function, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _in_input_order(results: Iterable[Result[Value]]) -> Iterator[Result[Value]]:
    """A recording's segments are read together, wherever they stand in the input."""
    complete: set[int | None] = set()
    held, turn, latest = defaultdict(list), 0, None
    for result in results:
        if result.position != latest:
            complete.add(latest)
            latest = result.position
        held[latest].append(result)
        while True:
            yield from held.pop(turn, ())
            if turn not in complete:
                break
            complete.remove(turn)
            turn += 1
    for position in sorted(held):
        yield from held[position]


def analysed(
    analysis: Analysis[Value], utterance: Utterance, position: int, piece: Piece | UnusableAudio
) -> Result[Value]:
    if isinstance(piece, UnusableAudio):
        return Result(position, None if utterance.span == Span() else utterance.start, utterance.end, piece)
    try:
        return Result(position, piece.start, piece.end, analysis(piece, utterance))
    except UnusableAudio as fault:
        return Result(position, piece.start, piece.end, fault.with_traceback(None))  # or it would hold the audio


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """A clip's matrices are too small to share out, and the sums' order would depend on the number of threads."""
    return _thread_pools().limit(limits=1, user_api="blas")


def _run(analyse: Callable[[tuple], Result[Value]], tasks: Iterable[Cuts], jobs: int | None) -> Iterator[Result[Value]]:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise AffectmapError(f"the number of jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    jobs = jobs or min(usable_cores(), MOST_JOBS)

    def begin(cuts: Cuts) -> tuple[Result[Value], Iterable[tuple]]:
        """A short recording is decoded and finished by one worker. A long one comes back to be shared out."""
        first, second = next(cuts), next(cuts, None)
        return analyse(first), chain([second], cuts) if second else ()

    with ThreadPoolExecutor(jobs) as pool, one_blas_thread():
        for first, rest in _mapped(pool, begin, tasks, 4 * jobs):
            yield first
            yield from _mapped(pool, analyse, rest, 4 * jobs)


def analyse_all(
    analysis: Analysis[Value], utterances: Sequence[Utterance], timeline: Timeline | None, jobs: int | None
) -> Iterator[Result[Value]]:
    """One result for each utterance or, with a timeline, for each of its windows."""
    together = defaultdict(list)
    for position, utterance in enumerate(utterances):
        together[position if utterance.span == Span() else utterance.recording].append(position)
    tasks = (_cuts(utterances, positions, timeline) for positions in together.values())
    return _in_input_order(_run(lambda cut: analysed(analysis, utterances[cut[0]], *cut), tasks, jobs))


def analyse_pieces(analysis: Analysis[Value], pieces: Iterable[Piece], jobs: int | None) -> Iterator[Result[Value]]:
    tasks: Iterable[Cuts] = (iter([cut]) for cut in enumerate(pieces))
    return _run(lambda cut: analysed(analysis, Utterance(""), *cut), tasks, jobs)


def analyse_samples(
    analysis: Analysis[Value], utterance: Utterance, whole: Piece, timeline: Timeline, jobs: int | None
) -> Iterator[Result[Value]]:
    sound = Sound(whole.sample_rate, whole.samples.shape[1], iter([whole.samples]))
    cuts: Cuts = ((0, piece) for piece in timeline.cut(sound))
    return _run(lambda cut: analysed(analysis, utterance, *cut), [cuts], jobs)
