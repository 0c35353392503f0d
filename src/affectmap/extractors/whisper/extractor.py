"""Whisper's encoder, with a fixed projection, as an extractor."""

from affectmap.extractors.protocol import PRECISIONS, Embed, Extractor
from affectmap.places import BUNDLED_MODELS


class WhisperExtractor(Extractor):
    kind = "whisper"
    required_files = ("projection.npz",)

    @property
    def default_precision(self) -> str:
        """What rounding does to a score depends on the regressors, and only the bundled ones have been measured."""
        return "fast" if self.folder.is_relative_to(BUNDLED_MODELS) else "fp32"

    def prepare(self, engine: str) -> None:
        from affectmap.extractors.whisper.encoder import cached_graph

        for precision in PRECISIONS:
            cached_graph(self.settings, precision)

    def _load(self, precision: str) -> Embed:
        from affectmap.extractors.whisper.encoder import Encoder
        from affectmap.extractors.whisper.projection import Projection

        encoder, projection = Encoder(self.settings, precision), Projection.load(self.folder / "projection.npz")
        return lambda samples: projection(encoder.pooled(samples))
