"""predict --model whisper against the whole encoder run the usual way, and against openSMILE."""

import time

import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from affectmap.extractors.catalogue import find_extractor
from benchmarks.inputs import OPEN_CORPORA, clip_files, samples_of
from benchmarks.measure import benchmark, row, timed
from benchmarks.peers import opensmile_seconds
from tests.support.commands import AFFECTMAP

SAMPLE = 8


def usual_seconds_a_clip(files: list[str]) -> float:
    """Loading the model is not counted, nor is the first clip."""
    settings = find_extractor("whisper").settings
    encoder = WhisperModel.from_pretrained(settings["model"], revision=settings["revision"]).encoder
    features, moments = WhisperFeatureExtractor(), []
    for file in files:
        with torch.inference_mode():
            encoder(features(samples_of(file), sampling_rate=16000, return_tensors="pt").input_features)
        moments.append(time.perf_counter())
    return (moments[-1] - moments[0]) / (len(files) - 1)


with benchmark() as (corpora, scratch):
    files = clip_files(corpora)
    usual = usual_seconds_a_clip(files[:: len(files) // SAMPLE]) * len(files)
    smile = opensmile_seconds(files, scratch)
    ours = timed(*AFFECTMAP, "predict", "--model", "whisper", *(corpora / name for name in OPEN_CORPORA)).seconds
    row("usual encoder s (from a sample)", "command s", "ratio", "ratio to openSMILE")
    row(round(usual), ours, usual / ours, smile / ours)
