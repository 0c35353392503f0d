"""The 88 functionals of eGeMAPS, from openSMILE itself. It is an optional extra: its licence bars commercial use."""

import shlex
import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from typing import TYPE_CHECKING

from affectmap.audio.source import SAMPLE_RATE, UnusableAudio
from affectmap.errors import AffectmapError, say
from affectmap.extractors.protocol import Embed, Extractor
from affectmap.places import IS_CHECKOUT, RECIPE_TREE

if TYPE_CHECKING:
    import numpy as np

INSTALL = [sys.executable, "-m", "pip", "install", "opensmile>=2.6,<3"]
TERMS = "about 200 MB with its libraries; its licence bars commercial use"


def _require_opensmile(*, install: bool) -> None:
    """With `install`, a checkout puts it into its own .venv. No other environment is ever changed."""
    if not find_spec("opensmile") and install and IS_CHECKOUT and sys.prefix == str(RECIPE_TREE / ".venv"):
        say(f"Installing openSMILE, once: {TERMS}")
        subprocess.run([*INSTALL, "--quiet"], stdout=sys.stderr, check=False)
        invalidate_caches()
    if not find_spec("opensmile"):
        raise AffectmapError(f"egemaps needs openSMILE ({TERMS}). Install it with: {shlex.join(INSTALL)}")


class EgemapsExtractor(Extractor):
    kind = "egemaps"
    mixes_units = True

    def prepare(self, engine: str) -> None:
        _require_opensmile(install=True)

    def _load(self, precision: str) -> Embed:
        _require_opensmile(install=False)
        import numpy as np
        import opensmile

        from affectmap.audio.condition import FULL_SCALE

        smile = opensmile.Smile(opensmile.FeatureSet[self.settings["feature_set"]], opensmile.FeatureLevel.Functionals)

        def embed(samples: "np.ndarray") -> "np.ndarray":
            vector = np.asarray(smile(samples / np.float32(FULL_SCALE), SAMPLE_RATE), np.float32).ravel()
            if not np.isfinite(vector).all():
                raise UnusableAudio("openSMILE gives no finite features for it", "too_short")
            return vector

        return embed
