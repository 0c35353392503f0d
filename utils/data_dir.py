#!/usr/bin/env python3
"""Tools for Kaldi data directories: validate, fix, split, subset and combine. The same as 'affectmap data'."""

from affectmap.cli.data import data
from affectmap.errors import reported

with reported():
    data()
