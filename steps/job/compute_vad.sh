#!/usr/bin/env bash
# Energy VAD on the raw MFCCs of one job. Reads JOB/feats.scp; writes JOB/out.scp.
set -euo pipefail
conf=$1 job=$2

# It ends with status 1 if no clip has a voiced frame, although it has written them all. The runner checks the keys.
compute-vad --config="$conf/vad.conf" "scp:$job/feats.scp" "ark,scp,f:$job/vad.ark,$job/out.scp" || (($? == 1))
