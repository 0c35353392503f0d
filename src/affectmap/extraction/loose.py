"""Kaldi's engine on recordings that are in no data directory."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import Corpus
from affectmap.corpora.datadir import data_dir_of, reasons_of
from affectmap.extraction.conditioning import condition_data
from affectmap.extraction.features import mfcc_of, vad_of
from affectmap.extraction.vectors import vectors_of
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
    (conditioned,) = condition_data(jobs, [data_dir_of(corpus)], extractor.normalise)
    data = conditioned.data
    (data.tables["feats.scp"],) = mfcc_of(jobs, [data], extractor.front_end.mfcc)
    (data.tables["vad.scp"],) = vad_of(jobs, [data], extractor.front_end.vad)
    ((locations, reasons),) = vectors_of(jobs, [data], extractor, "kaldi")
    faults = {each.utterance: UnusableAudio(each.reason, each.status) for each in reasons_of(conditioned.set_aside)}
    faults |= {key: UnusableAudio(*reversed(line.split(maxsplit=1))) for key, line in reasons.items()}
    vectors = read_entries(locations[each.id] for each in corpus.utterances if each.id in locations)
    for utterance in corpus.utterances:
        yield faults[utterance.id] if utterance.id in faults else next(vectors)
    shutil.rmtree(work)
