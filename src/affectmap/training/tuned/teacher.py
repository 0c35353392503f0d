"""The teacher's pass: Whisper's frames and pooled states for each clip at each speed."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.condition import levelled
from affectmap.audio.degrade import change_speed
from affectmap.extraction.pipeline import Clip
from affectmap.extraction.workers import conditioned_audio
from affectmap.extractors.whisper.encoder import Encoder, pooled
from affectmap.extractors.whisper.projection import Projection
from affectmap.files import digest, read_json, write_json
from affectmap.jobs.runner import Item, Jobs, Step, in_jobs_of
from affectmap.kaldi import ark
from affectmap.training.tuned.reduction import principal_components

CLIPS_FOR_FRAME_REDUCTION = 400
TEACHER_CODE = ["extractors.whisper", "audio.condition", "audio.speech", "audio.degrade"]
in_small_jobs = in_jobs_of(2500)


def at_speed(key: str, samples: np.ndarray, speeds: Sequence[float]) -> np.ndarray:
    """At the one of `speeds` that falls to this clip."""
    speed = speeds[int(digest(key), 16) % len(speeds)]
    return samples if speed == 1 else levelled(change_speed(samples.astype(np.float32), speed))


def clip_items(clips: Sequence[Clip]) -> list[Item]:
    return [Item(clip.utterance.id, clip.content, {"wav.scp": clip.wav}, clip.seconds) for clip in clips]


def fit_frame_reduction(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    settings = read_json(conf / "settings.json")
    encoder = Encoder(settings, "fast")
    encoded = (encoder.frames(samples) for _, samples in conditioned_audio(conf))
    speech = np.concatenate([frames[active] for frames, active in encoded])
    principal_components(speech, settings["frame_size"]).save(job / "frames.npz")
    yield "frames", str(job / "frames.npz")


def encode_clips(conf: Path, job: Path) -> Iterator[tuple[str, list[str]]]:
    settings = read_json(conf / "settings.json")
    encoder, reduce = Encoder(settings, "fast"), Projection.load(Path(settings["reduction"]))
    with (job / "teacher.ark").open("wb") as output:
        for key, samples in conditioned_audio(job):
            frames, active = encoder.frames(at_speed(key, samples, settings["speeds"]))
            offsets = [ark.append(output, key, array) for array in (pooled(frames, active), reduce(frames))]
            yield key, [f"{output.name}:{offset}" for offset in offsets]


def pool_clips(conf: Path, job: Path) -> Iterator[tuple[str, str]]:
    encoder = Encoder(read_json(conf / "settings.json"), "fast")
    with (job / "pooled.ark").open("wb") as output:
        for key, samples in conditioned_audio(job):
            yield key, f"{output.name}:{ark.append(output, key, encoder.pooled(samples))}"


def teacher_targets(
    jobs: Jobs, clips: Sequence[Clip], teacher: Mapping[str, Any], speeds: Sequence[float]
) -> list[list[str]]:
    """Where each clip's pooled states and reduced frames are stored."""
    # Chosen by checksum, so that one clip more or less seldom changes the sample and with it every target.
    sample = sorted(clips, key=lambda clip: clip.content)[:CLIPS_FOR_FRAME_REDUCTION]
    sample_digest = digest([clip.content for clip in sample])

    def write_sample(conf: Path) -> None:
        write_json(conf / "settings.json", teacher)
        (conf / "wav.scp").write_text("".join(f"{number} {clip.wav}\n" for number, clip in enumerate(sample)))

    fitting = Step("teacher-pca", fit_frame_reduction, teacher, write_sample, memory_gb=4, code=TEACHER_CODE)
    (reduction,) = jobs.map(fitting, [Item("frames", sample_digest, {})])
    encoding = Step(
        "teacher",
        encode_clips,
        (teacher, sample_digest, speeds),
        lambda conf: write_json(conf / "settings.json", {**teacher, "reduction": reduction, "speeds": speeds}),
        split=in_small_jobs,
        code=TEACHER_CODE,
    )
    return jobs.map(encoding, clip_items(clips))


def pooled_states(jobs: Jobs, clips: Sequence[Clip], teacher: Mapping[str, Any]) -> list[str]:
    """Where each clip's pooled states are stored."""
    step = Step(
        "teacher-pooled",
        pool_clips,
        teacher,
        lambda conf: write_json(conf / "settings.json", teacher),
        split=in_small_jobs,
        code=TEACHER_CODE,
    )
    return jobs.map(step, clip_items(clips))
