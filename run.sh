#!/usr/bin/env bash
# The staged recipe: speech → x-vectors → support vector regression → emotional space.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# An empty option takes its value from egs/<recipe>/recipe.toml.
recipe=demo stage=0 stop_stage=99 work=. name='' corpora='' train='' test=''
extractor='' engine='' regressor='' seed='' config='' nj='' cmd=''

help_message="Usage: ./run.sh [options]

  --recipe NAME     demo (default), open, paper, lui, voxceleb or tuned: see egs/
  --stage N         first stage to run
  --stop-stage N    last stage to run
  --corpora DIR     holds one folder for each corpus
  --work DIR        gets data/, exp/ and store/ (default: the current folder)
  --name NAME       the experiment's folder in exp/ (default: the recipe's name)
  --extractor X     tuned, whisper, voxceleb, lfpc, or a folder with a final.raw
  --engine NAME     kaldi (default) or native
  --nj N            jobs at once (default: the number of cores)
  --cmd LAUNCHER    local, slurm, sge, or your own run.pl (default: see cmd.sh)
  --train A,B       rated corpora to train on, each alone and all together
  --test A,B        corpora to map
  --regressor NAME  svr, ridge, adaboost, random-forest, gradient-boosting, bagging,
                    decision-tree, knn, mlp, or all to compare them
  --seed N          for splits, resampling and training
  --config FILE     overrides settings of the recipe's recipe.toml

Stages of demo, open and paper:
  0 data, 1 MFCC, 2 VAD, 3 x-vectors, 4 train SVR, 5 predict, 6 score, 7 report
Running a command again redoes only what is missing or stale."

. "$root/cmd.sh"
. "$root/utils/parse_options.sh"
"$root/utils/setup.sh"
. "$root/path.sh"
. "$root/utils/begin_experiment.sh" # checks every option, then locks and records $work/exp/$name

if [[ -f $root/egs/$recipe/stages.sh ]]; then
  # shellcheck source=/dev/null
  . "$root/egs/$recipe/stages.sh"
  exit
fi

stage 0 "data directories and 16 kHz audio"          local/prepare_data.py
stage 1 "MFCC"                                       local/make_mfcc.py
stage 2 "energy VAD"                                 local/compute_vad.py
stage 3 "x-vectors"                                  local/extract_xvectors.py
stage 4 "one SVR for each dimension, in every fold"  local/train_svr.py
stage 5 "activation, valence and dominance"          local/predict.py
stage 6 "CCC, MAE and centroid distances"            local/score.py
stage 7 "figures, RESULTS.md and report.html"        local/report.py
