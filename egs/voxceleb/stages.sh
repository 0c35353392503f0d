# shellcheck shell=bash disable=SC2154
# Sourced by run.sh. The library's side is in src/affectmap/recipes/voxceleb/. From stage 1 on, outputs lie in $exp.

stage 0 "data, and what the run will need: corpora → data/{voxceleb1_train,voxceleb1_test,…}, sources.json" \
  cached local/voxceleb.py data "$exp"

stage 1 "MFCC and energy VAD: wav.scp → data/{train,voxceleb1_test}" \
  cached local/voxceleb.py features "$exp"

stage 2 "reverb, noise, music and babble: data/train → data/copies" \
  cached local/voxceleb.py augment "$exp"

stage 3 "mean normalisation, silence removal, filters: data/{train,copies} → data/no_silence" \
  cached local/voxceleb.py select "$exp"

stage 4 "training examples: data/no_silence → egs/archives.scp" \
  cached local/voxceleb.py examples "$exp"

stage 5 "the network: egs/archives.scp → extractor/, curves.json" \
  cached local/voxceleb.py train "$exp"

stage 6 "x-vectors: extractor/, data/{train,voxceleb1_test} → xvectors/*/xvector.scp" \
  cached local/voxceleb.py extract "$exp"

stage 7 "LDA and PLDA: xvector.scp → backend/scores" \
  cached local/voxceleb.py backend "$exp"

stage 8 "EER, minDCF and training curves: backend/scores, curves.json → results/" \
  cached local/voxceleb.py report "$exp"
