#!/usr/bin/env python3
"""One stage of the lui recipe."""

from affectmap.recipes.experiment import run_stage
from affectmap.recipes.lui import stages as lui

run_stage(lui.data, lui.features, lui.embeddings, lui.classify, lui.report)
