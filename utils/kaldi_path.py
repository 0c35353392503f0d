#!/usr/bin/env python3
"""Print the folders of Kaldi's binaries for PATH, or nothing if there are none yet."""

from contextlib import suppress

from affectmap.errors import AffectmapError
from affectmap.kaldi.binaries import installed_kaldi

with suppress(AffectmapError):  # whatever needs Kaldi says what is wrong
    print(installed_kaldi() or "")
