#!/usr/bin/env bash
# Four extractors on EmoTale, with the same folds and regressor, in one table.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)

work=. corpora='' nj='' cmd=''
help_message="Usage: egs/baselines/run.sh [options]

  --work DIR        gets exp/baselines.{csv,md,tex,pdf} (default: the current folder)
  --corpora DIR     holds emotale (default: download it)
  --nj N            jobs at once
  --cmd LAUNCHER    as in run.sh"
. "$root/utils/parse_options.sh"
(($# == 0)) || usage_error "unexpected argument '$1'."

experiments=()
for extractor in tuned whisper egemaps hf:facebook/wav2vec2-base-960h; do
  name=${extractor##*/}
  "$root/run.sh" --recipe open --config "$here/speaker.toml" --train emotale --test emotale --stop-stage 6 \
    --extractor "$extractor" --name "$name" --work "$work" \
    ${corpora:+--corpora "$corpora"} ${nj:+--nj "$nj"} ${cmd:+--cmd "$cmd"}
  experiments+=("$work/exp/$name")
done

. "$root/path.sh"
out=$work/exp/baselines
affectmap compare "${experiments[@]}" --format table \
  --csv "$out.csv" --markdown "$out.md" --latex "$out.tex" --plot "$out.pdf"
