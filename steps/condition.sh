#!/usr/bin/env bash
# Any audio → 16 kHz WAV as an extractor expects it, and that extractor's conf files.
set -euo pipefail
root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

help_message="Usage: steps/condition.sh [options] EXTRACTOR DATA OUT
 e.g.: steps/condition.sh tuned data/mine data/mine_tuned

Reads DATA/wav.scp, and its segments if it has any. Writes the data directory OUT, with the other tables of DATA,
and OUT/conf/ for steps/make_mfcc.sh and steps/compute_vad.sh. OUT/skipped/ gets what cannot be used, with the reasons.
"
. "$root/utils/begin_step.sh"
(($# == 3)) || usage

run_step condition -- "$@"
