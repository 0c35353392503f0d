"""Early layers of Whisper's encoder on ONNX Runtime, and their pooling over speech."""

from pathlib import Path
from typing import Any

import numpy as np

from affectmap import graph
from affectmap.audio.condition import FULL_SCALE
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.speech import active_blocks
from affectmap.extractors.whisper import network
from affectmap.extractors.whisper.spectrogram import HOP, log_mel, mel_filters
from affectmap.extractors.whisper.weights import Weights
from affectmap.files import atomic_file, digest_of_files, locked

LONGEST_SAMPLES = 30 * SAMPLE_RATE  # the encoder has positions for no more
MARGIN_FRAMES = 4  # kept on each side of speech, for weak consonants


def cached_graph(settings: dict[str, Any], precision: str) -> Path:
    weights, layers = Weights(settings), sorted(settings["layers"])
    weights.fetch()
    version = digest_of_files([Path(graph.__file__), Path(network.__file__)])
    path = weights.folder / f"layers-{'-'.join(map(str, layers))}.{precision}.{version}.onnx"
    if not path.is_file():
        with locked(weights.folder / ".building", "preparing Whisper"):
            if not path.is_file():
                built = (network.QuantisedEncoderGraph if precision == "fast" else network.EncoderGraph)(weights)
                with atomic_file(path) as draft:
                    draft.write_bytes(built.serialised(built.encoder(layers)))
    return path


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, settings: dict[str, Any], precision: str) -> None:
        self._session = graph.open_session(cached_graph(settings, precision), quantised=precision == "fast")
        self._filters = mel_filters(Weights(settings).config["num_mel_bins"])

    def _encode(self, audio: np.ndarray) -> np.ndarray:
        return self._session.run(None, {network.INPUT: log_mel(audio, self._filters)})[0][0]

    def frames(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen layers side by side, 50 frames a second, and which frames are speech."""
        audio = samples.astype(np.float32) / FULL_SCALE
        active = np.convolve(active_blocks(audio), np.ones(2 * MARGIN_FRAMES + 1), "same") > 0
        audio = audio[: len(active) * 2 * HOP]
        parts = np.array_split(audio.reshape(len(active), -1), -(-len(audio) // LONGEST_SAMPLES))
        return np.concatenate([self._encode(part.ravel()) for part in parts]), active


def pooled(frames: np.ndarray, active: np.ndarray) -> np.ndarray:
    speech = frames[active]
    return np.concatenate([speech.mean(axis=0), speech.std(axis=0)])
