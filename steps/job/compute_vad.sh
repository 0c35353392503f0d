#!/usr/bin/env bash
# Energy VAD on the raw MFCCs of one job. Reads JOB/feats.scp; writes JOB/out.scp.
set -euo pipefail
conf=$1 job=$2

compute-vad --config="$conf/vad.conf" "scp:$job/feats.scp" "ark,scp,f:$job/vad.ark,$job/out.scp"
