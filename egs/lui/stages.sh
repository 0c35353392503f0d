# shellcheck shell=bash disable=SC2154
# Sourced by run.sh. The library's side is in src/affectmap/recipes/lui/.

stage 0 "data: corpora → data/<corpus>" \
  cached local/lui.py data "$exp"

list_data

stage 1 "LFPC measures, under each open choice: data/<corpus> → features/<corpus>/lfpc.scp" \
  cached local/lui.py features "$exp"

if [[ $engine == kaldi ]]; then
  stage 2 "MFCC: wav.scp → feats.scp" cached steps/make_mfcc.sh "${job_options[@]}" "${data[@]}"
  stage 2 "VAD: feats.scp → vad.scp" cached steps/compute_vad.sh "${job_options[@]}" "${data[@]}"
fi
stage 2 "embeddings, for comparison: data/<corpus> → xvectors/<corpus>/xvector.scp" \
  cached steps/extract_xvectors.sh "${job_options[@]}" --engine "$engine" "$extractor" "${data_and_xvectors[@]}"

stage 3 "axes, classifiers and verdicts: lfpc.scp, xvector.scp, utt2emotion → results/*.csv" \
  cached local/lui.py classify "$exp"

stage 4 "report: results/*.csv → results/{RESULTS.md,report.html,figures/}" \
  cached local/lui.py report "$exp"
