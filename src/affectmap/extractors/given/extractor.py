"""Vectors of unknown making, in an extractor's place."""

from affectmap.errors import AffectmapError
from affectmap.extractors.protocol import Embed, Extractor


class GivenVectors(Extractor):
    kind = "given"
    takes_audio = False

    def _load(self, precision: str) -> Embed:
        raise AffectmapError(f"'{self.name}' are vectors, not an extractor, so they cannot embed audio.")
