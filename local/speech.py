#!/usr/bin/env python3
"""One stage of the speech recipe: local/speech.py STAGE EXP."""

from affectmap.recipes.scripts import run_stages
from affectmap.recipes.speech import stages

run_stages(stages.material, stages.detector)
