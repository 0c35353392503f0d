"""What every kind of extractor offers. An extractor is a folder, and opening one loads no network."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from affectmap.errors import unknown
from affectmap.extractors import stored
from affectmap.kaldi.frontend import FrontEnd
from affectmap.places import BUNDLED_MODELS

if TYPE_CHECKING:
    import numpy as np

PRECISIONS = ("fp32", "fast")
ENGINES = ("kaldi", "native")
Embed = Callable[["np.ndarray"], "np.ndarray"]  # conditioned samples to a vector; safe to call from several threads


@dataclass
class Extractor(ABC):
    """The defaults describe a stock Kaldi folder, which has no extractor.json."""

    folder: Path
    name: str
    normalise: bool = False
    training_corpora: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    kind: ClassVar[str]
    required_files: ClassVar[tuple[str, ...]] = ()
    optional_files: ClassVar[tuple[str, ...]] = ()
    engines: ClassVar[tuple[str, ...]] = ("native",)
    mixes_units: ClassVar[bool] = False  # its values are separate measures, so each needs a scale of its own
    reads_in_slices: ClassVar[bool] = False  # Embed needs only len() and slices, so its samples may stay on disk
    memory_gb: ClassVar[int] = 2  # of one job
    takes_audio: ClassVar[bool] = True  # if not, it gives scores but no model

    @abstractmethod
    def _load(self, precision: str) -> Embed:
        """Heavy imports belong in here."""

    @property
    def default_precision(self) -> str:
        """What rounding does to a score depends on the regressors, and only the bundled ones have been measured."""
        return "fast" if self.folder.is_relative_to(BUNDLED_MODELS) else "fp32"

    def load(self, precision: str | None = None) -> Embed:
        precision = precision or self.default_precision
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        return self._load(precision)

    def prepare(self, engine: str) -> None:  # noqa: B027 (most kinds need nothing)
        """Check and fetch all that `engine` needs, before any job starts: jobs may have no network."""

    @property
    def front_end(self) -> FrontEnd | None:
        """The options of Kaldi's feature binaries, for a kind that takes their features."""
        return None

    @property
    def layer_names(self) -> list[str]:
        """If its vector is several of equal width side by side, of which training is to choose one: their names."""
        return []

    def only_layer(self, name: str) -> "Extractor":
        """The extractor of just one of `layer_names`."""
        raise unknown("layer", name, self.layer_names)

    @property
    def code(self) -> tuple[str, ...]:
        """The packages whose code its vectors depend on."""
        return (type(self).__module__.rpartition(".")[0],)

    @property
    def files(self) -> list[Path]:
        paths = (self.folder / name for name in (*self.required_files, *self.optional_files))
        return [path for path in paths if path.is_file()]

    @property
    def description(self) -> stored.Description:
        return stored.Description(self.name, self.kind, self.normalise, self.training_corpora, self.settings)

    @cached_property
    def checksum(self) -> str:
        """Covers everything in the folder that a vector depends on."""
        return stored.checksum(self.description, self.front_end, self.files)

    def describe(self, folder: Path) -> None:
        stored.write_description(folder, self.description)

    def copy_to(self, folder: Path) -> None:
        """Make a copy that depends on nothing outside itself."""
        self.describe(folder)
        for path in self.files:
            shutil.copyfile(path, folder / path.name)
        if self.front_end:
            self.front_end.save(folder / "conf")
