"""WAV as a stream, for pipes and for files whose size field is wrong, where libsndfile would stop early."""

import io
import re
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import soundfile

from affectmap.audio.source import Sound, UnusableAudio

BLOCK_BYTES = 1 << 20
# A program that cannot seek back writes 0, or about 2 or 4 GiB, for the size that it does not know yet.
PLACEHOLDER_SIZE = 0x7FFF0000
EXTENSIBLE = 0xFFFE
SUBTYPES = {
    (1, 8): "PCM_U8",
    (1, 16): "PCM_16",
    (1, 24): "PCM_24",
    (1, 32): "PCM_32",
    (3, 32): "FLOAT",
    (3, 64): "DOUBLE",
    (6, 8): "ALAW",
    (7, 8): "ULAW",
}
TRAILER = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}|ID3|TAG")
CUT_OFF = "the file is cut off: it ends before its header says; copy or download it again"


class WavHeader(NamedTuple):
    sample_rate: int
    channels: int
    subtype: str | None  # None for a compressed codec
    frame_bytes: int
    data_bytes: int


def is_wav(lead: bytes) -> bool:
    return lead[:4] == b"RIFF" and lead[8:12] == b"WAVE"


def read_header(stream: IO[bytes]) -> WavHeader:
    """Read from after the 12-byte lead to the first sample."""
    layout = b""
    while len(chunk := stream.read(8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data":
            if len(layout) < 16:
                raise UnusableAudio("the WAV header has no format chunk; export the file again")
            codec, channels, sample_rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
            if codec == EXTENSIBLE:
                codec = int.from_bytes(layout[24:26], "little")
            return WavHeader(sample_rate, channels, SUBTYPES.get((codec, bits)), channels * bits // 8, size)
        unread = size + size % 2
        while unread and (body := stream.read(min(unread, BLOCK_BYTES))):
            unread -= len(body)
            if name == b"fmt ":
                layout = body
    raise UnusableAudio(CUT_OFF)


def _sample_bytes(stream: io.BufferedIOBase, declared: int) -> Iterator[bytes]:
    if 0 < declared < PLACEHOLDER_SIZE:
        unread = declared
        while unread:
            if not (data := stream.read1(min(unread, BLOCK_BYTES))):
                raise UnusableAudio(CUT_OFF)
            unread -= len(data)
            yield data
        beyond = stream.read(8 + declared % 2)
        if len(beyond) < 8 or TRAILER.match(beyond.lstrip(b"\0")):
            return
        yield beyond
    while data := stream.read1(BLOCK_BYTES):
        yield data


def stream_samples(stream: io.BufferedIOBase, header: WavHeader) -> Sound:
    """Decode whatever has arrived, so that live audio is not held back."""

    def blocks() -> Iterator[np.ndarray]:
        held = b""
        for data in _sample_bytes(stream, header.data_bytes):
            held += data
            if whole := len(held) - len(held) % header.frame_bytes:
                yield soundfile.read(
                    io.BytesIO(held[:whole]),
                    format="RAW",
                    subtype=header.subtype,
                    endian="LITTLE",
                    samplerate=header.sample_rate,
                    channels=header.channels,
                    dtype="float32",
                    always_2d=True,
                )[0]
                held = held[whole:]

    return Sound(header.sample_rate, header.channels, blocks())


def open_wav_stream(stream: io.BufferedReader) -> Sound:
    if not is_wav(stream.read(12)) or not (header := read_header(stream)).subtype:
        raise UnusableAudio("the stream is not uncompressed WAV; convert it, as with 'ffmpeg -i INPUT -f wav -'")
    return stream_samples(stream, header)
