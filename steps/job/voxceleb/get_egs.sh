#!/usr/bin/env bash
# One archive of examples. Reads JOB/ranges and JOB/feats.scp; writes JOB/egs.ark.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

nnet3-xvector-get-egs --compress=true --num-pdfs="$speakers" "$job/ranges" "scp:$job/feats.scp" ark:- |
  nnet3-shuffle-egs --srand="$seed" ark:- "ark:$job/egs.ark"
