"""What a file's header promises, where the decoders would silently go by the file's size instead."""

import os
import re
import struct
from typing import IO, NamedTuple

from affectmap.audio.source import UnusableAudio

READ_BYTES = 1 << 20
SCAN_BYTES, OPENING_BYTES = 1 << 16, 8
SLACK_SECONDS = 0.25  # writers miscount by a header or a codec's frame
CUT_OFF = "the file is cut off: it ends before its header says; copy or download it again"
DAMAGED = "the file is cut off or damaged; copy or download it again"
EXTENSIBLE = 0xFFFE
# The uncompressed encodings, by WAV's tag and bits.
WAV_ENCODINGS = {
    (1, 8): "u8",
    (1, 16): "s16le",
    (1, 24): "s24le",
    (1, 32): "s32le",
    (3, 32): "f32le",
    (3, 64): "f64le",
    (6, 8): "alaw",
    (7, 8): "mulaw",
}
KNOWN_TRAILER = re.compile(rb"\0?(LIST|RIFF|RF64|JUNK|ID3|id3 |TAG|APETAGEX|cue |bext|iXML|_PMX)")
ANY_CHUNK = re.compile(rb"\0??[A-Za-z_][ -~]{3}(....)", re.DOTALL)
# The number of bytes, in the first frame of an MP3 file whose encoder could seek back.
MP3_SIZE = re.compile(rb"(?:(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}|VBRI.{6})(.{4})", re.DOTALL)
OPENINGS = {"flac": re.compile(rb"fLaC[\0\x80]\0\0\x22"), "ogg": re.compile(rb"OggS\0\x02\0\0")}


class Framing(NamedTuple):
    """How a container lays out its chunks."""

    first: int
    heading: str
    alignment: int
    counts_heading: bool = False


WAV_MAGICS = (b"RIFF", b"RF64", b"BW64")
FRAMINGS = {
    **dict.fromkeys(WAV_MAGICS, Framing(12, "<4sI", 2)),
    b"RIFX": Framing(12, ">4sI", 2),
    b"FORM": Framing(12, ">4sI", 2),
    b"riff": Framing(40, "<4s12xQ", 8, counts_heading=True),
    b"caff": Framing(8, ">4sQ", 1),
}


class WavFormat(NamedTuple):
    encoding: str | None  # None if compressed
    channels: int
    sample_rate: int
    frame_bytes: int


class DataChunk(NamedTuple):
    offset: int
    stated: int
    wav: WavFormat | None

    @property
    def size(self) -> int | None:
        """None if its writer could not seek back, and left 0 or about the most that the field holds."""
        size = self.stated
        is_unknown = 0x7EFF0000 <= size <= 0x80000100 or 0xFFFF0000 <= size < 1 << 32 or size >= 1 << 62
        return None if is_unknown or not size else size


def _wav_format(body: bytes) -> WavFormat:
    tag, channels, sample_rate, _, frame_bytes, bits = struct.unpack_from("<HHIIHH", body)
    if tag == EXTENSIBLE:
        tag = int.from_bytes(body[24:26], "little")
    return WavFormat(WAV_ENCODINGS.get((tag, bits)), channels, sample_rate, frame_bytes)


def find_data(stream: IO[bytes]) -> DataChunk | None:
    """Read WAV, Wave64, AIFF, CAF or AVI up to its first sample, without seeking. Any other format gives None."""
    magic, wav, large_size = stream.read(4), None, None
    if not (framing := FRAMINGS.get(magic)):
        return None
    if (opening := stream.read(framing.first - 4)).endswith(b"AVI "):
        return DataChunk(8, int.from_bytes(opening[:4], "little"), None)
    offset, width = framing.first, struct.calcsize(framing.heading)
    while len(heading := stream.read(width)) == width:
        name, size = struct.unpack(framing.heading, heading)
        offset, size = offset + width, max(size - width * framing.counts_heading, 0)
        if name in (b"data", b"SSND"):
            return DataChunk(offset, size if large_size is None else large_size, wav)
        if not name.isascii() or b"\0" in name:
            break
        end = offset + size + -size % framing.alignment
        while offset < end and (body := stream.read(min(end - offset, READ_BYTES))):
            offset += len(body)
            if name == b"fmt " and magic in WAV_MAGICS and len(body) >= 16:
                wav = _wav_format(body)
            elif name == b"ds64":
                large_size = int.from_bytes(body[8:16], "little")
    return None


def is_timed_mp3(stream: IO[bytes], file_bytes: int) -> bool:
    """Whether the first frame states the length. FFmpeg distrusts it in a file that is a sixteenth larger."""
    tag = os.pread(stream.fileno(), 10, 0)
    offset = 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1])) if tag.startswith(b"ID3") else 0
    frame = os.pread(stream.fileno(), 64, offset)
    size = MP3_SIZE.search(frame) if frame.startswith(b"\xff") else None
    return bool(size and file_bytes - offset <= int.from_bytes(size[1]) * 17 / 16)


def has_samples_beyond(stream: IO[bytes], data: DataChunk, file_bytes: int) -> bool:
    """Whether a WAV file goes on past its stated size, as when a recorder stopped before it could correct it."""
    end = data.offset + data.stated
    if file_bytes < end + 8:
        return False
    stream.seek(end)
    beyond = stream.read(READ_BYTES)
    chunk = ANY_CHUNK.match(beyond)
    if KNOWN_TRAILER.match(beyond) or (chunk and int.from_bytes(chunk[1], "little") <= file_bytes - end):
        return False
    while beyond and not beyond.strip(b"\0"):
        beyond = stream.read(READ_BYTES)
    return bool(beyond)


def find_join(descriptor: int, container: str, after: int) -> int | None:
    """Where the next FLAC or Ogg file begins, in files that were joined end to end."""
    start = after + 1
    while container in OPENINGS and len(block := os.pread(descriptor, SCAN_BYTES, start)) >= OPENING_BYTES:
        if found := OPENINGS[container].search(block):
            return start + found.start()
        start += len(block) - OPENING_BYTES + 1
    return None


def check_length(seconds: float, promised: float) -> None:
    if promised - seconds > SLACK_SECONDS:
        raise UnusableAudio(
            f"the file is cut off: it ends at {seconds:.2f} s, and its header promises {promised:.2f} s; "
            "copy or download it again"
        )


def check_size(seconds: float, present_bytes: int, promised_bytes: int) -> None:
    """The same check for a header that counts bytes, of which `present_bytes` gave `seconds`."""
    if present_bytes < promised_bytes:
        if not seconds or present_bytes <= 0:
            raise UnusableAudio(CUT_OFF)
        check_length(seconds, seconds * promised_bytes / present_bytes)
