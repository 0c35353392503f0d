"""Whisper's encoder, with a fixed projection, as an extractor."""

from affectmap.extractors.protocol import PRECISIONS, Embed, Extractor


class WhisperExtractor(Extractor):
    kind = "whisper"
    required_files = ("projection.npz",)
    reads_in_slices = True

    def prepare(self, engine: str) -> None:
        from affectmap.extractors.whisper.encoder import cached_graph

        for precision in PRECISIONS:
            cached_graph(self.settings, precision)

    def _load(self, precision: str) -> Embed:
        from affectmap.extractors.whisper.encoder import Encoder
        from affectmap.extractors.whisper.projection import Projection

        encoder, projection = Encoder(self.settings, precision), Projection.load(self.folder / "projection.npz")
        return lambda samples: projection(encoder.pooled(samples))
