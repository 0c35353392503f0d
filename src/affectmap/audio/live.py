"""Audio on a pipe, decoded as it arrives: WAV, or raw samples whose format the user gives."""

import io
from collections.abc import Iterable, Iterator
from typing import cast

import av
import numpy as np

from affectmap.audio.decode import as_block
from affectmap.audio.headers import KNOWN_TRAILER, READ_BYTES, DataChunk, check_size, find_data
from affectmap.audio.source import RAW_ENCODINGS, Sound, UnusableAudio, check_format


def open_raw_stream(stream: io.BufferedReader, sample_rate: int, channels: int = 1, encoding: str = "s16le") -> Sound:
    if stream.peek(4).startswith(b"RIFF"):
        raise UnusableAudio("the stream is WAV, which states its own format; leave out --rate")
    return _sound(_arrivals(stream), sample_rate, channels, encoding)


def open_wav_stream(stream: io.BufferedReader) -> Sound:
    data = find_data(stream)
    wav = data.wav if data else None
    if not (data and wav and wav.encoding and wav.frame_bytes == wav.channels * RAW_ENCODINGS[wav.encoding]):
        raise UnusableAudio(
            "the stream is not uncompressed WAV; convert it, as with 'ffmpeg -i INPUT -f wav -', "
            "or give --rate if it is raw PCM"
        )
    chunks = _wav_samples(stream, data, wav.frame_bytes * wav.sample_rate)
    return _sound(chunks, wav.sample_rate, wav.channels, wav.encoding)


def _arrivals(stream: io.BufferedReader) -> Iterator[bytes]:
    return iter(lambda: stream.read1(READ_BYTES), b"")


def _wav_samples(stream: io.BufferedReader, data: DataChunk, bytes_a_second: int) -> Iterator[bytes]:
    if data.size:
        given = 0
        while given < data.size and (chunk := stream.read1(min(data.size - given, READ_BYTES))):
            given += len(chunk)
            yield chunk
        check_size(given / bytes_a_second, given, data.size)
        if len(beyond := stream.read(9)) < 9 or KNOWN_TRAILER.match(beyond):
            return
        yield beyond
    yield from _arrivals(stream)


def _sound(chunks: Iterable[bytes], sample_rate: int, channels: int, encoding: str) -> Sound:
    """FFmpeg gets each chunk as it comes. Left to read the pipe itself, it would wait to fill a packet."""
    check_format(sample_rate, channels)
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{encoding}", "r"))
    decoder.sample_rate, decoder.layout = sample_rate, "mono"

    def blocks() -> Iterator[np.ndarray]:
        held = b""
        for chunk in chunks:
            held += chunk
            if whole := len(held) - len(held) % (channels * RAW_ENCODINGS[encoding]):
                for frame in decoder.decode(av.Packet(held[:whole])):
                    yield as_block(frame.to_ndarray()[0], sample_rate).reshape(-1, channels)
                held = held[whole:]

    return Sound(sample_rate, channels, blocks())
