#!/usr/bin/env python3
"""One stage of the voxceleb recipe."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.voxceleb.stages import STAGES

run_stage(*STAGES)
