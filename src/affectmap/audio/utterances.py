"""Cutting a recording at its pauses, as its blocks arrive."""

import heapq
from collections.abc import Iterator

import numpy as np

from affectmap.audio.cutting import Piece, Tape
from affectmap.audio.detector import FRAMES_PER_SECOND
from affectmap.audio.listening import Channels, Listener, wanted_channels
from affectmap.audio.source import UnusableAudio
from affectmap.audio.speech import SHORTEST_SECONDS, frames_in, runs

# The pause that ends an utterance shrinks as it goes on: an early one is more often a hesitation.
AFTER_SECONDS, PAUSE_SECONDS = (2, 4, 8), (0.8, 0.55, 0.4)
MARGIN = frames_in(0.2)
LONGEST = frames_in(15)  # with its margins. The models learnt from sentences, and a mean over more says little
SHORTEST_PART = frames_in(3)  # of speech that is cut for its length


def _pause_after(frames: int) -> int:
    return frames_in(float(np.interp(frames / FRAMES_PER_SECOND, AFTER_SECONDS, PAUSE_SECONDS)))


class _Channel:
    """Turns one channel's marks into the first and stop frame of each utterance."""

    def __init__(self) -> None:
        self.first = 0  # nothing before this frame is still undecided
        self._marks = np.zeros(0, bool)

    def push(self, marks: np.ndarray, *, last: bool) -> Iterator[tuple[int, int]]:
        self._marks = np.concatenate([self._marks, marks])
        while self._marks.any():
            self._skip(max(int(self._marks.argmax()) - MARGIN, 0))
            if (stop := self._end_of_first(last)) is None:
                return
            if np.count_nonzero(self._marks[:stop]) >= SHORTEST_SECONDS * FRAMES_PER_SECOND:
                yield self.first, self.first + stop
            self._skip(stop)
        self._skip(max(len(self._marks) - MARGIN, 0))

    def frames_to_soonest_end(self) -> int:
        """With fewer new marks than this, no utterance can be complete."""
        speech = np.flatnonzero(self._marks)
        stop = int(speech[-1]) + 1 if len(speech) else len(self._marks)
        return min(stop + _pause_after(stop), LONGEST + SHORTEST_PART) - len(self._marks)

    def _skip(self, count: int) -> None:
        self.first, self._marks = self.first + count, self._marks[count:]

    def _end_of_first(self, last: bool) -> int | None:
        """None while it depends on what is still to come."""
        ahead = self._marks[: LONGEST + SHORTEST_PART]
        pauses = [(first, stop) for first, stop in runs(~ahead).tolist() if first]
        ends = [first + MARGIN for first, stop in pauses if stop - first >= _pause_after(first)]
        if last and len(ahead) == len(self._marks):
            ends.append(min(len(ahead) - int(ahead[::-1].argmax()) + MARGIN, len(ahead)))
        if ends and ends[0] <= LONGEST:
            return ends[0]
        if not ends and len(ahead) < LONGEST + SHORTEST_PART:
            return None
        latest = ends[0] - SHORTEST_PART if ends else LONGEST
        middles = [(stop - first, (first + stop) // 2) for first, stop in pauses]
        return max(
            (each for each in middles if SHORTEST_PART <= each[1] <= min(latest, LONGEST)), default=(0, LONGEST // 2)
        )[1]


class UtteranceCutter:
    """Gives each utterance once, in order of start. A channel that was asked for and has none gets one fault."""

    def __init__(self, sample_rate: float, count: int, channels: Channels) -> None:
        self._tape, self._listener = Tape(sample_rate), Listener(sample_rate, count, channels)
        self._channels = {index: _Channel() for index in wanted_channels(channels, count)}
        self._unheard = [index + 1 for index in self._channels] if channels else [1]
        self._any_will_do = channels is None
        self._complete: list[tuple[int, int, int]] = []
        self._frames_to_wait = 0

    def push(self, block: np.ndarray) -> Iterator[Piece]:
        self._tape.append(block)
        for marks in self._listener.push(block, self._frames_to_wait):
            yield from self._cut(marks, last=False)

    def finish(self) -> Iterator["Piece | Unheard"]:
        for marks in self._listener.finish():
            yield from self._cut(marks, last=False)
        yield from self._cut(np.zeros((max(self._channels) + 1, 0), bool), last=True)
        for channel in self._unheard:
            yield Unheard(self._tape.length / self._tape.sample_rate, channel)

    def _sample(self, frame: int) -> int:
        return min(round(frame * self._tape.sample_rate / FRAMES_PER_SECOND), self._tape.length)

    def _cut(self, marks: np.ndarray, *, last: bool) -> Iterator[Piece]:
        for index, channel in self._channels.items():
            for first, stop in channel.push(marks[index], last=last):
                heapq.heappush(self._complete, (first, index, stop))
        undecided = min(channel.first for channel in self._channels.values())
        while self._complete and (last or self._complete[0][0] < undecided):
            first, index, stop = heapq.heappop(self._complete)
            self._unheard = [each for each in self._unheard if each != index + 1 and not self._any_will_do]
            yield self._tape.piece(self._sample(first), self._sample(stop))._replace(channel=index + 1)
        self._tape.forget_before(self._sample(undecided))
        soonest = min(channel.frames_to_soonest_end() for channel in self._channels.values())
        self._frames_to_wait = 0 if self._complete else soonest


class Unheard(UnusableAudio):
    """A whole channel in which no one speaks."""

    def __init__(self, end: float, channel: int) -> None:
        super().__init__("it holds no speech of its own", "no_speech")
        self.end, self.channel = end, channel
