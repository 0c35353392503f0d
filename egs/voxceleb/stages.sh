# shellcheck shell=bash
stage 0 "data directories, trials and disk space"       local/voxceleb.py data
stage 1 "MFCC and energy VAD"                           local/voxceleb.py features
stage 2 "reverb, noise, music and babble copies"        local/voxceleb.py augment
stage 3 "mean normalisation, silence removal, filters"  local/voxceleb.py select
stage 4 "training examples"                             local/voxceleb.py examples
stage 5 "the network, and the extractor folder"         local/voxceleb.py train
stage 6 "x-vectors"                                     local/voxceleb.py extract
stage 7 "LDA, PLDA and trial scores"                    local/voxceleb.py backend
stage 8 "EER, minDCF and training curves"               local/voxceleb.py report
