"""The one loader: any container, told by its bytes, to blocks of samples."""

import io
import os
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from affectmap.audio import wav
from affectmap.audio.source import MOST_CHANNELS, Recording, Sound, UnusableAudio, check_format

BLOCK_SAMPLES = 1 << 19
LFS_POINTER = b"version https://git-lfs"
UNKNOWN_LENGTH = 1 << 62


@contextmanager
def open_sound(recording: Recording) -> Iterator[Sound]:
    """Open a recording. Every fault, now or while its blocks are read, is an `UnusableAudio`."""
    if recording.is_pipe:
        with _output_of(recording.location) as output:
            yield _decode(output)
        return
    try:
        if not stat.S_ISREG(Path(recording.location).stat().st_mode):
            raise UnusableAudio("it is not a regular file; pass live audio on standard input, as '-'")
        stream = Path(recording.location).open("rb")  # noqa: SIM115 (errors of the caller's block are not ours)
    except OSError as error:
        raise UnusableAudio(f"cannot open it ({error.strerror}); check the path") from None
    with stream:
        yield _decode(stream)


@contextmanager
def _output_of(command: str) -> Iterator[io.BufferedRandom]:
    with tempfile.TemporaryFile() as output:
        shell = ["bash", "-o", "pipefail", "-c", command]
        run = subprocess.run(shell, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
        if run.returncode:
            complaint = " ".join(run.stderr.decode(errors="replace").split())[-300:]
            raise UnusableAudio(f"its wav.scp pipe ended with status {run.returncode}: {complaint}")
        output.seek(0)
        yield output


def _decode(stream: io.BufferedReader | io.BufferedRandom) -> Sound:
    lead = stream.read(len(LFS_POINTER))
    if not lead:
        raise UnusableAudio("the file is empty; record or copy it again")
    if lead == LFS_POINTER:
        raise UnusableAudio("it is a Git LFS pointer, not audio; run 'git lfs pull' in its repository")
    if wav.is_wav(lead):
        stream.seek(12)
        header = wav.read_header(stream)
        if header.subtype:
            return wav.stream_samples(stream, header)
    os.lseek(stream.fileno(), 0, os.SEEK_SET)
    try:
        # libsndfile closes the descriptor even when it fails, so it gets its own.
        opened = soundfile.SoundFile(os.dup(stream.fileno()))
    except soundfile.LibsndfileError:
        return _decode_with_ffmpeg(stream)
    # libsndfile only estimates an MP3's length, and stops reading there.
    if opened.frames >= UNKNOWN_LENGTH or opened.format == "MP3":
        opened.close()
        return _decode_with_ffmpeg(stream)
    return Sound(opened.samplerate, opened.channels, _libsndfile_blocks(opened))


def _libsndfile_blocks(opened: soundfile.SoundFile) -> Iterator[np.ndarray]:
    with opened:
        if opened.format == "AIFF" and "(should be" in opened.extra_info.partition("SSND")[2]:
            raise UnusableAudio(wav.CUT_OFF)
        unread = opened.frames
        try:
            while unread > 0:
                block = opened.read(min(unread, BLOCK_SAMPLES // opened.channels), dtype="float32", always_2d=True)
                if not len(block):
                    raise UnusableAudio(wav.CUT_OFF)
                unread -= len(block)
                yield block
        except soundfile.LibsndfileError:
            raise UnusableAudio("the file is cut off or damaged; copy or download it again") from None


def _decode_with_ffmpeg(stream: IO[bytes]) -> Sound:
    import av

    raw = io.FileIO(stream.fileno(), closefd=False)
    raw.seek(0)
    try:
        # With no protocol allowed, a playlist in disguise cannot open other files or addresses.
        container = av.open(raw, "r", options={"protocol_whitelist": "none"})
    except (av.FFmpegError, OSError):
        raise UnusableAudio("it is not audio in a known format, or it is cut off; convert it to WAV or FLAC") from None
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        raise UnusableAudio("it has no audio track that can be decoded; convert it to WAV or FLAC")
    track = container.streams.audio[0]
    sample_rate, layout = track.codec_context.sample_rate, track.codec_context.layout

    def blocks() -> Iterator[np.ndarray]:
        converter = av.AudioResampler("flt", layout, sample_rate, frame_size=BLOCK_SAMPLES // 16)
        with container:
            try:
                for frame in chain(container.decode(track), [None]):  # None flushes the converter
                    for converted in converter.resample(frame):
                        yield converted.to_ndarray().reshape(-1, layout.nb_channels).astype(np.float32, copy=False)
            except (av.FFmpegError, ValueError) as error:
                raise UnusableAudio(f"decoding stopped part-way ({error}); convert it to WAV or FLAC") from None

    return Sound(sample_rate, layout.nb_channels, blocks())


def as_block(samples: np.ndarray, sample_rate: float, *, channels: int | None = None) -> np.ndarray:
    """An array as a decoder would give it. Integers are scaled by their type; time is the longer axis."""
    array = np.asarray(samples)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise UnusableAudio(f"expected numbers in one or two dimensions, got {array.dtype} of shape {array.shape}")
    if array.ndim == 1:
        array = array[:, None]
    elif array.shape[1] != channels and 0 < array.shape[0] < array.shape[1] and array.shape[0] <= MOST_CHANNELS:
        array = array.T
    check_format(sample_rate, array.shape[1])
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    if array.dtype.itemsize == 8:
        raise UnusableAudio("64-bit integers have no agreed full scale; convert the samples to int16 or to floats")
    half_range = 2.0 ** (8 * array.dtype.itemsize - 1)
    return (array / half_range - (array.dtype.kind == "u")).astype(np.float32)
