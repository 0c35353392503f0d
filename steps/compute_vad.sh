#!/usr/bin/env bash
# feats.scp → vad.scp. Each job runs compute-vad: see steps/job/compute_vad.sh.
set -euo pipefail
root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

vad_config=''
help_message="Usage: steps/compute_vad.sh [options] DATA...
 e.g.: steps/compute_vad.sh data/mine

Reads DATA/feats.scp. Writes DATA/vad.scp: 1 for each frame with enough energy, else 0.

  --vad-config F    options of compute-vad (default: DATA/conf/vad.conf, else conf/vad.conf)"
. "$root/utils/begin_step.sh"
(($# >= 1)) || usage

run_step vad --job "$root/steps/job/compute_vad.sh" --config "$vad_config" -- "$@"
