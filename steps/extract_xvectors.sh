#!/usr/bin/env bash
# feats.scp, vad.scp → xvector.scp. Each job runs nnet3-xvector-compute: see steps/job/extract_xvectors.sh.
set -euo pipefail
root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

engine=''
help_message="Usage: steps/extract_xvectors.sh [options] EXTRACTOR DATA OUT [DATA OUT]...
 e.g.: steps/extract_xvectors.sh tuned data/mine_tuned exp/mine/xvectors

Reads DATA/feats.scp and DATA/vad.scp, which must fit the extractor. Writes OUT/xvector.scp, and OUT/utt2reason for
utterances that get no vector. EXTRACTOR is a name or a folder, as in run.sh.

  --engine NAME     kaldi (default for x-vector networks), or native, which reads DATA/wav.scp and needs no features"
. "$root/utils/begin_step.sh"
(($# >= 3 && $# % 2)) || usage

run_step xvectors --job "$root/steps/job/extract_xvectors.sh" --engine "$engine" -- "$@"
