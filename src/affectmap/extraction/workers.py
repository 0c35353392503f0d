"""What the Python jobs of extraction do with their folder."""

import hashlib
import shlex
import wave
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import cut_spans
from affectmap.audio.source import SAMPLE_RATE, Recording, Span, UnusableAudio
from affectmap.extractors.catalogue import open_extractor
from affectmap.files import checksum, read_json
from affectmap.jobs.worker import read_lines, read_results
from affectmap.kaldi import ark


def write_wav(path: Path, samples: np.ndarray) -> None:
    with wave.open(str(path), "wb") as wav:
        wav.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())


def read_wav(path: str | Path) -> np.ndarray:
    with wave.open(str(path)) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16)


def conditioned_audio(job: Path) -> Iterator[tuple[str, np.ndarray]]:
    return ((key, read_wav(path)) for key, path in read_lines(job / "wav.scp").items())


def condition_audio(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    settings = read_json(conf / "settings.json")
    wanted = defaultdict(list)
    for number, (key, (file, is_pipe, start, end, channel)) in enumerate(read_results(job / "sources").items()):
        location = f"cd {shlex.quote(settings['folder'])} || exit; {file}" if is_pipe else file
        wanted[Recording(location, is_pipe)].append((key, Span(start, end), channel, job / f"{number}.wav"))
    for recording, cuts in wanted.items():
        source = ""
        for index, piece in cut_spans(recording, [span for _, span, _, _ in cuts]):
            key, _, channel, path = cuts[index]
            try:
                if isinstance(piece, UnusableAudio):
                    raise piece
                samples = condition(piece, normalise=settings["normalise"], channel=channel).samples
            except UnusableAudio as fault:
                yield key, {"status": fault.status, "reason": str(fault)}
                continue
            write_wav(path, samples)
            source = source or ("" if recording.is_pipe or recording.place[1] else checksum(Path(recording.location)))
            content = hashlib.sha256(samples.data).hexdigest()[:20]
            yield key, {"wav": str(path), "seconds": len(samples) / SAMPLE_RATE, "content": content, "source": source}


def embed_natively(conf: Path, job: Path) -> Iterator[tuple[str, str | None]]:
    embed = open_extractor(conf).load("fp32")
    with (job / "xvector.ark").open("wb") as output:
        for key, samples in conditioned_audio(job):
            try:
                yield key, f"{output.name}:{ark.append(output, key, embed(samples))}"
            except UnusableAudio:
                yield key, None
