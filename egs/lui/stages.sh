# shellcheck shell=bash
stage 0 "data directories and 16 kHz audio"             local/lui.py data
stage 1 "LFPC measures, under each open choice"         local/lui.py features
stage 2 "embeddings, for comparison"                    local/lui.py embeddings
stage 3 "axes, classifiers and a verdict on each claim" local/lui.py classify
stage 4 "figures, RESULTS.md and report.html"           local/lui.py report
