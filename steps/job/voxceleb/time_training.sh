#!/usr/bin/env bash
# Which device a training job gets, and how fast it is on random features. Reads JOB/{nnet.config,feats.ark,ranges}.
# Writes JOB/host, and JOB/times with a line 'MINIBATCHES SECONDS' for each trial; or JOB/no_gpu with Kaldi's reason.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"
export LC_ALL=C

echo "$HOSTNAME" >"$job/host"
if [[ $use_gpu != no ]] && ! reason=$(cuda-gpu-available 2>&1); then
  echo "$reason" >"$job/no_gpu"
  exit
fi

nnet3-init "$job/nnet.config" "$job/model.raw"
nnet3-xvector-get-egs --num-pdfs="$speakers" "$job/ranges" "ark:$job/feats.ark" "ark:$job/minibatch.ark"

train_on() {
  for ((copy = 0; copy < $1; copy++)); do cat "$job/minibatch.ark"; done |
    nnet3-merge-egs --minibatch-size="$minibatch" ark:- ark:- |
    nnet3-train --use-gpu="$use_gpu" --momentum=0.5 "$job/model.raw" ark,bg:- /dev/null
}

# The first trial shows the cost of starting. Longer ones follow until they have taken long enough to tell.
for count in "${counts[@]}"; do
  TIMEFORMAT="$count %R" SECONDS=0
  { time train_on "$count" &>"$job/train.log"; } 2>>"$job/times" || { cat "$job/train.log"; exit 1; }
  ((count == 1 || SECONDS < 15)) || break
done
rm "$job/model.raw" "$job/minibatch.ark"
