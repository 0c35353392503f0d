#!/usr/bin/env bash
# One pass over one archive. Writes JOB/model.raw and JOB/train.log.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

nnet3-shuffle-egs --buffer-size="$shuffle_buffer" --srand="$seed" "ark:$egs" ark:- |
  nnet3-merge-egs --minibatch-size="$minibatch" ark:- ark:- |
  nnet3-train --use-gpu="$use_gpu" --srand="$seed" --momentum="$momentum" \
    --max-param-change="$max_param_change" --l2-regularize-factor="$l2_factor" \
    "nnet3-copy --learning-rate=$rate --scale=$shrink $model - |" ark,bg:- "$job/model.raw" 2>&1 |
  tee "$job/train.log"
