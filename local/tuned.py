#!/usr/bin/env python3
"""One stage of the tuned recipe."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.tuned import stages as tuned

run_stage(tuned.data, tuned.teacher, tuned.projection, tuned.views, tuned.student)
