"""One experiment: its checked options and its folders. A stage script gets nothing else."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.errors import AffectmapError, reported
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.protocol import Extractor
from affectmap.files import read_json
from affectmap.jobs.launcher import stop_with_parent
from affectmap.jobs.runner import STORE, Jobs, NotComputed

RECORD = "experiment.json"


@dataclass
class Experiment:
    recipe: str
    name: str
    work: str
    settings: dict[str, Any]
    options: dict[str, str]  # as given, or as kept from the run that did the earlier stages
    nj: int
    launcher: list[str]
    seed: int
    engine: str = "kaldi"
    extractor_folder: str = ""
    extractor_name: str = ""
    regressor: str = ""
    corpora: dict[str, str] = field(default_factory=dict)  # each one's folder
    sets: dict[str, list[str]] = field(default_factory=dict)
    main: str = ""
    left_out: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return Path(self.work, "exp", self.name)

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def store(self) -> Path:
        return Path(self.work) / STORE

    @property
    def is_synthetic(self) -> bool:
        return any(name in SYNTHETIC for name in self.corpora)

    @cached_property
    def jobs(self) -> Jobs:
        return Jobs(Path(self.work), self.launcher, self.nj, self.folder / "log")

    @cached_property
    def extractor(self) -> Extractor:
        extractor = open_extractor(Path(self.extractor_folder))
        extractor.name = self.extractor_name
        return extractor

    def missing(self, what: str, stage: int) -> AffectmapError:
        return AffectmapError(
            f"{what} missing or out of date in {self.folder}. Run stage {stage} first: --stage {stage}."
        )

    @contextmanager
    def needing(self, stage_of_step: dict[str, int]) -> Iterator[None]:
        """Name the stage to run when a step's stored results turn out to be missing."""
        try:
            yield
        except NotComputed as error:
            name = error.name
            raise self.missing(f"the results of '{name}' are", stage_of_step[name]) from None


def run_stage(*stages: Callable[[Experiment], None]) -> None:
    """The command line of a script in local/. With several stages, its first argument picks one by name."""
    by_name = {stage.__name__: stage for stage in stages}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("step", choices=by_name, nargs="?" if len(stages) == 1 else None, default=stages[0].__name__)
    parser.add_argument("experiment", type=Path, help="the experiment's folder, such as exp/demo")
    arguments = parser.parse_args()
    with reported():
        stop_with_parent()
        by_name[arguments.step](Experiment(**read_json(arguments.experiment / RECORD)))
