"""Applying a function to every file, segment or window, on several cores, in input order and bounded memory."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

from affectmap.audio.channels import choose_channel
from affectmap.audio.cutting import Piece, cut_spans
from affectmap.audio.decode import open_sound
from affectmap.audio.source import Span, UnusableAudio
from affectmap.audio.utterances import Unheard
from affectmap.corpora.corpus import Utterance
from affectmap.errors import AffectmapError
from affectmap.places import usable_cores
from affectmap.prediction.timeline import Timeline

Value = TypeVar("Value")
Task = TypeVar("Task")
Cuts = Iterator[tuple[int, Piece | UnusableAudio]]

MOST_JOBS = 256


class Result(NamedTuple, Generic[Value]):
    position: int  # of the utterance in the input
    start: float | None
    end: float | None
    value: Value | UnusableAudio
    channel: int | None = None


Analysis = Callable[[Piece, Utterance], Value]


def _cuts(utterances: Sequence[Utterance], positions: list[int], timeline: Timeline | None) -> Cuts:
    first = utterances[positions[0]]
    if timeline and first.span == Span():
        try:
            with open_sound(first.recording) as sound:
                yield from ((positions[0], cut) for cut in timeline.cut(sound, first.channel))
        except UnusableAudio as fault:
            yield positions[0], fault
        return
    for index, piece in cut_spans(first.recording, [utterances[position].span for position in positions]):
        position = positions[index]
        if timeline and isinstance(piece, Piece):
            yield from ((position, cut) for cut in timeline.cut_segment(piece, utterances[position].channel))
        else:
            yield position, piece


def mapped(pool: Executor, function: Callable[[Task], Value], tasks: Iterable[Task], ahead: int) -> Iterator[Value]:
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
    if isinstance(piece, Unheard):
        return Result(position, 0.0, piece.end, piece, piece.channel)
    if isinstance(piece, UnusableAudio):
        start = None if utterance.span == Span() else utterance.start
        return Result(position, start, utterance.end, piece, utterance.channel)
    piece = piece._replace(channel=piece.channel or utterance.channel or choose_channel(piece))
    value: Value | UnusableAudio
    try:
        value = analysis(piece, utterance)
    except UnusableAudio as fault:
        value = fault.with_traceback(None)  # or it would hold the audio
    return Result(position, piece.start, piece.end, value, piece.channel)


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
        for first, rest in mapped(pool, begin, tasks, 4 * jobs):
            yield first
            yield from mapped(pool, analyse, rest, 4 * jobs)


def analyse_all(
    analysis: Analysis[Value], utterances: Sequence[Utterance], timeline: Timeline | None, jobs: int | None
) -> Iterator[Result[Value]]:
    """One result for each utterance or, with a timeline, for each row that it gets."""
    together = defaultdict(list)
    for position, utterance in enumerate(utterances):
        together[position if utterance.span == Span() else utterance.recording].append(position)
    tasks = (_cuts(utterances, positions, timeline) for positions in together.values())
    return _in_input_order(_run(lambda cut: analysed(analysis, utterances[cut[0]], *cut), tasks, jobs))
