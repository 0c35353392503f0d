"""Which rows a recording gets: one, one for each utterance, or one for each window, and on which channels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Protocol

import numpy as np

from affectmap.audio.channels import activity_of, choose_channel, detect, loudest_speech, shares_of_one_signal
from affectmap.audio.cutting import Piece, Windower, resampled
from affectmap.audio.detector import FRAMES_PER_SECOND
from affectmap.audio.listening import Channels, wanted_channels
from affectmap.audio.source import Sound, UnusableAudio
from affectmap.audio.speech import SHORTEST_SECONDS, runs, seconds_of
from affectmap.audio.utterances import Unheard, UtteranceCutter
from affectmap.errors import AffectmapError

Cut = Piece | Unheard
LONGEST_WHOLE_SECONDS = 30
DEFAULT_WINDOW = 3.0  # about the length of the utterances that the models learnt from
LONGEST_WINDOW, SHORTEST_HOP = 3600, 0.01
FAINTEST_COPY = 10**-2.5  # a channel that repeats another 25 dB down is crosstalk, and no longer uneven stereo
HANDICAP = 5  # times the power: the channel of the window before keeps its place against less


class Cutter(Protocol):
    def push(self, block: np.ndarray) -> Iterator[Cut]: ...
    def finish(self) -> Iterator[Cut]: ...


def cut_all(cutter: Cutter, blocks: Iterable[np.ndarray]) -> Iterator[Cut]:
    """If decoding fails part-way, what was complete by then still comes before the fault."""
    try:
        for block in blocks:
            yield from cutter.push(block)
    except UnusableAudio:
        if isinstance(cutter, UtteranceCutter):
            yield from (cut for cut in cutter.finish() if isinstance(cut, Piece))
        raise
    yield from cutter.finish()


class Sides:
    """Gives a piece once for each channel that gets a row, with the other channels' crosstalk silenced."""

    def __init__(self, channels: Channels) -> None:
        self._channels = channels
        self._main: int | None = None

    def __call__(self, piece: Piece) -> list[Piece]:
        wanted = wanted_channels(self._channels, piece.samples.shape[1])
        if piece.samples.shape[1] == 1:
            return [piece._replace(channel=1)]
        shares = shares_of_one_signal(piece.samples)
        if shares is not None and self._channels is None:
            if self._main is None or shares.max() > HANDICAP * shares[self._main]:
                self._main = int(shares.argmax()) if shares.any() else self._main
            return [piece._replace(channel=1 + (self._main or 0))]
        if shares is not None and (shares[wanted] >= FAINTEST_COPY * shares.max()).all():
            return [piece._replace(channel=index + 1) for index in wanted]

        powers, speech = detect(resampled(piece.samples, piece.sample_rate))
        if self._main is None and speech.any():
            self._main = loudest_speech(powers, speech)
        activity = activity_of(powers, speech, self._main or 0)
        talking = [index for index in wanted if seconds_of(activity.own[index]) >= SHORTEST_SECONDS]
        if self._channels is None and len(talking) < 2:
            return [piece._replace(channel=1 + (talking[0] if talking else self._main or 0))]
        return [_silenced(piece, index, activity.crosstalk[index]) for index in (wanted if self._channels else talking)]


def _silenced(piece: Piece, index: int, crosstalk: np.ndarray) -> Piece:
    samples = piece.samples.copy() if crosstalk.any() else piece.samples
    for first, stop in (runs(crosstalk) * piece.sample_rate / FRAMES_PER_SECOND).astype(int):
        samples[first:stop, index] = 0
    return piece._replace(samples=samples, channel=index + 1)


class _WindowCutter:
    def __init__(self, windower: Windower, channels: Channels) -> None:
        self._windower, self._sides = windower, Sides(channels)

    def push(self, block: np.ndarray) -> Iterator[Cut]:
        return chain.from_iterable(map(self._sides, self._windower.push(block)))

    def finish(self) -> Iterator[Cut]:
        return chain.from_iterable(map(self._sides, self._windower.finish()))


def timeline_of(window: float | None, hop: float | None, channels: Channels) -> tuple["Timeline", int | None]:
    """From a user's options: the timeline, and the one channel if one was named."""
    if channels is None or channels == "all":
        return Timeline(window, hop, every_channel=channels == "all"), None
    if not isinstance(channels, Integral) or channels < 1:
        raise AffectmapError(f"the channel must be 'all' or a number from 1 (the left), not {channels!r}.")
    return Timeline(window, hop), int(channels)


@dataclass(frozen=True)
class Timeline:
    """With neither `window` nor `hop`, a recording that is long, or has several talking channels, is cut at pauses."""

    window: float | None = None
    hop: float | None = None
    every_channel: bool = False

    def __post_init__(self) -> None:
        if self.window is not None and not SHORTEST_SECONDS <= self.window <= LONGEST_WINDOW:
            raise AffectmapError(f"the window must be {SHORTEST_SECONDS} to {LONGEST_WINDOW} s, not {self.window}.")
        if self.hop is not None and not SHORTEST_HOP <= self.hop <= 24 * LONGEST_WINDOW:
            raise AffectmapError(f"the hop must be from {SHORTEST_HOP} s to a day, not {self.hop}.")

    @property
    def has_windows(self) -> bool:
        return self.window is not None or self.hop is not None

    def cutter(self, sample_rate: float, count: int, channel: int | None) -> Cutter:
        """For audio of `count` channels and of any length."""
        channels: Channels = "all" if self.every_channel else channel
        if not self.has_windows:
            return UtteranceCutter(sample_rate, count, channels)
        return _WindowCutter(self._windower(sample_rate), channels)

    def _windower(self, sample_rate: float) -> Windower:
        window = self.window or DEFAULT_WINDOW
        return Windower(sample_rate, window, self.hop or window)

    def cut(self, sound: Sound, channel: int | None) -> Iterator[Cut]:
        """The length is found by reading, since headers can be wrong."""
        opening: list[np.ndarray] = []
        while not self.has_windows and sum(map(len, opening)) <= LONGEST_WHOLE_SECONDS * sound.sample_rate:
            if (block := next(sound.blocks, None)) is None:
                nothing = [np.zeros((0, sound.channels), np.float32)]
                whole = Piece(
                    opening[0] if len(opening) == 1 else np.concatenate(opening or nothing), sound.sample_rate
                )
                sides = Sides("all" if self.every_channel else channel)(whole)
                if len(sides) == 1 or self.every_channel:
                    yield from sides
                    return
                break
            opening.append(block)
        yield from cut_all(self.cutter(sound.sample_rate, sound.channels, channel), chain(opening, sound.blocks))

    def cut_segment(self, segment: Piece, channel: int | None) -> Iterator[Cut]:
        """A user's own segment stays whole, on the channel that it names, unless windows were asked for."""
        count = segment.samples.shape[1]
        for chosen in range(1, count + 1) if self.every_channel else [channel or choose_channel(segment)]:
            if not self.has_windows:
                yield segment._replace(channel=chosen)
                continue
            windower = self._windower(segment.sample_rate)
            for piece in chain(windower.push(segment.samples), windower.finish()):
                yield piece._replace(start=segment.start + piece.start, channel=chosen)
