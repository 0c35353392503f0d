"""Audio on a pipe, decoded as it arrives: WAV, or raw samples whose format the user gives."""

import io
from collections.abc import Iterable, Iterator

import numpy as np
import soundfile

from affectmap.audio.headers import KNOWN_TRAILER, READ_BYTES, DataChunk, check_size, find_data
from affectmap.audio.source import RAW_ENCODINGS, Sound, UnusableAudio

SAMPLE_BYTES = {"PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


def open_raw_stream(stream: io.BufferedReader, sample_rate: int, channels: int = 1, encoding: str = "s16le") -> Sound:
    if stream.peek(4).startswith(b"RIFF"):
        raise UnusableAudio("the stream is WAV, which states its own format; leave out --rate")
    return _sound(_arrivals(stream), sample_rate, channels, RAW_ENCODINGS[encoding])


def open_wav_stream(stream: io.BufferedReader) -> Sound:
    data = find_data(stream)
    if not (data and (wav := data.wav) and wav.coding and wav.frame_bytes == wav.channels * SAMPLE_BYTES[wav.coding]):
        raise UnusableAudio(
            "the stream is not uncompressed WAV; convert it, as with 'ffmpeg -i INPUT -f wav -', "
            "or give --rate if it is raw PCM"
        )
    chunks = _wav_samples(stream, data, wav.frame_bytes * wav.sample_rate)
    return _sound(chunks, wav.sample_rate, wav.channels, wav.coding)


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


def _sound(chunks: Iterable[bytes], sample_rate: int, channels: int, coding: str) -> Sound:
    def blocks() -> Iterator[np.ndarray]:
        held = b""
        for chunk in chunks:
            held += chunk
            if whole := len(held) - len(held) % (channels * SAMPLE_BYTES[coding]):
                with soundfile.SoundFile(
                    io.BytesIO(held[:whole]), "r", sample_rate, channels, coding, "LITTLE", "RAW"
                ) as raw:
                    yield raw.read(dtype="float32", always_2d=True)
                held = held[whole:]

    return Sound(sample_rate, channels, blocks())
