#!/usr/bin/env bash
# LDA and PLDA from JOB/train.scp, and the scores of JOB/trials from JOB/test.scp. Writes JOB/scores.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

centred() { ivector-subtract-global-mean "$job/mean.vec" "scp:$job/$1.scp" ark:-; }
projected() { centred "$1" | transform-vec "$job/transform.mat" ark:- ark:- | ivector-normalize-length ark:- ark:-; }

ivector-mean "scp:$job/train.scp" "$job/mean.vec"
centred train |
  ivector-compute-lda --total-covariance-factor=0.0 --dim="$lda_size" ark:- "ark:$job/utt2spk" "$job/transform.mat"
projected train | ivector-compute-plda "ark:$job/spk2utt" ark:- "$job/plda"
projected test >"$job/test.ark"
ivector-plda-scoring --normalize-length=true "$job/plda" "ark:$job/test.ark" "ark:$job/test.ark" \
  "$job/trials" "$job/scores"
