#!/usr/bin/env python3
"""A launcher for your own scripts: utils/launch.py local|slurm|sge [options] [JOB=1:N] LOG COMMAND..."""

import sys

from affectmap.errors import AffectmapError, reported
from affectmap.jobs.array import USAGE
from affectmap.jobs.launcher import launch, resolve_launcher, stop_with_parent

with reported():
    if len(sys.argv) < 4:
        raise AffectmapError(f"usage: launch.py local|slurm|sge {USAGE}")
    stop_with_parent()
    launch(resolve_launcher(sys.argv[1]), sys.argv[2:])
