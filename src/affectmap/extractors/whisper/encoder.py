"""Early layers of Whisper's encoder on ONNX Runtime, and their pooling over speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from affectmap.audio.condition import FULL_SCALE, SPEECH_RMS
from affectmap.audio.source import SAMPLE_RATE
from affectmap.audio.speech import active_blocks, near
from affectmap.audio.spool import Samples
from affectmap.extractors.whisper.calibration import calibration_file, read_calibration
from affectmap.extractors.whisper.network import INPUT, EncoderGraph, QuantisedEncoderGraph
from affectmap.extractors.whisper.spectrogram import HOP, floor_of_noise, log_mel, mel_filters
from affectmap.extractors.whisper.weights import Weights
from affectmap.files import atomic_file, digest_of_files, locked
from affectmap.graph import open_session
from affectmap.places import PACKAGE

FRAME_SAMPLES = 2 * HOP
MOST_FRAMES = 30 * SAMPLE_RATE // FRAME_SAMPLES  # the encoder has positions for no more
MARGIN_FRAMES = 4  # kept on each side of speech, for weak consonants
GRAPH_SOURCES = ("graph.py", "extractors/quantise.py", "extractors/whisper/network.py")


def cached_graph(settings: dict[str, Any], precision: str) -> Path:
    """Fetch the weights and build the graph, unless the cache holds them."""
    weights, layers = Weights(settings), sorted(settings["layers"])
    weights.fetch()
    calibration = calibration_file(weights)
    version = digest_of_files(filter(Path.is_file, [calibration, *(PACKAGE / name for name in GRAPH_SOURCES)]))
    path = weights.folder / "graphs" / f"{'-'.join(map(str, layers))}.{precision}.{version}.onnx"
    if not path.is_file():
        with locked(weights.folder / ".building", "preparing Whisper"):
            if not path.is_file():
                is_fast = precision == "fast"
                graph = (
                    QuantisedEncoderGraph(weights, read_calibration(calibration)) if is_fast else EncoderGraph(weights)
                )
                with atomic_file(path) as draft:
                    draft.write_bytes(graph.serialised(graph.encoder(layers)))
    return path


class Encoder:
    """Safe to call from several threads. `samples` are conditioned ones."""

    def __init__(self, settings: dict[str, Any], precision: str) -> None:
        self._session = open_session(cached_graph(settings, precision), quantised=precision == "fast")
        self._filters = mel_filters(Weights(settings).config["num_mel_bins"])
        # Whisper hears faint noise far better than raters do. Under a steady floor, quiet and noisy rooms look alike.
        floor = settings.get("floor", {"snr_db": np.inf, "slope": 0})
        self._floor = floor_of_noise(SPEECH_RMS * 10 ** (-floor["snr_db"] / 20), floor["slope"], self._filters)

    def log_mels(self, samples: Samples) -> Iterator[np.ndarray]:
        """The encoder's input, in equal parts of at most 30 s."""
        count = len(samples) // FRAME_SAMPLES
        for part in np.array_split(np.arange(count) * FRAME_SAMPLES, -(-count // MOST_FRAMES)):
            audio = samples[part[0] : part[-1] + FRAME_SAMPLES] / np.float32(FULL_SCALE)
            yield log_mel(audio, self._filters, self._floor)

    def _states(self, samples: Samples) -> Iterator[np.ndarray]:
        return (self._session.run(None, {INPUT: part})[0][0] for part in self.log_mels(samples))

    def frames(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """The chosen layers side by side, 50 frames a second, and which frames are speech."""
        return np.concatenate(list(self._states(samples))), _speech_frames(samples)

    def pooled(self, samples: Samples) -> np.ndarray:
        """`pooled(*self.frames(samples))`, holding no more than 30 s of frames at once."""
        active, start, moments = _speech_frames(samples), 0, []
        for states in self._states(samples):
            if (speech := active[start : start + len(states)]).any():
                moments.append((speech.sum(), pooled(states, speech)))
            start += len(states)
        counts, parts = zip(*moments, strict=True)
        means, deviations = np.hsplit(np.array(parts), 2)
        mean = np.average(means, axis=0, weights=counts)
        variance = np.average(deviations**2 + (means - mean) ** 2, axis=0, weights=counts)
        return np.concatenate([mean, np.sqrt(variance)], dtype=np.float32)


def _speech_frames(samples: Samples) -> np.ndarray:
    return near(active_blocks(samples), MARGIN_FRAMES)


def pooled(frames: np.ndarray, active: np.ndarray) -> np.ndarray:
    speech = frames[active]
    return np.concatenate([speech.mean(axis=0), speech.std(axis=0)])
