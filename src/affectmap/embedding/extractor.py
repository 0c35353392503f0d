"""An extractor is a folder. This module opens one without loading its network."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from affectmap.embedding.frontend import FrontEnd
from affectmap.errors import AffectmapError, unknown
from affectmap.files import digest, digest_of_files, read_json, write_json
from affectmap.places import BUNDLED_MODELS

if TYPE_CHECKING:
    import numpy as np

FORMAT_VERSION = 1
DESCRIPTION = "extractor.json"
PRECISIONS = ("fp32", "fast")
ENGINES = ("kaldi", "native")
NAMES = ("tuned", "whisper", "voxceleb", "lfpc")

# To add a kind: a module with `load(extractor, precision) -> Embed`, and the files that define one.
KINDS = {
    "xvector": ("final.raw", "extract.config", "min_chunk_size", "max_chunk_size"),
    "whisper": ("projection.npz",),
    "lfpc": (),
}
Embed = Callable[["np.ndarray"], "np.ndarray"]  # conditioned samples to a vector; safe to call from several threads


@dataclass
class Extractor:
    """The defaults describe a stock Kaldi folder, which has no extractor.json."""

    folder: Path
    name: str
    kind: str = "xvector"
    normalise: bool = False
    training_corpora: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path) -> Self:
        described: Any = read_json(folder / DESCRIPTION) if (folder / DESCRIPTION).is_file() else {"name": folder.name}
        try:
            if described.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
                raise AffectmapError(f"{folder} was made by a newer affectmap. Upgrade to use it.")
            extractor = cls(folder, **described)
        except (TypeError, AttributeError):
            raise AffectmapError(f"{folder / DESCRIPTION} is not an extractor's description. Restore it.") from None
        if extractor.kind not in KINDS:
            raise unknown(f"kind in {folder / DESCRIPTION}:", str(extractor.kind), KINDS)
        for needed in KINDS[extractor.kind][:1]:
            if not (folder / needed).is_file():
                raise AffectmapError(f"{folder} has no {needed}. Give the folder that holds it.")
        return extractor

    @cached_property
    def front_end(self) -> FrontEnd:
        folders = [self.folder / "conf", self.folder]
        if self.folder.parent.name == "exp":  # Kaldi's layout: conf/ beside exp/
            folders.append(self.folder.parent.parent / "conf")
        return FrontEnd.find(*folders)

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in KINDS[self.kind] if (self.folder / name).is_file()]

    @cached_property
    def checksum(self) -> str:
        """Covers everything that a vector depends on."""
        front_end = asdict(self.front_end) if self.kind == "xvector" else None
        return digest(self.kind, self.normalise, self.settings, front_end, digest_of_files(self.files))

    def describe(self, folder: Path) -> None:
        described = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_json(folder / DESCRIPTION, {"format_version": FORMAT_VERSION, **described})

    def copy_to(self, folder: Path) -> None:
        """Make a copy that depends on nothing outside itself."""
        self.describe(folder)
        for path in self.files:
            shutil.copyfile(path, folder / path.name)
        if self.kind == "xvector":
            self.front_end.save(folder / "conf")

    def load(self, precision: str = "fp32") -> Embed:
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        return import_module(f"affectmap.embedding.{self.kind}").load(self, precision)


def find_extractor(name: str | Path) -> Extractor:
    """Open an extractor by name or folder. A model's folder, or an unpacked Kaldi archive, will do too."""
    if name == "voxceleb":
        from affectmap.embedding.public_model import fetch_public_model

        return Extractor(fetch_public_model(), "voxceleb")
    folder = BUNDLED_MODELS / name if name in NAMES else Path(name).absolute()
    if not folder.is_dir():
        raise AffectmapError(f"the extractor '{name}' is neither a folder nor one of: {', '.join(NAMES)}.")
    if not (folder / "final.raw").exists():
        inside = [*folder.glob("extractor"), *(path.parent for path in folder.glob("exp/*/final.raw"))]
        folder = inside[0] if len(inside) == 1 else folder
    return Extractor.open(folder)
