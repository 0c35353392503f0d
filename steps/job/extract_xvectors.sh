#!/usr/bin/env bash
# X-vectors for one job. Reads JOB/feats.scp and JOB/vad.scp; writes JOB/out.scp.
# JOB/extract.config picks the embedding's layer, and cuts the pooling window to the job's longest clip.
set -euo pipefail
conf=$1 job=$2

# The mean is taken over all frames, silence included. An empty cmn.conf switches it off.
normalise=(copy-feats)
[[ ! -s $conf/cmn.conf ]] || normalise=(apply-cmvn-sliding --config="$conf/cmn.conf")

"${normalise[@]}" "scp:$job/feats.scp" ark:- |
  select-voiced-frames ark:- "scp:$job/vad.scp" ark:- |
  nnet3-xvector-compute --use-gpu=no --config="$conf/chunks.conf" \
    "nnet3-copy --nnet-config=$job/extract.config --edits=remove-orphans $conf/final.raw - |" \
    ark:- "ark,scp,f:$job/xvector.ark,$job/out.scp"
