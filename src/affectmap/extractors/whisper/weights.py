"""The published weights of Whisper's encoder. Only the parts in use are fetched, as byte ranges of one file."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.errors import AffectmapError, say
from affectmap.files import locked, read_json
from affectmap.places import cache_folder

CHECKSUMS = Path(__file__).with_name("checksums.json")
PREFIX = "model.encoder."
TYPES = {"F32": "<f4", "F16": "<f2"}
SIZE_BYTES = 8  # a safetensors file holds the size of its index, the index, and then the tensors


class Weights:
    """The convolutions and the first `depth` layers of the model that an extractor's settings name."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._model, self._revision = settings["model"], settings["revision"]
        self.name = f"{self._model}@{self._revision}"
        if min(settings["layers"], default=0) < 1:
            raise AffectmapError(f"{self._model} has no layer {min(settings['layers'], default=0)}. Count from 1.")
        self.depth = max(settings["layers"])
        self.folder = cache_folder() / "whisper" / self.name.replace("/", "--")
        self._parts: dict[str, tuple[str, ...]] = {"stem": (f"{PREFIX}conv", f"{PREFIX}embed_positions")}
        self._parts |= {f"layer{index + 1}": (f"{PREFIX}layers.{index}.",) for index in range(self.depth)}

    @property
    def are_fetched(self) -> bool:
        return all((self.folder / name).is_file() for name in ("config.json", "index.json", *self._parts))

    def fetch(self) -> None:
        """The network is asked only for what is missing."""
        if self.are_fetched:
            return
        with locked(self.folder / ".fetching", f"downloading {self._model}"):
            self._fetch("config.json", "config.json")
            if self.depth > self.config["encoder_layers"]:
                raise AffectmapError(
                    f"{self._model} has no layer {self.depth}. Choose from 1 to {self.config['encoder_layers']}."
                )
            size = int.from_bytes(self._fetch("size", span=range(SIZE_BYTES)).read_bytes(), "little")
            self._fetch("index.json", span=range(SIZE_BYTES, start := SIZE_BYTES + size))
            missing = {part: self._span(part) for part in self._parts if not (self.folder / part).is_file()}
            if missing:
                megabytes = sum(map(len, missing.values())) / 1e6
                say(f"Downloading {megabytes:.0f} MB of {self._model}, in {len(missing)} parts (once)")
            for part, span in missing.items():
                self._fetch(part, span=range(start + span.start, start + span.stop))

    def _fetch(self, part: str, file: str = "model.safetensors", span: range | None = None) -> Path:
        if not (path := self.folder / part).is_file():
            from affectmap.corpora.transfer import retrieve

            hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
            url = f"{hub}/{self._model}/resolve/{self._revision}/{file}"
            checksum = read_json(CHECKSUMS).get(self.name, {}).get(part)
            try:
                if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
                    raise AffectmapError("HF_HUB_OFFLINE is set")
                retrieve(url, checksum and f"sha256:{checksum}", path, span)
            except AffectmapError as cause:
                raise AffectmapError(
                    f"could not download {url} ({cause}). Run 'affectmap fetch --recipe demo --extractor whisper' "
                    f"where there is a network, and copy its cache's whisper folder to {self.folder.parent}."
                ) from None
        return path

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @cached_property
    def _index(self) -> dict[str, Any]:
        return read_json(self.folder / "index.json")

    def _span(self, part: str) -> range:
        offsets = [entry["data_offsets"] for name, entry in self._index.items() if name.startswith(self._parts[part])]
        return range(min(offsets)[0], max(offsets)[1])

    def __getitem__(self, name: str) -> np.ndarray:
        """A tensor in float32, by its name within the encoder, such as 'layers.0.fc1.weight'."""
        entry = self._index[PREFIX + name]
        part = next(part for part, prefixes in self._parts.items() if (PREFIX + name).startswith(prefixes))
        path, span = self.folder / part, self._span(part)
        if path.stat().st_size != len(span):
            raise AffectmapError(f"{path} is damaged. Delete it, and it will be downloaded again.")
        offset = entry["data_offsets"][0] - span.start
        stored = np.fromfile(path, TYPES[entry["dtype"]], np.prod(entry["shape"]), offset=offset)
        return stored.reshape(entry["shape"]).astype(np.float32, copy=False)


def has_weights(settings: dict[str, Any]) -> bool:
    return Weights(settings).are_fetched
