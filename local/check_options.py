#!/usr/bin/env python3
"""Check run.sh's options, given as NAME=VALUE, and print the experiment that they describe."""

import json
import sys

from affectmap.errors import reported
from affectmap.recipes.options import check_options

with reported():
    experiment = check_options(dict(argument.split("=", 1) for argument in sys.argv[1:]))
    record = json.dumps(vars(experiment))
    experiment.folder.mkdir(parents=True, exist_ok=True)
    print(record)
