"""Kaldi's engine on recordings that are in no data directory."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import Corpus
from affectmap.extraction.pipeline import add_features, add_vad, add_vectors, condition_clips, usable
from affectmap.extractors.protocol import Extractor
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.ark import read_entries
from affectmap.places import usable_cores


def embed_with_kaldi(
    corpus: Corpus, extractor: Extractor, work: Path, job_count: int | None
) -> Iterator[np.ndarray | UnusableAudio]:
    """`work` is removed at the end. After a failure it stays, with its logs, and the next run goes on from it."""
    extractor.prepare("kaldi")
    assert extractor.front_end
    jobs = Jobs(work.absolute(), count=job_count or usable_cores())
    clips = condition_clips(jobs, corpus.utterances, extractor.normalise)
    add_features(jobs, clips, extractor.front_end)
    add_vad(jobs, clips, extractor.front_end)
    add_vectors(jobs, clips, extractor, "kaldi")
    vectors = read_entries((clip.vector for clip in usable(clips)), jobs.work)
    for clip in clips:
        yield UnusableAudio(clip.skipped.reason, clip.skipped.status) if clip.skipped else next(vectors)
    shutil.rmtree(work)
