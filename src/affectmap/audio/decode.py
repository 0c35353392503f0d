"""The one loader: any container, told by its bytes, to blocks of samples.

FFmpeg decodes. libsndfile stands in for plain WAV and FLAC, where it gives the same samples in a fraction of the
time, and for the few formats that FFmpeg does not know.
"""

import os
import stat
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from affectmap.audio import headers
from affectmap.audio.source import BLOCK_SAMPLES, MOST_CHANNELS, Recording, Sound, UnusableAudio, check_format

LFS_POINTER = b"version https://git-lfs"
UNKNOWN_LENGTH = 1 << 62


@contextmanager
def open_sound(recording: Recording) -> Iterator[Sound]:
    """Open a recording. Every fault, now or while its blocks are read, is an `UnusableAudio`."""
    if recording.held and isinstance(block := recording.held.content, np.ndarray):
        yield Sound(recording.held.sample_rate, block.shape[1], iter([block]))
        return
    with ExitStack() as resources:
        try:
            sound = _decode(resources.enter_context(_as_file(recording)), resources)
        except OSError as error:
            raise UnusableAudio(f"cannot open it ({error.strerror}); check the path") from None
        yield sound


def _as_file(recording: Recording) -> IO[bytes]:
    """Both libraries read from a file descriptor, so whatever is not a file of its own is copied to one."""
    file, offset = recording.place
    if not (recording.held or recording.is_pipe):
        if "\0" in file or not stat.S_ISREG(Path(file).stat().st_mode):
            raise UnusableAudio("it is not a regular file; pass live audio on standard input, as '-'")
        if offset is None:
            return Path(file).open("rb")
    with tempfile.TemporaryFile() as copy:
        if recording.held:
            copy.write(recording.held.content)  # type: ignore[arg-type]
        elif recording.is_pipe:
            _run_pipe(recording.location, copy)
        else:
            _copy_entry(file, offset or 0, copy)
        copy.seek(0)
        return os.fdopen(os.dup(copy.fileno()), "rb")


def _run_pipe(command: str, output: IO[bytes]) -> None:
    shell = ["bash", "-o", "pipefail", "-c", command]
    run = subprocess.run(shell, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, check=False)
    if run.returncode:
        complaint = " ".join(run.stderr.decode(errors="replace").split())[-300:]
        raise UnusableAudio(f"its wav.scp pipe ended with status {run.returncode}: {complaint}")


def _copy_entry(archive: str, offset: int, output: IO[bytes]) -> None:
    with Path(archive).open("rb") as stream:
        stream.seek(min(offset, UNKNOWN_LENGTH))
        if not (lead := stream.read(8)).startswith(b"RIFF"):
            raise UnusableAudio("the archive has no WAV data at that offset; write its wav.scp again")
        output.write(lead)
        unread = int.from_bytes(lead[4:], "little")
        while unread and (data := stream.read(min(unread, headers.READ_BYTES))):
            unread -= output.write(data)


def _decode(stream: IO[bytes], resources: ExitStack) -> Sound:
    lead, file_bytes = stream.read(len(LFS_POINTER)), os.fstat(stream.fileno()).st_size
    if not lead:
        raise UnusableAudio("the file is empty; record or copy it again")
    if lead == LFS_POINTER:
        raise UnusableAudio("it is a Git LFS pointer, not audio; run 'git lfs pull' in its repository")
    stream.seek(0)
    data = headers.find_data(stream)
    overruns = bool(data and data.wav and headers.has_samples_beyond(stream, data, file_bytes))
    if data and data.wav and data.wav.encoding:
        check_format(data.wav.sample_rate, data.wav.channels)
        is_plain = not overruns
    else:
        is_plain = lead.startswith(b"fLaC") and not headers.find_join(stream.fileno(), "flac", 0)

    sound = _with_libsndfile(stream, resources) if is_plain else None
    if not sound:
        from affectmap.audio import ffmpeg

        if container := ffmpeg.open_container(stream.fileno(), to_the_end=overruns):
            track = ffmpeg.Track(resources.enter_context(container), stream.fileno())
            is_stated = lead.startswith(b"OggS") or headers.is_timed_mp3(stream, file_bytes)
            sound = track.sound() if data else _then(track.sound(), partial(track.check_whole, is_stated=is_stated))
        elif not lead.startswith((b"ID3", b"\xff")):  # of MP3, libsndfile's decoder would only print warnings
            sound = _with_libsndfile(stream, resources)
    if not sound:
        raise UnusableAudio("it is not audio in a known format, or it is cut off; convert it to WAV or FLAC")
    if data and data.size and data.offset + data.size > file_bytes:
        present, promised = file_bytes - data.offset, data.size
        return _then(sound, lambda seconds: headers.check_size(seconds, present, promised))
    return sound


def _then(sound: Sound, check: Callable[[float], None]) -> Sound:
    """The same sound, whose length in seconds is checked once all of it has been given."""

    def blocks() -> Iterator[np.ndarray]:
        count = 0
        for block in sound.blocks:
            count += len(block)
            yield block
        check(count / sound.sample_rate)

    return Sound(sound.sample_rate, sound.channels, blocks())


def _with_libsndfile(stream: IO[bytes], resources: ExitStack) -> Sound | None:
    os.lseek(stream.fileno(), 0, os.SEEK_SET)
    try:
        # libsndfile closes the descriptor even when it fails, so it gets its own.
        opened = resources.enter_context(soundfile.SoundFile(os.dup(stream.fileno())))
    except soundfile.LibsndfileError:
        return None

    def blocks() -> Iterator[np.ndarray]:
        size = BLOCK_SAMPLES // opened.channels
        for start in range(0, opened.frames, size):
            block = np.empty((min(size, opened.frames - start), opened.channels), np.float32)
            try:
                count = len(opened.read(out=block))
            except soundfile.LibsndfileError:
                count = _position(opened) - start
            if count > 0:
                yield block[:count]
            if count < len(block):
                raise UnusableAudio(headers.DAMAGED)

    return Sound(opened.samplerate, opened.channels, blocks()) if opened.frames < UNKNOWN_LENGTH else None


def _position(opened: soundfile.SoundFile) -> int:
    try:
        return opened.tell()
    except soundfile.LibsndfileError:
        return 0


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
