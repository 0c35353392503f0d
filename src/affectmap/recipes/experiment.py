"""One experiment: its checked options, its settings and its folders. It is kept in experiment.json."""

import re
import sys
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from affectmap.corpora.catalogue import SYNTHETIC
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.given.extractor import GivenVectors
from affectmap.extractors.protocol import Extractor
from affectmap.files import read_json, write_json
from affectmap.jobs.runner import STORE, Jobs
from affectmap.outputs import Owned
from affectmap.places import usable_cores

RECORD = "experiment.json"
BY_SPEAKER = ", normalised for each speaker"
FOR_ONE_RUN = ("stage", "stop_stage", "work", "name", "nj", "cmd")
MOST_JOBS = 10_000


def whole_number(name: str, text: str | int, lowest: int, highest: int) -> int:
    if not re.fullmatch(r"\d{1,12}", str(text)) or not lowest <= int(text) <= highest:
        raise AffectmapError(f"--{name} takes a whole number from {lowest} to {highest}, not '{text}'.")
    return int(text)


def job_count(nj: str | None) -> int:
    return whole_number("nj", nj or usable_cores(), 1, MOST_JOBS)


@dataclass
class Experiment:
    recipe: str
    name: str
    work: str
    settings: dict[str, Any]  # in the shape that its kind's settings.py declares
    options: dict[str, str]  # as given, or as kept from the run that did the earlier stages
    nj: int
    launcher: list[str]
    seed: int
    kind: str = "mapping"
    location: str = ""  # its folder, if that is not WORK/exp/NAME
    engine: str = "kaldi"
    extractor_folder: str = ""
    extractor_name: str = ""
    regressor: str = ""
    corpora: dict[str, str] = field(default_factory=dict)  # each one's folder
    data: dict[str, str] = field(default_factory=dict)  # each one's data directory, once it has been prepared
    vectors: dict[str, str] = field(default_factory=dict)  # each one's xvector.scp, once a stage has been given it
    anchors: dict[str, str] = field(default_factory=dict)  # the folder of each corpus that gives weak targets
    extra: dict[str, str] = field(
        default_factory=dict
    )  # the names in `data` of rows that only train, and their corpora
    sets: dict[str, list[str]] = field(default_factory=dict)
    main: str = ""
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / RECORD).is_file():
            raise AffectmapError(f"{folder} has no {RECORD}. Give the folder that run.sh or local/train_svr.py made.")
        try:
            return cls(**read_json(folder / RECORD) | {"location": str(folder.absolute())})
        except TypeError:
            raise AffectmapError(
                f"{folder / RECORD} is not the record of an experiment. Move it, or use another --name."
            ) from None

    @property
    def record(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "location"}

    @property
    def lasting_options(self) -> dict[str, str]:
        return {name: value for name, value in self.options.items() if name not in FOR_ONE_RUN}

    def save(self) -> None:
        with self.owned.publishing("record") as draft:
            write_json(draft / RECORD, self.record)

    @property
    def folder(self) -> Path:
        return Path(self.location) if self.location else Path(self.work, "exp", self.name)

    @property
    def owned(self) -> Owned:
        """Everything in the folder is written through this: `with experiment.owned.publishing(NAME) as out`."""
        return Owned(self.folder)

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def store(self) -> Path:
        return Path(self.work) / STORE

    @property
    def scored(self) -> dict[str, Path]:
        """The data directory of each corpus, without those of extra training rows."""
        return {name: Path(folder) for name, folder in self.data.items() if name not in self.extra}

    @property
    def normalises_speakers(self) -> bool:
        """It needs each test speaker's other speech, so it gives no model, and the extractor's name says so."""
        return bool(self.settings["experiment"].get("normalise_speakers"))

    @property
    def is_synthetic(self) -> bool:
        return any(name in SYNTHETIC for name in self.corpora)

    @cached_property
    def jobs(self) -> Jobs:
        return Jobs(Path(self.work), self.launcher, self.nj, self.folder / "log", Path(sys.argv[0]).stem)

    @cached_property
    def extractor(self) -> Extractor:
        if not self.extractor_folder:
            return GivenVectors(self.folder, self.extractor_name)
        extractor = open_extractor(Path(self.extractor_folder))
        extractor.name = self.extractor_name.removesuffix(BY_SPEAKER)
        return extractor

    def use_extractor(self, extractor: Extractor, engine: str) -> None:
        self.extractor_folder = str(extractor.folder) if extractor.takes_audio else ""
        self.extractor, self.extractor_name, self.engine = extractor, extractor.name, engine
        if self.normalises_speakers and not extractor.name.endswith(BY_SPEAKER):
            self.extractor_name += BY_SPEAKER
