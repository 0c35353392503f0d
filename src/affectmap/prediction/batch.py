"""Applying a function to every file, segment or window, on several cores, in input order and bounded memory."""

import copyreg
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from affectmap.audio.channels import choose_channel
from affectmap.audio.cutting import Piece, cut_spans
from affectmap.audio.decode import open_sound
from affectmap.audio.source import Span, UnusableAudio
from affectmap.audio.utterances import Unheard
from affectmap.corpora.corpus import Utterance
from affectmap.parallel import in_parallel, job_count
from affectmap.prediction.timeline import Timeline

Value = TypeVar("Value")
Cuts = Iterator[tuple[int, Piece | UnusableAudio]]

RECORDINGS_OF_A_JOB = 4  # with fewer, they are decoded here and their pieces are shared out

copyreg.pickle(Unheard, lambda fault: (Unheard, (fault.end, fault.channel)))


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


def analyse_all(
    analysis: Analysis[Value], utterances: Sequence[Utterance], timeline: Timeline | None, jobs: int | None
) -> Iterator[Result[Value]]:
    """One result for each utterance or, with a timeline, for each row that it gets."""
    together = defaultdict(list)
    for position, utterance in enumerate(utterances):
        together[position if utterance.span == Span() else utterance.recording].append(position)

    def of_cut(cut: tuple[int, Piece | UnusableAudio]) -> Result[Value]:
        return analysed(analysis, utterances[cut[0]], *cut)

    def of_recording(positions: list[int]) -> list[Result[Value]]:
        return list(map(of_cut, _cuts(utterances, positions, timeline)))

    if 1 < (jobs := job_count(jobs)) <= len(together) / RECORDINGS_OF_A_JOB:
        return _in_input_order(chain.from_iterable(in_parallel(of_recording, together.values(), jobs)))
    cuts = chain.from_iterable(_cuts(utterances, positions, timeline) for positions in together.values())
    return _in_input_order(in_parallel(of_cut, cuts, jobs))
