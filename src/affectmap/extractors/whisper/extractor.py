"""Whisper's encoder, with a fixed projection, as an extractor."""

from affectmap.extractors.extras import require_torch
from affectmap.extractors.protocol import Embed, Extractor


class WhisperExtractor(Extractor):
    kind = "whisper"
    required_files = ("projection.npz",)

    def prepare(self, engine: str) -> None:
        from affectmap.extractors.whisper.weights import fetch_weights

        require_torch(install=True)
        fetch_weights(self.settings)

    def _load(self, precision: str) -> Embed:
        from affectmap.extractors.whisper.encoder import load

        return load(self, precision)
