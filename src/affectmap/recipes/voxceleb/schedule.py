"""Kaldi's schedule of parallel jobs, learning rates and shrinking, and the disk space that it leads to."""

from itertools import pairwise
from typing import Any, NamedTuple

from affectmap.recipes.voxceleb.examples import archive_count
from affectmap.recipes.voxceleb.features import FRAMES_A_SECOND

VOICED_SHARE = 0.9
# The peak of the stages' own process: what benchmarks/voxceleb_memory.py measures, and a third more for the copies.
BYTES_AT_START, BYTES_AN_UTTERANCE = 0.3e9, 3000


class Iteration(NamedTuple):
    archives: list[int]  # one for each job
    rate: float
    shrink: float


def iterations(archives: int, settings: dict[str, Any]) -> list[Iteration]:
    first, last = settings["jobs_initial"], settings["jobs_final"]
    to_process = settings["epochs"] * archives
    count = max(int(2 * to_process / (first + last)), 1)
    plan, done = [], 0
    for index in range(count):
        jobs = min(int(0.5 + first + (last - first) * index / count), archives)
        progress = 1 if index + 1 == count else min(done / to_process, 1)
        rate = jobs * settings["initial_rate"] * (settings["final_rate"] / settings["initial_rate"]) ** progress
        shrink = 1 - settings["proportional_shrink"] * rate
        plan.append(Iteration([(done + job) % archives for job in range(jobs)], rate, shrink))
        done += jobs
    return plan


def mean_chunk(examples: dict[str, Any]) -> float:
    return (examples["min_chunk"] + examples["max_chunk"]) / 2


def frames_in_archive(speakers: int, examples: dict[str, Any]) -> float:
    return min(examples["frames_per_iter"], examples["num_repeats"] * speakers * mean_chunk(examples))


def _selected_frames(seconds: float, utterances: int, settings: dict[str, Any]) -> float:
    return seconds * FRAMES_A_SECOND * VOICED_SHARE * (1 + min(settings["augmentation"]["subset"] / utterances, 4))


def expected_iterations(seconds: float, utterances: int, settings: dict[str, Any]) -> list[Iteration]:
    """The schedule as far as it can be told before any speech has been opened."""
    archives = archive_count(_selected_frames(seconds, utterances, settings), settings["examples"])
    return iterations(archives, settings["training"])


def submit_memory_bytes(utterances: int) -> float:
    """The machine that starts the jobs holds the tables of all utterances, and no audio."""
    return BYTES_AT_START + BYTES_AN_UTTERANCE * utterances


def disk_bytes(seconds: float, utterances: int, speakers: int, features: int, settings: dict[str, Any]) -> float:
    """Compressed features take about a byte a value, and every model of every iteration is kept."""
    examples, network = settings["examples"], settings["network"]
    clean, selected = seconds * FRAMES_A_SECOND, _selected_frames(seconds, utterances, settings)
    archives, in_archive = archive_count(selected, examples), frames_in_archive(speakers, examples)
    shapes = zip(network["offsets"], pairwise([features, *network["widths"]]), strict=True)
    size = network["embedding_size"]
    weights = sum(len(offsets) * below * width for offsets, (below, width) in shapes)
    weights += size * (2 * network["widths"][-1] + size + speakers)
    models = sum(len(each.archives) + 1 for each in iterations(archives, settings["training"]))
    return (clean + selected + archives * in_archive) * (features + 2) + 4 * (
        clean + weights * models + size * utterances
    )
