"""Choosing the chunks of each archive of training examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affectmap.files import digest, write_text
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.tables import write_table
from affectmap.recipes.voxceleb.features import Selected
from affectmap.recipes.voxceleb.tasks import Task, run_tasks

DIAGNOSTIC_LENGTHS = 3


class Chunk(NamedTuple):
    utterance: Selected
    start: int
    length: int


class Archives(NamedTuple):
    training: list[Path]
    training_sample: Path
    held_out: Path
    speakers: int


def archive_count(frames: float, settings: dict[str, Any]) -> int:
    return int(frames * settings["num_repeats"] / settings["frames_per_iter"]) + 1


def draw_chunks(
    utterances: Sequence[Selected], length: int, repeats: int, most: int, random: np.random.Generator
) -> Iterator[Chunk]:
    """Every speaker `repeats` times, from an utterance and an offset drawn uniformly."""
    by_speaker = defaultdict(list)
    for utterance in utterances:
        if utterance.frames >= length:
            by_speaker[utterance.speaker].append(utterance)
    groups = list(by_speaker.values())
    for draw in random.permutation(len(groups) * repeats)[:most]:
        group = groups[draw % len(groups)]
        utterance = group[random.integers(len(group))]
        yield Chunk(utterance, int(random.integers(utterance.frames - length + 1)), length)


def set_aside(utterances: Sequence[Selected], count: int, seed: int) -> dict[str, list[Selected]]:
    """The copies of a held-out utterance are held out with it."""
    random, originals = np.random.default_rng(seed), sorted({each.original for each in utterances})
    count = max(min(count, len(originals) // 10), 1)
    held = {originals[index] for index in random.permutation(len(originals))[:count]}
    training = [each for each in utterances if each.original not in held]
    return {
        "training": training,
        "training_sample": [training[index] for index in random.permutation(len(training))[:count]],
        "held_out": [each for each in utterances if each.id in held],
    }


def make_archives(jobs: Jobs, utterances: Sequence[Selected], settings: dict[str, Any], seed: int) -> Archives:
    labels = {speaker: label for label, speaker in enumerate(sorted({each.speaker for each in utterances}))}
    sets = set_aside(utterances, settings["diagnostic_utterances"], seed)
    shortest, longest = settings["min_chunk"], settings["max_chunk"]

    def write_ranges(job: Path, task: Task) -> None:
        random, pool = np.random.default_rng(task["seed"]), sets[task["set"]]
        if task["set"] == "training":
            length = int(random.integers(shortest, longest + 1))
            most = settings["frames_per_iter"] // length + 1
            chunks = list(draw_chunks(pool, length, settings["num_repeats"], most, random))
        else:
            lengths = np.geomspace(shortest, longest, DIAGNOSTIC_LENGTHS).round()
            chunks = [chunk for length in lengths for chunk in draw_chunks(pool, int(length), 1, len(pool), random)]
        lines = (f"{each.id} 0 0 {start} {length} {labels[each.speaker]}\n" for each, start, length in chunks)
        write_text(job / "ranges", "".join(lines))
        write_table(job / "feats.scp", {chunk.utterance.id: chunk.utterance.features for chunk in chunks})

    count = archive_count(sum(each.frames for each in sets["training"]), settings)
    shared = {"speakers": len(labels), "made_from": digest(utterances, settings, seed)}
    names = ["training_sample", "held_out", *["training"] * count]
    tasks = [shared | {"set": name, "seed": (seed + index) % 2**31} for index, name in enumerate(names)]
    folders = run_tasks(jobs, "get_egs", tasks, write_inputs=write_ranges, memory_gb=8)
    training_sample, held_out, *training = (folder / "egs.ark" for folder in folders)
    return Archives(training, training_sample, held_out, len(labels))
