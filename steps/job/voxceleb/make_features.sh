#!/usr/bin/env bash
# Compressed MFCCs and energy VAD for one job. Reads JOB/wav.scp; writes JOB/out.scp and JOB/vad.scp.
set -euo pipefail
conf=$1 job=$2

# Status 1 only says that no utterance was usable. The caller lists each one that is missing.
allow_none() { "$@" || (($? == 1)); }

allow_none compute-mfcc-feats --config="$conf/mfcc.conf" "scp,p:$job/wav.scp" ark:- |
  allow_none copy-feats --compress=true ark:- "ark,scp,f:$job/feats.ark,$job/out.scp"
allow_none compute-vad --config="$conf/vad.conf" "scp:$job/out.scp" "ark,scp:$job/vad.ark,$job/vad.scp"
