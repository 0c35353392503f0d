#!/usr/bin/env bash
# The staged recipe: speech → x-vectors → support vector regression → emotional space.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# An empty option takes its value from egs/<recipe>/recipe.toml.
recipe=demo stage=0 stop_stage=99 work=. name='' corpora='' train='' test=''
extractor='' embeddings='' engine='' regressor='' seed='' config='' nj='' cmd=''

help_message="Usage: ./run.sh [options]

  --recipe NAME     demo (default), open, paper or another folder in egs/; or the path of your own
  --stage N         first stage to run
  --stop-stage N    last stage to run
  --corpora DIR     holds one folder for each corpus
  --work DIR        gets data/, exp/ and store/ (default: the current folder)
  --name NAME       the experiment's folder in exp/ (default: the recipe's name)
  --extractor X     tuned, whisper, voxceleb, lfpc, egemaps, hf:NAME[@LAYER,...], or a folder with a final.raw
  --embeddings F    your own vectors in place of an extractor: an scp, an ark, an .npz or a CSV file
  --engine NAME     kaldi (default) or native
  --nj N            jobs at once (default: the number of cores)
  --cmd LAUNCHER    local, slurm, sge, or your own run.pl (default: see cmd.sh)
  --train A,B       rated corpora to train on, each alone and all together
  --test A,B        corpora to map
  --regressor NAME  svr, ridge, adaboost, random-forest, gradient-boosting, bagging,
                    decision-tree, knn, mlp, or all to compare them
  --seed N          for splits and training
  --config FILE     overrides settings of the recipe's recipe.toml

Stages of demo, open and paper:
  0 data, 1 MFCC, 2 VAD, 3 x-vectors, 4 train SVR, 5 predict, 6 score, 7 report
Running a command again redoes only what is missing or stale."

. "$root/cmd.sh"
. "$root/utils/parse_options.sh"
(($# == 0)) || usage_error "unexpected argument '$1'."
"$root/utils/setup.sh"
. "$root/path.sh"
. "$root/utils/begin_experiment.sh" # checks the options, locks $exp, and defines the functions below

if [[ -n $own_stages ]]; then
  # shellcheck source=/dev/null
  . "$own_stages"
  finish
fi

stage 0 "data: corpora → data/<corpus>/{wav.scp,utt2spk,utt2valence,…}" \
  cached local/prepare_data.py "$exp"

list_data # data=(DATA...) and data_and_xvectors=(DATA "$exp/xvectors/<corpus>"...)

if [[ $engine == kaldi ]]; then # the native engine starts from the audio
  stage 1 "MFCC: wav.scp, conf/mfcc.conf → feats.scp" \
    cached steps/make_mfcc.sh "${job_options[@]}" "${data[@]}"

  stage 2 "VAD: feats.scp, conf/vad.conf → vad.scp" \
    cached steps/compute_vad.sh "${job_options[@]}" "${data[@]}"
fi

if [[ -z $embeddings ]]; then
  stage 3 "x-vectors: data/<corpus> → xvectors/<corpus>/xvector.scp" \
    cached steps/extract_xvectors.sh "${job_options[@]}" --engine "$engine" "$extractor" "${data_and_xvectors[@]}"
else
  stage 3 "your vectors: $embeddings → xvectors/<corpus>/xvector.scp" \
    cached local/import_vectors.py "$embeddings" "${data_and_xvectors[@]}"
fi

stage 4 "train SVR: xvector.scp, utt2{activation,valence,dominance} → splits/, model/" \
  cached local/train_svr.py "$exp" "${data_and_xvectors[@]}"

stage 5 "predict: xvector.scp, each fold's SVR → results/predictions.csv" \
  cached local/predict.py "$exp"

stage 6 "score: predictions.csv → results/{scores,distances,centroids,hypothesis}.csv" \
  cached local/score.py "$exp"

stage 7 "report: results/*.csv → results/{RESULTS.md,report.html,figures/}" \
  cached local/report.py "$exp"

finish
