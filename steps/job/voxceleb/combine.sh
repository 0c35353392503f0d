#!/usr/bin/env bash
# The best mean of the last models, with fresh batch-norm statistics. Writes JOB/final.raw.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

nnet3-merge-egs --minibatch-size=1:64 "ark:$egs" ark:- |
  nnet3-combine --use-gpu="$use_gpu" "${models[@]}" ark:- "$job/final.raw"
