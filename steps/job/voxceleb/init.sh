#!/usr/bin/env bash
# The untrained network. Reads JOB/nnet.config; writes JOB/model.raw.
# shellcheck disable=SC2154,SC1091
set -euo pipefail
job=$2
. "$job/task.sh"

nnet3-init --srand="$seed" "$job/nnet.config" "$job/model.raw"
