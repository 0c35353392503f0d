#!/usr/bin/env python3
"""Stage 1: run steps/make_mfcc.sh on every clip that lacks features."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.extraction import make_mfcc

run_stage(make_mfcc)
