"""What the Python jobs of extraction do with their folder. Heavy imports are late: the launcher imports this too."""

import hashlib
import shlex
import wave
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from affectmap.audio.source import SAMPLE_RATE, Recording, Span, UnusableAudio
from affectmap.files import checksum, read_json
from affectmap.jobs.worker import read_lines, read_results

if TYPE_CHECKING:
    import numpy as np

    from affectmap.audio.condition import Speech
    from affectmap.audio.cutting import Piece


def write_wav(path: Path, samples: "np.ndarray") -> None:
    with wave.open(str(path), "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())


def read_wav(path: str | Path) -> "np.ndarray":
    import numpy as np

    with wave.open(str(path)) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16)


def conditioned_audio(job: Path) -> Iterator[tuple[str, "np.ndarray"]]:
    return ((key, read_wav(path)) for key, path in read_lines(job / "wav.scp").items())


def _checksum_of(blocks: Iterable["np.ndarray"]) -> str:
    running = hashlib.sha256()
    for block in blocks:
        running.update(block if block.flags.c_contiguous else block.tobytes())  # type: ignore[arg-type]
    return running.hexdigest()[:20]


def _checksum_of_whole(recording: Recording) -> str:
    from affectmap.audio.decode import open_sound

    with suppress(UnusableAudio), open_sound(recording) as sound:
        return _checksum_of(sound.blocks)
    return ""


class Cut(NamedTuple):
    key: str
    recording: Recording
    span: Span
    channel: int | None
    detail: Any  # what the step added to the source's line
    piece: "Piece | UnusableAudio"


def cut_sources(job: Path, folder: str) -> Iterator[Cut]:
    """The audio of a job's `sources`. Each recording is decoded once, and pipes run in `folder`."""
    from affectmap.audio.cutting import cut_spans

    wanted = defaultdict(list)
    for key, (file, is_pipe, start, end, channel, detail) in read_results(job / "sources").items():
        recording = Recording(f"cd {shlex.quote(folder)} || exit; {file}" if is_pipe else file, is_pipe)
        wanted[recording].append((key, Span(start, end), channel, detail))
    for recording, cuts in wanted.items():
        for index, piece in cut_spans(recording, [span for _, span, _, _ in cuts]):
            key, span, channel, detail = cuts[index]
            yield Cut(key, recording, span, channel, detail, piece)


def stored_speech(path: Path, speech: "Speech") -> dict[str, Any]:
    """Write conditioned audio, and give the fields of its `Clip`."""
    write_wav(path, speech.samples)
    return {
        "wav": str(path),
        "seconds": len(speech.samples) / SAMPLE_RATE,
        "content": _checksum_of([speech.samples]),
        "quality": " ".join(f"{value:.6g}" for value in speech.quality),
    }


def condition_audio(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    from affectmap.audio.condition import condition

    settings = read_json(conf / "settings.json")
    of_recording: dict[Recording, tuple[str, str]] = {}
    for key, recording, span, channel, name, piece in cut_sources(job, settings["folder"]):
        try:
            if isinstance(piece, UnusableAudio):
                raise piece
            own = _checksum_of([piece.samples])
            speech = condition(piece, normalise=settings["normalise"], channel=channel)
        except UnusableAudio as fault:
            yield key, {"status": fault.status, "reason": str(fault)}
            continue
        if recording not in of_recording:
            file = "" if recording.is_pipe or recording.place[1] else checksum(Path(recording.location))
            of_recording[recording] = file, own if span == Span() else _checksum_of_whole(recording)
        source, whole = of_recording[recording]
        own += f"-{channel}" if channel and piece.samples.shape[1] > 1 else ""
        yield key, stored_speech(job / name, speech) | {"source": source, "decoded": f"{own} {whole}".strip()}


def embed_clips(conf: Path, job: Path) -> Iterator[tuple[str, str | dict[str, str]]]:
    from affectmap.extractors.catalogue import open_extractor
    from affectmap.kaldi import ark

    embed = open_extractor(conf).load("fp32")
    with (job / "xvector.ark").open("wb") as output:
        for key, samples in conditioned_audio(job):
            try:
                yield key, f"{output.name}:{ark.append(output, key, embed(samples))}"
            except UnusableAudio as fault:
                yield key, {"status": fault.status, "reason": str(fault)}
