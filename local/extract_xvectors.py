#!/usr/bin/env python3
"""Stage 3: embed every clip that lacks a vector, and write xvectors/<corpus>/xvector.scp."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.extraction import extract_xvectors

run_stage(extract_xvectors)
