"""An x-vector folder: its checks, its settings for Kaldi, and the native engine."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from affectmap.audio.source import UnusableAudio
from affectmap.errors import AffectmapError
from affectmap.extractors.protocol import Embed
from affectmap.extractors.xvector.layers import Layers, NotNative, fold_layers
from affectmap.files import read_text
from affectmap.kaldi.frontend import NO_VOICED_FRAMES, FrontEnd, conf_text
from affectmap.kaldi.nnet3 import PARSE_ERRORS, MalformedNetwork, Nnet3, not_a_network, parse_nodes


class Network:
    """Opening one checks that the folder's parts fit together."""

    def __init__(self, folder: Path, front_end: FrontEnd) -> None:
        self._path = folder / "final.raw"
        self._config = read_text(folder / "extract.config") if (folder / "extract.config").is_file() else ""
        self.shortest_chunk = self._chunk_size("min_chunk_size", 25)
        self.longest_chunk = self._chunk_size("max_chunk_size", 10_000)
        try:
            self._nnet = Nnet3.parse(self._path.read_bytes())
            self._nnet.nodes |= parse_nodes(self._config)
            self._feature_count = int(self._nnet.nodes["input"].fields["dim"])
            output = self._nnet.nodes["output"].fields["input"]
            if "(" not in output and output not in self._nnet.nodes:
                raise MalformedNetwork(f"it has no node '{output}', which extract.config names")
            self._pooling = self._pooling_settings()
        except PARSE_ERRORS as error:
            raise not_a_network(self._path, error) from None
        if "softmax" in output:
            raise AffectmapError(
                f"{folder} has no extract.config, so its output is speaker posteriors. "
                "Add one that names the embedding, such as: output-node name=output input=tdnn6.affine"
            )
        if self._feature_count != front_end.feature_count:
            raise AffectmapError(
                f"{self._path} takes {self._feature_count} features a frame, but the front end gives "
                f"{front_end.feature_count} cepstra. Put the model's own mfcc.conf in {folder / 'conf'}."
            )

    def _chunk_size(self, name: str, default: int) -> int:
        path = self._path.with_name(name)
        text = read_text(path).strip() if path.is_file() else str(default)
        if text == "-1":  # Kaldi's way to say no limit
            return 2**30
        if not text.isdecimal() or not 0 < int(text) <= 2**30:
            raise AffectmapError(f"{path} must hold a number of frames, such as {default}.")
        return int(text)

    def _pooling_settings(self) -> dict[str, dict[str, int | float | str]]:
        return {
            name: {
                "input-dim": component.integer("InputDim"),
                "input-period": max(component.integer("InputPeriod"), 1),
                "left-context": component.integer("LeftContext"),
                "right-context": component.integer("RightContext"),
                "num-log-count-features": component.integer("NumLogCountFeatures"),
                "output-stddevs": str(component.flag("OutputStddevs")).lower(),
                "variance-floor": component.number("VarianceFloor"),
            }
            for name, component in self._nnet.components.items()
            if component.type == "StatisticsPoolingComponent"
        }

    def chunk_conf(self) -> str:
        return conf_text({"min-chunk-size": str(self.shortest_chunk), "chunk-size": str(self.longest_chunk)})

    def extract_config(self, longest_clip: int) -> str:
        """The folder's extract.config, with the pooling window cut to fit `longest_clip` frames.

        Kaldi's compile time follows the window, not the clip. A window that covers the clip changes no bit.
        """
        needed = max(min(longest_clip, self.longest_chunk), self.shortest_chunk)
        lines = [self._config.strip()]
        for name, settings in self._pooling.items():
            period = int(settings["input-period"])
            window = min(-(-needed // period) * period, int(settings["right-context"]))
            fields = " ".join(f"{field}={value}" for field, value in (settings | {"right-context": window}).items())
            lines.append(f"component name={name} type=StatisticsPoolingComponent {fields}")
        return "\n".join(lines) + "\n"

    def layers(self) -> Layers:
        try:
            return fold_layers(self._nnet, self._feature_count)
        except NotNative as obstacle:
            raise AffectmapError(
                f"{self._path}: the native engine cannot run {obstacle}. Use --engine kaldi."
            ) from None
        except PARSE_ERRORS as error:
            raise not_a_network(self._path, error) from None


def _chunks(parts: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same rows, `size` at a time."""
    held: list[np.ndarray] = []
    for part in parts:
        held.append(part)
        while sum(map(len, held)) >= size:
            chunk, rest = np.split(np.concatenate(held), [size])
            yield chunk
            held = [rest]
    if len(last := np.concatenate(held)):
        yield last


def load(folder: Path, front_end: FrontEnd, precision: str) -> Embed:
    from affectmap.extractors.xvector.features import Features
    from affectmap.extractors.xvector.runtime import Runtime

    network = Network(folder, front_end)
    features, runtime = Features(front_end), Runtime(network.layers(), precision)
    if network.shortest_chunk < runtime.fewest_frames:
        raise AffectmapError(f"{folder / 'min_chunk_size'} must be at least {runtime.fewest_frames}.")

    def embed_chunk(chunk: np.ndarray) -> np.ndarray:
        if (lacking := network.shortest_chunk - len(chunk)) > 0:
            chunk = np.pad(chunk, ((lacking // 2, lacking - lacking // 2), (0, 0)), mode="edge")
        return runtime(chunk)

    def embed(samples: np.ndarray) -> np.ndarray:
        chunks = [(len(each), embed_chunk(each)) for each in _chunks(features.in_parts(samples), network.longest_chunk)]
        if not (total := sum(length for length, _ in chunks)):
            raise UnusableAudio(NO_VOICED_FRAMES, "no_speech")
        return np.asarray(sum(vector * np.float32(length / total) for length, vector in chunks))

    return embed
