#!/usr/bin/env bash
# The network's input for one job: sliding CMN, then the voiced frames. Writes JOB/out.scp.
# Clean speech comes in JOB/feats.scp. Copies come as wav-reverberate pipes in JOB/wav.scp, with the clean VAD.
set -euo pipefail
conf=$1 job=$2

features=(copy-feats "scp:$job/feats.scp")
[[ ! -f $job/wav.scp ]] || features=(compute-mfcc-feats --config="$conf/mfcc.conf" "scp:$job/wav.scp")
normalise=(copy-feats)
[[ ! -s $conf/cmn.conf ]] || normalise=(apply-cmvn-sliding --config="$conf/cmn.conf")

"${features[@]}" ark:- |
  "${normalise[@]}" ark:- ark:- |
  select-voiced-frames ark:- "scp:$job/vad.scp" ark:- |
  copy-feats --compress=true ark:- "ark,scp,f:$job/feats.ark,$job/out.scp"
