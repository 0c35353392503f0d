"""Silero VAD, the detector's teacher and its peer. Only its ONNX files are used, so it needs no torch."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from affectmap.audio.detector import HOP
from affectmap.errors import AffectmapError
from affectmap.graph import open_session

FRAME, CONTEXT = 512, 64


def model_file(name: str) -> Path:
    package = find_spec("silero_vad")
    if not package or not package.origin or not (path := Path(package.origin).parent / "data" / name).is_file():
        raise AffectmapError("this needs Silero VAD. Install it with: pip install --no-deps silero-vad==6.3")
    return path


def framed(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples.astype(np.float32), (CONTEXT, -len(samples) % FRAME))
    return np.lib.stride_tricks.sliding_window_view(padded, CONTEXT + FRAME)[::FRAME].copy()


class Silero:
    def __init__(self) -> None:
        self._session = open_session(model_file("silero_vad_16k_sequence.onnx"))

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Its probabilities, on the frames of our own detector."""
        state = np.zeros((1, 1, 128), np.float32)
        (probabilities,) = self._session.run(["speech_probs"], {"input": framed(samples), "h": state, "c": state})
        return probabilities.ravel()[(np.arange(len(samples) // HOP) * HOP + HOP // 2) // FRAME]
