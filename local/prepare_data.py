#!/usr/bin/env python3
"""Stage 0: read the corpora, condition their audio, and write data/<corpus>."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.extraction import prepare_data

run_stage(prepare_data)
