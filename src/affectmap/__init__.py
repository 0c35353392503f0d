"""Place speech in emotional space (activation, valence, dominance) from its sound alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from affectmap.errors import AffectmapError

if TYPE_CHECKING:
    from affectmap.prediction.model import Model, load
    from affectmap.prediction.stream import Stream
    from affectmap.prediction.transformer import Embedder

__version__ = "0.1.0"
__all__ = ["AffectmapError", "Embedder", "Model", "Stream", "load"]

_HOMES = {"load": "model", "Model": "model", "Stream": "stream", "Embedder": "transformer"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help and finished stages do not wait for NumPy.
    if name in _HOMES:
        return getattr(import_module(f"affectmap.prediction.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'affectmap' has no attribute {name!r}")
