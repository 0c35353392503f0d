"""hf:NAME[@LAYERS]: the mean over time of an encoder's hidden states. Its folder names the weights, and holds none."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from affectmap.errors import AffectmapError, unknown
from affectmap.extractors.extras import require_torch
from affectmap.extractors.huggingface.files import checksum_of, fetch_model
from affectmap.extractors.protocol import Embed, Extractor
from affectmap.files import digest, read_json
from affectmap.places import cache_folder

PREFIX = "hf:"
PURPOSE = "an hf: extractor"
DEPTH_KEYS = {
    "wav2vec2": "num_hidden_layers",
    "hubert": "num_hidden_layers",
    "wavlm": "num_hidden_layers",
    "whisper": "encoder_layers",
}


def _layers(text: str, depth: int, name: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() and int(word) <= depth for word in words) or len(set(map(int, words))) < len(words):
        raise AffectmapError(
            f"in '{name}', list layers from 0 (the encoder's input) to {depth}, once each: @4 or @4,6."
        )
    return list(map(int, words))


class HuggingFaceExtractor(Extractor):
    """Its settings are `model`, `revision` (a commit, or a folder's checksum), `layers` and `choose_layer`."""

    kind = "hf"
    memory_gb = 4

    @classmethod
    def named(cls, name: str) -> Self:
        require_torch(PURPOSE, install=True)
        model, has_layers, listed = name.removeprefix(PREFIX).rpartition("@")
        if not has_layers or Path(name.removeprefix(PREFIX)).is_dir():
            model, has_layers = name.removeprefix(PREFIX), ""
        if model and Path(model).is_dir():
            folder, model = Path(model), str(Path(model).absolute())
            revision = checksum_of(folder)
        else:
            revision = (folder := fetch_model(model)).name
        config = read_json(folder / "config.json")
        if (family := str(config.get("model_type"))) not in DEPTH_KEYS:
            raise unknown(f"kind of speech encoder in {model}:", family, DEPTH_KEYS)
        depth = config[DEPTH_KEYS[family]]
        layers = _layers(listed, depth, name) if has_layers else list(range(depth + 1))
        settings = {"model": model, "revision": revision, "layers": layers, "choose_layer": not has_layers}
        extractor = cls(cache_folder() / "extractors" / "hf" / digest(name, settings), name, settings=settings)
        extractor.describe(extractor.folder)
        return extractor

    @property
    def layer_names(self) -> list[str]:
        return [str(layer) for layer in self.settings["layers"]] if self.settings["choose_layer"] else []

    def only_layer(self, name: str) -> Self:
        settings = self.settings | {"layers": [int(name)], "choose_layer": False}
        return replace(self, name=f"{self.name}@{name}", settings=settings)

    def _weights(self) -> Path:
        model, revision = self.settings["model"], self.settings["revision"]
        if not Path(model).is_absolute():
            return fetch_model(model, revision)
        if not Path(model).is_dir() or checksum_of(Path(model)) != revision:
            raise AffectmapError(f"'{self.name}' was made with the encoder in {model}, which is gone or has changed.")
        return Path(model)

    def prepare(self, engine: str) -> None:
        require_torch(PURPOSE, install=True)
        self._weights()

    def _load(self, precision: str) -> Embed:
        require_torch(PURPOSE)
        from affectmap.extractors.huggingface.encoder import Encoder

        return Encoder(self._weights(), self.settings["layers"], precision)
