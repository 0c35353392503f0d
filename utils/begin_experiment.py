#!/usr/bin/env python3
"""Lock DESCRIPTOR for the run.sh with this PID, record the experiment on standard input, and print its first stage."""

import json
import sys

from affectmap.errors import reported, say
from affectmap.recipes.begin import record, take_lock
from affectmap.recipes.experiment import Experiment

with reported():
    experiment = Experiment(**json.load(sys.stdin))
    take_lock(experiment.folder, descriptor=int(sys.argv[1]), pid=int(sys.argv[2]))
    stage = int(experiment.options["stage"])
    if record(experiment) and stage:
        say("An earlier release did the stages before this one, so they are run again")
        stage = 0
    print(stage)
