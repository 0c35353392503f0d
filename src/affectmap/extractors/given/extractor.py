"""Vectors of unknown making, in an extractor's place."""

from pathlib import Path
from typing import Self

from affectmap.errors import AffectmapError
from affectmap.extractors.protocol import Embed, Extractor

SUFFIXES = (".scp", ".ark", ".npz", ".csv", ".tsv")


class GivenVectors(Extractor):
    kind = "given"
    takes_audio = False

    @classmethod
    def in_file(cls, path: Path) -> Self:
        if not path.is_file() or path.suffix.lower() not in SUFFIXES:
            raise AffectmapError(f"{path} is no file of vectors. Give one that ends in {', '.join(SUFFIXES)}.")
        return cls(path.parent, path.name)

    def _load(self, precision: str) -> Embed:
        raise AffectmapError(f"'{self.name}' are vectors, not an extractor, so they cannot embed audio.")
