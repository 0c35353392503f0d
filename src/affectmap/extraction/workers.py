"""What the Python jobs of extraction do with their folder. Heavy imports are late: the launcher imports this too."""

import hashlib
import shlex
import wave
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affectmap.audio.source import SAMPLE_RATE, Recording, Span, UnusableAudio
from affectmap.files import checksum, read_json
from affectmap.jobs.worker import read_lines, read_results

if TYPE_CHECKING:
    import numpy as np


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
        running.update(block if block.flags.c_contiguous else block.tobytes())
    return running.hexdigest()[:20]


def _checksum_of_whole(recording: Recording) -> str:
    from affectmap.audio.decode import open_sound

    with suppress(UnusableAudio), open_sound(recording) as sound:
        return _checksum_of(sound.blocks)
    return ""


def condition_audio(conf: Path, job: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    from affectmap.audio.condition import condition
    from affectmap.audio.cutting import cut_spans

    settings = read_json(conf / "settings.json")
    wanted = defaultdict(list)
    for key, (file, is_pipe, start, end, channel, name) in read_results(job / "sources").items():
        location = f"cd {shlex.quote(settings['folder'])} || exit; {file}" if is_pipe else file
        wanted[Recording(location, is_pipe)].append((key, Span(start, end), channel, job / name))
    for recording, cuts in wanted.items():
        source = whole = None
        for index, piece in cut_spans(recording, [span for _, span, _, _ in cuts]):
            key, span, channel, path = cuts[index]
            try:
                if isinstance(piece, UnusableAudio):
                    raise piece
                own = _checksum_of([piece.samples])
                samples = condition(piece, normalise=settings["normalise"], channel=channel).samples
            except UnusableAudio as fault:
                yield key, {"status": fault.status, "reason": str(fault)}
                continue
            write_wav(path, samples)
            if source is None:
                source = "" if recording.is_pipe or recording.place[1] else checksum(Path(recording.location))
                whole = own if span == Span() else _checksum_of_whole(recording)
            checksums = {
                "content": _checksum_of([samples]),
                "source": source,
                "decoded": f"{own}{f'-{channel}' if channel and piece.samples.shape[1] > 1 else ''} {whole}".strip(),
            }
            yield key, {"wav": str(path), "seconds": len(samples) / SAMPLE_RATE, **checksums}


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
