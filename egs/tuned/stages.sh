# shellcheck shell=bash
stage 0 "data directories and 16 kHz audio"            local/tuned.py data
stage 1 "the teacher's states, at each speed"          local/tuned.py teacher
stage 2 "the projection, and the whisper extractor"    local/tuned.py projection
stage 3 "features of clean and damaged copies"         local/tuned.py views
stage 4 "the student, and the tuned extractor"         local/tuned.py student
