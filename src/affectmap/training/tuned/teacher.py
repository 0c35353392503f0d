"""The teacher's pass: Whisper's frames and pooled states for each clip at each speed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.degrade import change_speed
from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.extraction.pipeline import Clip
from affectmap.extraction.workers import conditioned_audio
from affectmap.extractors.whisper.projection import Projection
from affectmap.files import digest, read_json, write_json
from affectmap.jobs.runner import Item, Jobs, Step, in_jobs_of
from affectmap.kaldi import ark
from affectmap.training.tuned.reduction import principal_components

CLIPS_FOR_FRAME_REDUCTION = 400
in_small_jobs = in_jobs_of(1000)


def reconditioned(samples: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Condition changed audio again. If the change left nothing usable, keep what there was."""
    try:
        return condition(Piece(samples.astype(np.float32)[:, None], SAMPLE_RATE), normalise=True).samples
    except UnusableAudio:
        return otherwise


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    return samples if speed == 1 else reconditioned(change_speed(samples.astype(np.float32), speed), samples)


def clip_items(clips: Sequence[Clip]) -> list[Item]:
    return [Item(clip.utterance.id, clip.content, {"wav.scp": clip.wav}, clip.seconds) for clip in clips]


def fit_frame_reduction(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    from affectmap.extractors.whisper.encoder import Encoder

    settings = read_json(conf / "settings.json")
    encoder = Encoder(settings, "fast")
    encoded = (encoder.frames(samples) for _, samples in conditioned_audio(conf))
    speech = np.concatenate([frames[active] for frames, active in encoded])
    principal_components(speech, settings["frame_size"]).save(job / "frames.npz")
    yield "frames", str(job / "frames.npz")


def encode_clips(conf: Path, job: Path) -> Iterator[tuple[str, list[str]]]:
    from affectmap.extractors.whisper.encoder import Encoder, pooled

    settings = read_json(conf / "settings.json")
    encoder, reduce = Encoder(settings, "fast"), Projection.load(Path(settings["reduction"]))
    with (job / "teacher.ark").open("wb") as output:
        for key, samples in conditioned_audio(job):
            frames, active = encoder.frames(at_speed(samples, settings["speed"]))
            offsets = [ark.append(output, key, array) for array in (pooled(frames, active), reduce(frames))]
            yield key, [f"{output.name}:{offset}" for offset in offsets]


def teacher_targets(
    jobs: Jobs, clips: Sequence[Clip], teacher: dict[str, Any], speed: float, *, run: bool = True
) -> list[list[str]]:
    """Where each clip's pooled states and reduced frames are stored."""
    # Chosen by checksum, so that one clip more or less seldom changes the sample and with it every target.
    sample = sorted(clips, key=lambda clip: clip.content)[:CLIPS_FOR_FRAME_REDUCTION]
    sample_digest = digest([clip.content for clip in sample])
    settings = {name: teacher[name] for name in ("model", "revision", "layers", "frame_size")}

    def write_sample(conf: Path) -> None:
        write_json(conf / "settings.json", settings)
        (conf / "wav.scp").write_text("".join(f"{number} {clip.wav}\n" for number, clip in enumerate(sample)))

    fitting = Step("teacher-pca", f"{__name__}:fit_frame_reduction", settings, write_sample, memory_gb=4)
    (reduction,) = jobs.map(fitting, [Item("frames", sample_digest, {})], run=run)
    encoding = Step(
        "teacher",
        f"{__name__}:encode_clips",
        (settings, sample_digest, speed),
        lambda conf: write_json(conf / "settings.json", settings | {"reduction": reduction, "speed": speed}),
        split=in_small_jobs,
    )
    return jobs.map(encoding, clip_items(clips), run=run)
