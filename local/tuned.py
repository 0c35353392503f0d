#!/usr/bin/env python3
"""One stage of the tuned recipe: local/tuned.py STAGE EXP."""

from affectmap.recipes.scripts import run_stages
from affectmap.recipes.tuned import stages

run_stages(stages.data, stages.teacher, stages.projection, stages.views, stages.student)
