#!/usr/bin/env python3
"""Lock DESCRIPTOR for the run.sh with this PID, and record the experiment on standard input."""

import json
import sys

from affectmap.errors import reported
from affectmap.recipes.begin import record, take_lock
from affectmap.recipes.experiment import Experiment

with reported():
    experiment = Experiment(**json.load(sys.stdin))
    take_lock(experiment, descriptor=int(sys.argv[1]), pid=int(sys.argv[2]))
    record(experiment)
