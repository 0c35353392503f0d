# shellcheck shell=bash disable=SC2154
stage 0 "data directories and 16 kHz audio"            cached local/tuned.py data "$exp"
stage 1 "the teacher's states, at each speed"          cached local/tuned.py teacher "$exp"
stage 2 "the projection, and the whisper extractor"    cached local/tuned.py projection "$exp"
stage 3 "features of clean and damaged copies"         cached local/tuned.py views "$exp"
stage 4 "the student, and the tuned extractor"         cached local/tuned.py student "$exp"
