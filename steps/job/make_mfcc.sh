#!/usr/bin/env bash
# MFCCs for one job. Reads JOB/wav.scp; writes JOB/out.scp.
set -euo pipefail
conf=$1 job=$2

compute-mfcc-feats --config="$conf/mfcc.conf" "scp:$job/wav.scp" "ark,scp,f:$job/feats.ark,$job/out.scp"
