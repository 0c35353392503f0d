"""Which layer each trial uses, where an extractor gives several and none was named."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from affectmap.evaluation.layers import probe_layers
from affectmap.evaluation.scores import CLASSES
from affectmap.extractors.protocol import Extractor
from affectmap.recipes.mapping.fits import run_fits
from affectmap.recipes.mapping.trials import Design, Trial
from affectmap.scale import DIMENSIONS


class LayerChoice:
    """Trials go by their number. For an extractor with one output, every trial gets that."""

    def __init__(self, design: Design, trials: Sequence[Trial]) -> None:
        self._design, experiment = design, design.experiment
        self.names, self.chosen = list(experiment.extractor.layer_names), [0] * len(trials)
        if self.names:
            blind = [Trial(trial.fit._replace(test=trial.fit.test[:0]), "probe", 0) for trial in trials]
            settings = {"layers": len(self.names), "are_classes": design.predicts_classes}
            data = design.extra.table, design.embeddings, design.targets
            self._scores = np.array(run_fits(experiment.jobs, "layers", probe_layers, *data, blind, settings), float)
            self.chosen = np.nansum(self._scores, axis=2).argmax(axis=1).tolist()

    def embeddings(self, trial: int) -> np.ndarray:
        return np.split(self._design.embeddings, len(self.names) or 1, axis=1)[self.chosen[trial]]

    def extractor(self, trial: int) -> Extractor:
        whole = self._design.experiment.extractor
        return whole.only_layer(self.names[self.chosen[trial]]) if self.names else whole

    def column(self, trial: int) -> dict[str, str]:
        return {"layer": self.names[self.chosen[trial]]} if self.names else {}

    def table(self, whole: int, folds: Sequence[int]) -> pd.DataFrame:
        """The probe's score for each layer on the whole main set, and how many of the speaker folds chose it."""
        measure, dimensions = ("uar", [CLASSES]) if self._design.predicts_classes else ("ccc", DIMENSIONS)
        rows = [
            (name, dimension, score, sum(self.chosen[fold] == layer for fold in folds))
            for layer, name in enumerate(self.names)
            for dimension, score in zip(dimensions, self._scores[whole, layer], strict=True)
        ]
        return pd.DataFrame(rows, columns=["layer", "dimension", measure, "chosen"]).dropna()
