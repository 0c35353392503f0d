#!/usr/bin/env python3
"""Stage 2: run steps/compute_vad.sh on every clip that lacks a VAD decision."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.extraction import compute_vad

run_stage(compute_vad)
