#!/usr/bin/env python3
"""One stage of the lui recipe."""

from affectmap.recipes import lui_stages as lui
from affectmap.recipes.experiment import run_stage

run_stage(lui.data, lui.features, lui.embeddings, lui.classify, lui.report)
