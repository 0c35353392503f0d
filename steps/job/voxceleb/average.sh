#!/usr/bin/env bash
# The mean of an iteration's models, and its fit. Writes JOB/model.raw, JOB/training.log and JOB/held_out.log.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

nnet3-average "${models[@]}" "$job/model.raw"

diagnose() {
  nnet3-merge-egs --minibatch-size=1:64 "ark:$1" ark:- | nnet3-compute-prob "$job/model.raw" ark:- 2>&1 | tee "$2"
}
diagnose "$training_egs" "$job/training.log"
diagnose "$held_out_egs" "$job/held_out.log"
