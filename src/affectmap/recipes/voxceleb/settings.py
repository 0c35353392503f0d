"""The settings of the voxceleb recipe, which egs/voxceleb/recipe.toml explains, and what it checks before any work."""

from typing import Any

from typing_extensions import TypedDict

from affectmap.errors import AffectmapError
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.kind import BelowOne, Count, Kind, NotNegative, Number, Positive, Seeded, Some, Whole


class Augmentation(TypedDict):
    subset: Whole
    noise_snr_db: Some[Number]
    noise_gap_seconds: Positive
    music_snr_db: Some[Number]
    babble_snr_db: Some[Number]
    babble_talkers: Some[Count]


class Filter(TypedDict):
    min_frames: Count
    min_utterances: Count


class Examples(TypedDict):
    min_chunk: Count
    max_chunk: Count
    num_repeats: Count
    frames_per_iter: Count
    diagnostic_utterances: Count


class Network(TypedDict):
    offsets: Some[Some[int]]
    widths: Some[Count]
    embedding_size: Count


class Training(TypedDict):
    epochs: Positive
    jobs_initial: Count
    jobs_final: Count
    initial_rate: Positive
    final_rate: Positive
    minibatch: Count
    shuffle_buffer: Count
    momentum: BelowOne
    max_param_change: Positive
    proportional_shrink: NotNegative
    models_to_combine: Count


class Backend(TypedDict):
    lda_size: Count


class VoxcelebSettings(TypedDict):
    experiment: Seeded
    augmentation: Augmentation
    filter: Filter
    examples: Examples
    network: Network
    training: Training
    backend: Backend


def check_settings(settings: dict[str, Any]) -> None:
    from affectmap.recipes.voxceleb.network import shortest_chunk

    examples, layers, training = settings["examples"], settings["network"], settings["training"]
    most_jobs = max(training["jobs_initial"], training["jobs_final"])
    rules = {
        "network.offsets and network.widths must be equally long": len(layers["offsets"]) == len(layers["widths"]),
        "examples.min_chunk must cover the network's context": examples["min_chunk"] >= shortest_chunk(layers),
        "examples.min_chunk must not exceed max_chunk": examples["min_chunk"] <= examples["max_chunk"],
        "examples.max_chunk must not exceed filter.min_frames": examples["max_chunk"]
        <= settings["filter"]["min_frames"],
        "training.proportional_shrink × initial_rate × jobs must be below 0.5": (
            training["proportional_shrink"] * training["initial_rate"] * most_jobs < 0.5
        ),
    }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise AffectmapError(f"{broken[0]}. Change the file given as --config.")


def choose(experiment: Experiment) -> None:
    from affectmap.recipes.voxceleb.sources import find_sources

    check_settings(experiment.settings)
    experiment.corpora, experiment.left_out = find_sources(experiment.options.get("corpora"))


VOXCELEB = Kind(VoxcelebSettings, choose)
