#!/usr/bin/env python3
"""One stage of the voxceleb recipe: local/voxceleb.py STAGE EXP."""

from affectmap.recipes.scripts import run_stages
from affectmap.recipes.voxceleb.stages import stages

run_stages(*stages.all)
