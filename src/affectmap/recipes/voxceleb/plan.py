"""The steps from listed sources to trial scores. Each looks up the ones before it."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from affectmap.errors import AffectmapError
from affectmap.extraction.pipeline import xvector_step
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.extractors.xvector.saving import save_xvector_folder
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.frontend import FrontEnd
from affectmap.recipes.voxceleb import features, network
from affectmap.recipes.voxceleb.augmentation import Augmenter
from affectmap.recipes.voxceleb.backend import score_trials
from affectmap.recipes.voxceleb.device import Workload
from affectmap.recipes.voxceleb.examples import Archives, make_archives
from affectmap.recipes.voxceleb.features import Analysed, Selected
from affectmap.recipes.voxceleb.sources import Sources
from affectmap.recipes.voxceleb.training import train_network
from affectmap.recipes.voxceleb.trials import Trial


def check_settings(settings: dict[str, Any]) -> None:
    examples, layers, training = settings["examples"], settings["network"], settings["training"]
    most_jobs = max(training["jobs_initial"], training["jobs_final"])
    rules = {
        "network.offsets and network.widths must be equally long": len(layers["offsets"]) == len(layers["widths"]),
        "examples.min_chunk must cover the network's context": examples["min_chunk"] >= network.shortest_chunk(layers),
        "examples.min_chunk must not exceed max_chunk": examples["min_chunk"] <= examples["max_chunk"],
        "examples.max_chunk must not exceed filter.min_frames": examples["max_chunk"]
        <= settings["filter"]["min_frames"],
        "training.proportional_shrink × initial_rate × jobs must be below 0.5": (
            training["proportional_shrink"] * training["initial_rate"] * most_jobs < 0.5
        ),
    }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise AffectmapError(f"{broken[0]}. Change the file given as --config.")


@dataclass
class Plan:
    jobs: Jobs
    sources: Sources
    settings: dict[str, Any]
    seed: int
    folder: Path  # of the extractor
    running: Container[str]  # the steps that may run; the others must have been done

    @cached_property
    def front_end(self) -> FrontEnd:
        return FrontEnd.find()

    @cached_property
    def analysis(self) -> tuple[dict[str, Analysed], list[tuple[str, str]]]:
        speech = [*self.sources.train, *self.sources.test]
        return features.analyse(self.jobs, speech, self.front_end, run="features" in self.running)

    @cached_property
    def clean(self) -> list[Analysed]:
        return [self.analysis[0][each.id] for each in self.sources.train if each.id in self.analysis[0]]

    def _is_long(self, utterance: Analysed) -> bool:
        return utterance.voiced_frames > self.settings["filter"]["min_frames"]

    def copies(self) -> list[Selected]:
        settings, run = self.settings["augmentation"], "copies" in self.running
        augmenter = Augmenter(self.sources.sounds, settings, self.seed)
        if run:
            augmenter.link_sounds(self.jobs.work)
        # A copy has its original's VAD, so those that the length filter would drop are never made.
        inputs = [pair for pair in features.copies(self.clean, augmenter, settings["subset"]) if self._is_long(pair[0])]
        return features.select_frames(self.jobs, "copies", inputs, self.front_end, run=run)

    def selected(self) -> list[Selected]:
        inputs = [(each, each.item()) for each in self.clean if self._is_long(each)]
        copies = self.copies()
        clean = features.select_frames(self.jobs, "select", inputs, self.front_end, run="select" in self.running)
        return features.of_speakers_with_enough([*clean, *copies], self.settings["filter"])

    def archives(self) -> Archives:
        run = "get_egs" in self.running
        return make_archives(self.jobs, self.selected(), self.settings["examples"], self.seed, run=run)

    @cached_property
    def curves(self) -> list[dict[str, float]]:
        """Training also leaves the extractor's folder."""
        archives, layers, run = self.archives(), self.settings["network"], "train" in self.running
        workload = Workload(self.front_end.feature_count, archives.speakers, self.settings)
        final, curves = train_network(self.jobs, archives, workload, self.seed, run=run)
        extractor = XvectorExtractor(self.folder, "voxceleb-trained", training_corpora=list(self.sources.roots))
        node, shortest = network.embedding_node(layers), network.shortest_chunk(layers)
        save_xvector_folder(extractor, self.front_end, self.jobs.work / final, node, shortest)
        return curves

    @cached_property
    def vectors(self) -> dict[str, str]:
        _ = self.curves
        items = [each.item() for each in self.analysis[0].values()]
        locations = self.jobs.map(xvector_step(open_extractor(self.folder)), items, run="xvector" in self.running)
        return dict(zip(self.analysis[0], locations, strict=True))

    @cached_property
    def trials(self) -> list[Trial]:
        return [trial for trial in self.sources.trials if trial.first in self.vectors and trial.second in self.vectors]

    def backend(self) -> Path:
        speaker_of = {each.speech.id: each.speech.speaker for each in self.clean}
        size = min(self.settings["backend"]["lda_size"], self.settings["network"]["embedding_size"])
        return score_trials(self.jobs, self.vectors, speaker_of, self.trials, size, run="score_trials" in self.running)
