"""One embedding for each of a user's recordings, by either engine."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from affectmap.audio.condition import condition
from affectmap.audio.cutting import Piece
from affectmap.audio.source import UnusableAudio
from affectmap.corpora.corpus import Utterance
from affectmap.extraction.pipeline import add_features, add_vad, add_vectors, condition_clips, usable
from affectmap.extractors.protocol import Extractor
from affectmap.files import atomic_file, write_text
from affectmap.jobs.runner import Jobs
from affectmap.kaldi import ark
from affectmap.places import usable_cores
from affectmap.prediction.batch import Analysis, analyse_all

Vectors = Iterator[np.ndarray | UnusableAudio]


def embedding_analysis(extractor: Extractor, precision: str) -> Analysis[np.ndarray]:
    embed = extractor.load(precision)

    def analysis(piece: Piece, utterance: Utterance) -> np.ndarray:
        return embed(condition(piece, normalise=extractor.normalise, channel=utterance.channel).samples)

    return analysis


def embed_natively(utterances: Sequence[Utterance], extractor: Extractor, precision: str, jobs: int | None) -> Vectors:
    return (result.value for result in analyse_all(embedding_analysis(extractor, precision), utterances, None, jobs))


def embed_with_kaldi(
    utterances: Sequence[Utterance], extractor: Extractor, work: Path, job_count: int | None
) -> Vectors:
    """`work` is removed at the end. After a failure it stays, with its logs, and the next run goes on from it."""
    extractor.prepare("kaldi")
    assert extractor.front_end
    jobs = Jobs(work.absolute(), count=job_count or usable_cores())
    clips = condition_clips(jobs, utterances, extractor.normalise)
    add_features(jobs, clips, extractor.front_end)
    add_vad(jobs, clips, extractor.front_end)
    add_vectors(jobs, clips, extractor, "kaldi")
    vectors = ark.read_entries((clip.vector for clip in usable(clips)), jobs.work)
    for clip in clips:
        yield UnusableAudio(clip.skipped.reason, clip.skipped.status) if clip.skipped else next(vectors)
    shutil.rmtree(work)


def write_vectors(folder: Path, vectors: Iterable[tuple[str, np.ndarray]]) -> None:
    """The scp goes away before its ark is replaced, so it never points into the wrong one."""
    path, lines = folder.absolute() / "xvector.ark", []
    with atomic_file(path) as draft:
        with draft.open("wb") as output:
            lines = [f"{key} {path}:{ark.append(output, key, vector)}\n" for key, vector in vectors]
        path.with_suffix(".scp").unlink(missing_ok=True)
    write_text(path.with_suffix(".scp"), "".join(lines))
