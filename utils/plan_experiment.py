#!/usr/bin/env python3
"""Check run.sh's options, given as NAME=VALUE, fetch the tools that they need, and print run.sh's variables."""

import json
import shlex
import sys

from affectmap.errors import reported
from affectmap.recipes.fetching import fetch_tools
from affectmap.recipes.options import check_options

with reported():
    experiment, recipe = check_options(dict(argument.split("=", 1) for argument in sys.argv[1:]))
    extractor = experiment.extractor if experiment.extractor_name else None
    fetch_tools(experiment.kind, experiment.settings, extractor, experiment.engine)
    experiment.owned.private.mkdir(parents=True, exist_ok=True)
    variables = {
        "exp": experiment.folder,
        "work": experiment.work,
        "extractor": experiment.extractor_folder,
        "embeddings": experiment.options.get("embeddings", ""),
        "engine": experiment.engine,
        "nj": experiment.nj,
        "own_stages": recipe.stages or "",
        "record": json.dumps(experiment.record),
    }
    print(*(f"{name}={shlex.quote(str(value))}" for name, value in variables.items()), sep="\n")
