"""Lui's measures as an extractor."""

from affectmap.extractors.protocol import Embed, Extractor


class LfpcExtractor(Extractor):
    kind = "lfpc"
    mixes_units = True

    def _load(self, precision: str) -> Embed:
        from affectmap.extractors.lfpc.measures import Lfpc

        return Lfpc(**self.settings)
