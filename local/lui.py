#!/usr/bin/env python3
"""One stage of the lui recipe: local/lui.py STAGE EXP."""

from affectmap.recipes.lui import stages
from affectmap.recipes.scripts import run_stages

run_stages(stages.data, stages.features, stages.classify, stages.report)
