"""The stretches of speech in a user's recordings."""

from collections.abc import Iterator, Sequence

from affectmap.audio.cutting import cut_spans
from affectmap.audio.decode import open_sound
from affectmap.audio.listening import Channels, Stretch, speech_stretches
from affectmap.audio.source import Sound, Span, UnusableAudio
from affectmap.corpora.corpus import Utterance, assign_ids
from affectmap.parallel import in_parallel


def _stretches_of(utterance: Utterance, channels: Channels, **shape: float) -> list[Stretch] | UnusableAudio:
    channels = channels or utterance.channel
    try:
        if utterance.span == Span():
            with open_sound(utterance.recording) as sound:
                return speech_stretches(sound, channels, **shape)
        ((_, piece),) = cut_spans(utterance.recording, [utterance.span])
        if isinstance(piece, UnusableAudio):
            return piece
        found = speech_stretches(
            Sound(piece.sample_rate, piece.samples.shape[1], iter([piece.samples])), channels, **shape
        )
        return [Stretch(piece.start + start, piece.start + end, channel) for start, end, channel in found]
    except UnusableAudio as fault:
        return fault


def find_stretches(
    utterances: Sequence[Utterance], channels: Channels, jobs: int | None, *, shortest_pause: float, padding: float
) -> Iterator[list[Stretch] | UnusableAudio]:
    """One list, or one fault, for each input, in order."""
    shape = {"shortest_pause": shortest_pause, "padding": padding}
    return in_parallel(lambda index: _stretches_of(utterances[index], channels, **shape), range(len(utterances)), jobs)


def recording_names(utterances: Sequence[Utterance]) -> list[str]:
    """For RTTM and Kaldi: a recording's key in its wav.scp, or else its file's stem, made one word and unique."""
    recordings = {each.file: Utterance(each.file, id=each.id if each.span == Span() else "") for each in utterances}
    assign_ids(list(recordings.values()), by_speaker=False)
    return [recordings[each.file].id for each in utterances]
