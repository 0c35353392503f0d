#!/usr/bin/env bash
# MFCCs for one job. Reads JOB/wav.scp and perhaps JOB/segments; writes JOB/out.scp.
set -euo pipefail
conf=$1 job=$2

audio=scp:$job/wav.scp
[[ ! -f $job/segments ]] || audio="ark:extract-segments --min-segment-length=0 $audio $job/segments ark:- |"

compute-mfcc-feats --config="$conf/mfcc.conf" "$audio" "ark,scp,f:$job/feats.ark,$job/out.scp"
