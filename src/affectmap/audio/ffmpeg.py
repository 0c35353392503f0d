"""Decoding with FFmpeg's libraries: the track that a player would choose, on the container's clock."""

import os
from collections.abc import Generator, Iterator

import av
import numpy as np
from av.container import InputContainer

from affectmap.audio.headers import DAMAGED, check_length, find_join
from affectmap.audio.source import BLOCK_SAMPLES, Sound, UnusableAudio

# The first two are the thresholds of FFmpeg's own command: min_hard_comp and dts_delta_threshold.
JITTER_SECONDS = 0.1
LONGEST_BROADCAST_GAP = 10
LONGEST_OVERLAP = 0.25  # a clock that goes back further has started again, in a file that was joined on
LONGEST_GAP = 24 * 3600
MOST_DAMAGED_SECONDS = 1  # in a row; a tag between joined files also looks like a few bad packets


def open_container(
    descriptor: int, *, protocol: str = "fd", start: int = 0, to_the_end: bool = False
) -> InputContainer | None:
    """None if FFmpeg knows no such format. `to_the_end` ignores the size that a WAV header states."""
    os.lseek(descriptor, 0, os.SEEK_SET)
    # With no other protocol allowed, a playlist in disguise cannot open other files or addresses.
    options = {"fd": str(descriptor), "protocol_whitelist": protocol, "skip_initial_bytes": str(start)}
    try:
        return av.open(f"{protocol}:", container_options=options | ({"ignore_length": "1"} if to_the_end else {}))
    except av.FFmpegError:
        return None


def _default_track(container: InputContainer) -> av.AudioStream:
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        raise UnusableAudio("it has no audio track that can be decoded; convert it to WAV or FLAC")
    default = av.stream.Disposition.default
    return max(tracks, key=lambda track: (bool(track.disposition & default), track.codec_context.channels))


class Track:
    """The default audio track of a container, decoded once from start to end."""

    def __init__(self, container: InputContainer, descriptor: int) -> None:
        self._container, self._descriptor = container, descriptor
        codec = _default_track(container).codec_context
        self._rate, self._layout = codec.sample_rate, codec.layout
        self._ends: dict[int, int] = {}  # of every track, since a container's duration is that of its longest

    def sound(self) -> Sound:
        return Sound(self._rate, self._layout.nb_channels, self._blocks())

    def check_whole(self, seconds: float, *, is_stated: bool) -> None:
        """After decoding `seconds`, refuse a file that has ended well before its duration, if that is no guess."""
        ends = (float(self._ends.get(each.index, 0) * (each.time_base or 0)) for each in self._container.streams)
        try:
            check_length(max(seconds, *ends), (self._container.duration or 0) / av.time_base)
        except UnusableAudio:
            # FFmpeg guesses a missing duration from the file's size, which it cannot do through a pipe.
            with open_container(self._descriptor, protocol="pipe") or self._container as piped:
                if is_stated or piped.duration:
                    raise

    def _frames_to_join(self, container: InputContainer) -> Generator[av.AudioFrame, None, int | None]:
        """Returns where the next of several joined files begins, since FFmpeg cannot follow a change of rate there.

        As in FFmpeg's command, a packet that cannot be decoded is passed over.
        """
        track, damaged, join, has_looked = _default_track(container), 0.0, None, False
        try:
            for packet in container.demux():
                if packet.pos and not has_looked:
                    join, has_looked = find_join(self._descriptor, container.format.name, packet.pos), True
                if join and (packet.pos or 0) >= join:
                    break
                if packet.pts is not None:
                    end = packet.pts + (packet.duration or 0)
                    self._ends[packet.stream_index] = max(self._ends.get(packet.stream_index, 0), end)
                if packet.stream_index == track.index:
                    try:
                        yield from track.decode(packet)
                        damaged = 0.0
                    except av.FFmpegError:
                        damaged += float((packet.duration or 0) * (track.time_base or 0))
                        if damaged > MOST_DAMAGED_SECONDS:
                            raise
        except av.FFmpegError:
            if not join:
                raise UnusableAudio(DAMAGED) from None
        return join

    def _frames(self) -> Iterator[av.AudioFrame]:
        join = yield from self._frames_to_join(self._container)
        while join and (rest := open_container(self._descriptor, start=join)):
            with rest:
                join = yield from self._frames_to_join(rest)
        if join:
            raise UnusableAudio(DAMAGED)

    def _blocks(self) -> Iterator[np.ndarray]:
        """Silence fills a late start and each gap, so that times are those that a player shows."""
        origin, position = (self._container.start_time or 0) / av.time_base, 0.0
        flags = self._container.format.flags
        may_restart = bool(flags & av.format.Flags.ts_discont.value)
        # A bare stream, such as MP3 or AAC, stores no times. FFmpeg makes them up, wrongly after a change of rate.
        has_clock = may_restart or not flags & av.format.Flags.generic_index.value
        run = _Run(self._rate, self._layout)
        try:
            for frame in self._frames():
                drift = frame.time - origin - position if has_clock and frame.time is not None else 0.0
                if drift < -LONGEST_OVERLAP or (may_restart and position and drift > LONGEST_BROADCAST_GAP):
                    origin, drift = origin + drift, 0.0
                if abs(drift) > JITTER_SECONDS:
                    yield from run.finish()
                    yield from self._silence(drift)
                    run = _Run(self._rate, self._layout, surplus=max(round(-drift * self._rate), 0))
                    position += drift
                elif not run.takes(frame):
                    yield from run.finish()
                    run = _Run(self._rate, self._layout)
                position += frame.samples / frame.sample_rate
                yield from run.push(frame)
            yield from run.finish()
        except UnusableAudio:
            yield from run.finish()
            raise
        except (av.FFmpegError, ValueError) as error:
            raise UnusableAudio(f"decoding stopped part-way ({error}); convert it to WAV or FLAC") from None

    def _silence(self, seconds: float) -> Iterator[np.ndarray]:
        if seconds > LONGEST_GAP:
            raise UnusableAudio(f"its clock jumps by {seconds / 3600:,.0f} hours; convert it to WAV or FLAC")
        count, channels = round(seconds * self._rate), self._layout.nb_channels
        for done in range(0, count, size := BLOCK_SAMPLES // channels):
            yield np.zeros((min(size, count - done), channels), np.float32)


def _format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.layout.name, frame.format.name


class _Run:
    """Converts neighbouring frames of one format to the track's first rate and layout, less `surplus` samples."""

    def __init__(self, rate: int, layout: av.AudioLayout, surplus: int = 0) -> None:
        self._converter = av.AudioResampler("flt", layout, rate, frame_size=BLOCK_SAMPLES // 16)
        self._channels, self._surplus = layout.nb_channels, surplus
        self._format: tuple[int, str, str] | None = None

    def takes(self, frame: av.AudioFrame) -> bool:
        return self._format in (None, _format_of(frame))

    def push(self, frame: av.AudioFrame | None) -> Iterator[np.ndarray]:
        if frame is not None:
            self._format = self._format or _format_of(frame)
        for converted in self._converter.resample(frame):
            block = converted.to_ndarray().reshape(-1, self._channels)[self._surplus :]
            self._surplus = max(self._surplus - converted.samples, 0)
            if len(block):
                yield block

    def finish(self) -> Iterator[np.ndarray]:
        return self.push(None)
