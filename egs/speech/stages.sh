# shellcheck shell=bash disable=SC2154
stage 0 "band powers of speech, music and noise, with labels"  cached local/speech.py material "$exp"
stage 1 "the detector, trained on mixtures → detector.npz"     cached local/speech.py detector "$exp"
