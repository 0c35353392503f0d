"""What every section of a mapping experiment's write-up reads, and the document that it adds to."""

from functools import cached_property

import pandas as pd

from affectmap.evaluation.centroids import placements
from affectmap.evaluation.tables import read_csv
from affectmap.recipes.experiment import Experiment
from affectmap.report.document import Document


class WriteUp:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.main = experiment, experiment.main
        stamps = {
            "Synthetic speech: not a result.": experiment.is_synthetic,
            "Embeddings are normalised for each speaker.": experiment.settings["experiment"]["normalise_speakers"],
        }
        stamp = " ".join(text for text, applies in stamps.items() if applies)
        self.document = Document(f"Speech in emotional space: {experiment.name}", stamp=stamp)
        self.all_predictions, self.scores = self.table("predictions"), self.table("scores")
        self.predictions = self.all_predictions[self.all_predictions["train"] == self.main]

    def has(self, name: str) -> bool:
        return (self.experiment.results / f"{name}.csv").exists()

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.experiment.results / f"{name}.csv")

    def is_own(self, cells: pd.DataFrame) -> pd.Series:
        """Trained and tested on the main set."""
        return (cells["train"] == self.main) & (cells["test"] == self.main)

    def leading(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The main set's own rows under the strictest protocol, which the tables list first."""
        own = cells[self.is_own(cells)]
        return own[own["protocol"].isin(own["protocol"][:1])]

    @cached_property
    def placed(self) -> dict[str, pd.DataFrame]:
        return {corpus: rows for _, corpus, rows in placements(self.predictions)}
