#!/usr/bin/env python3
"""One stage of the tuned recipe."""

from affectmap.recipes import tuned_stages as tuned
from affectmap.recipes.experiment import run_stage

run_stage(tuned.data, tuned.teacher, tuned.projection, tuned.views, tuned.student)
