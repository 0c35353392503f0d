"""The settings of the voxceleb recipe, which egs/voxceleb/recipe.toml explains, and what it checks before any work."""

from typing_extensions import TypedDict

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


def choose(experiment: Experiment) -> None:
    from affectmap.recipes.voxceleb.plan import check_settings
    from affectmap.recipes.voxceleb.sources import find_sources

    check_settings(experiment.settings)
    experiment.corpora, experiment.left_out = find_sources(experiment.options.get("corpora"))


VOXCELEB = Kind(VoxcelebSettings, choose)
