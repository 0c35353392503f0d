#!/usr/bin/env python3
"""One stage of the voxceleb recipe: local/voxceleb.py STAGE EXP."""

from affectmap.recipes.scripts import run_stages
from affectmap.recipes.voxceleb import stages

run_stages(
    stages.data,
    stages.features,
    stages.augment,
    stages.select,
    stages.examples,
    stages.train,
    stages.extract,
    stages.backend,
    stages.report,
)
