#!/usr/bin/env bash
# wav.scp → feats.scp. Each job runs compute-mfcc-feats: see steps/job/make_mfcc.sh.
set -euo pipefail
root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

mfcc_config=''
help_message="Usage: steps/make_mfcc.sh [options] DATA...
 e.g.: steps/make_mfcc.sh --nj 4 data/mine

Reads DATA/wav.scp, and its segments if it has any. Writes DATA/feats.scp, with no dither and no compression.

  --mfcc-config F   options of compute-mfcc-feats (default: DATA/conf/mfcc.conf, else conf/mfcc.conf)"
. "$root/utils/begin_step.sh"
(($# >= 1)) || usage

run_step mfcc --job "$root/steps/job/make_mfcc.sh" --config "$mfcc_config" -- "$@"
