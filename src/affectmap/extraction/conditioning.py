"""What steps/condition.sh does: from anyone's data directory to one of 16 kHz audio that fits an extractor."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from affectmap.audio.source import Span
from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Utterance
from affectmap.corpora.datadir import (
    ORIGIN_TABLES,
    SET_ASIDE,
    audio_of,
    origin_tables,
    origins_of,
    read_about,
    read_set_aside,
    reason_line,
    write_about,
)
from affectmap.corpora.reading import settle
from affectmap.errors import AffectmapError, say
from affectmap.extraction.features import drop_stale_features
from affectmap.extraction.pipeline import Clip, condition_clips, usable
from affectmap.extractors.protocol import Extractor
from affectmap.files import read_json, write_text
from affectmap.jobs.runner import Jobs, earlier_stage
from affectmap.kaldi.datadir import DataDir, keyed_by
from affectmap.kaldi.frontend import FrontEnd, read_conf
from affectmap.kaldi.tables import Table
from affectmap.outputs import Owned
from affectmap.store import look_up

CONDITION_CONF = "conf/condition.conf"
# The tables that describe the audio as it was. Every other table is carried over, a user's own included.
OF_THE_AUDIO = {*ORIGIN_TABLES, "segments", "feats.scp", "vad.scp", "cmvn.scp"}
OF_THE_AUDIO |= {"utt2dur", "utt2num_frames", "utt2checksum", "utt2quality", "utt2reason"}


@cache
def _normalised_by(conf: Path) -> bool:
    return bool(read_json(conf / "settings.json")["normalise"])


def is_normalised(wav: str) -> bool | None:
    """How a file was conditioned, or None if it was not."""
    return _normalised_by(stored.conf) if (stored := look_up(wav)) else None


def normalises(folder: Path) -> bool | None:
    """How a data directory was conditioned, or None if it does not say."""
    path = folder / CONDITION_CONF
    return read_conf(path).get("normalise") == "true" if path.is_file() else None


@dataclass
class Conditioned:
    data: DataDir
    set_aside: DataDir
    clips: list[Clip]
    normalise: bool | None

    @classmethod
    def without_audio(cls, data: DataDir) -> Self:
        """For vectors that a user brings: no recording is opened, and none need exist."""
        seconds = data["utt2dur"]
        clips = [Clip(each, seconds=float(seconds.get(each.id, 0))) for each in origins_of(data)]
        return cls(data, DataDir({}), clips, None)

    @classmethod
    def of(cls, labels: dict[str, Table], clips: list[Clip], work: Path, normalise: bool) -> Self:
        """Divide tables of labels between the clips that can be used and the others."""
        speakers = {
            clip.utterance.id: labels.get("utt2spk", {}).get(clip.utterance.id, UNKNOWN_SPEAKER) for clip in clips
        }
        whole = DataDir(labels | {"utt2spk": speakers} | origin_tables(clip.utterance for clip in clips))
        good = {clip.utterance.id: clip for clip in usable(clips)}
        reasons = {clip.utterance.id: reason_line(clip.skipped) for clip in clips if clip.skipped}
        data, aside = whole.only(good), whole.only(reasons)
        data.tables |= {
            "wav.scp": {key: os.path.join(work, clip.wav) for key, clip in good.items()},  # noqa: PTH118 (far quicker)
            "utt2dur": {key: str(clip.seconds) for key, clip in good.items()},
            "utt2quality": {key: clip.quality for key, clip in good.items() if clip.quality},
            "utt2checksum": {key: clip.decoded for key, clip in good.items() if clip.decoded},
        }
        aside.tables["utt2reason"] = reasons
        for part in (data, aside):
            part.tables = {name: table for name, table in part.tables.items() if table}
        return cls(data, aside, clips, normalise)

    def write(self, folder: Path, about: Corpus, *, yielding: Sequence[str] = ()) -> None:
        with Owned(folder).publishing("data", keep_deletions=bool(earlier_stage()), yielding=yielding) as draft:
            self.data.write(draft)
            write_about(draft, about)
            if self.normalise is not None:
                write_text(draft / CONDITION_CONF, f"--normalise={str(self.normalise).lower()}\n")
            if self.set_aside.utterances:
                self.set_aside.write(draft / SET_ASIDE)
        drop_stale_features(folder)


def write_front_end(folder: Path, front_end: FrontEnd) -> None:
    with Owned(folder).publishing("conf") as draft:
        front_end.save(draft / "conf")


def _as_it_is(origin: Utterance, audio: Utterance, normalise: bool) -> Clip | None:
    """Audio that has been conditioned stays as it is where its recording is unknown or gone."""
    if audio.span != Span() or is_normalised(audio.file) != normalise:
        return None
    if origin.file != audio.file and (origin.is_pipe or os.path.lexists(origin.recording.place[0])):
        return None
    stored = look_up(audio.file)
    assert stored
    return Clip(origin, **stored.value | {"wav": audio.file, "source": ""})


def _labels_of(*parts: DataDir) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for part in parts:
        for name, table in part.tables.items():
            if name not in OF_THE_AUDIO and keyed_by(name) != "recording":
                tables[name] = table | tables.get(name, {})
    return tables


def condition_data(jobs: Jobs, sources: Sequence[DataDir], normalise: bool) -> list[Conditioned]:
    """Condition each source from its original recordings, in one array of jobs.

    What was set aside before is tried again, so the result does not depend on which extractor came first.
    """
    labels, clips, waiting = [], [], []
    for source in sources:
        aside = read_set_aside(source.folder, source.utterances) if "wav.scp" in source.tables else DataDir({})
        audio = {each.id: each for each in audio_of(source)} if "wav.scp" in source.tables else {}
        corpus = Corpus(utterances=[*origins_of(source), *origins_of(aside)])
        settle(corpus)
        ready = [_as_it_is(each, audio[each.id], normalise) if each.id in audio else None for each in corpus.utterances]
        waiting += [each for each, clip in zip(corpus.utterances, ready, strict=True) if not clip]
        labels.append(_labels_of(source, aside))
        clips.append(ready)
    made = iter(condition_clips(jobs, waiting, normalise))
    return [
        Conditioned.of(tables, [clip or next(made) for clip in ready], jobs.work, normalise)
        for tables, ready in zip(labels, clips, strict=True)
    ]


def read_audio_dir(folder: Path) -> DataDir:
    data = DataDir.read(folder)
    if "wav.scp" not in data.tables and "utt2source" not in data.tables:
        raise AffectmapError(f"{folder} has no wav.scp. Add one, with a line 'utterance path' for each recording.")
    data.require_agreement("utt2spk")
    return data


def condition_folder(jobs: Jobs, extractor: Extractor, source: Path, target: Path) -> None:
    if target.exists() and target.samefile(source):
        raise AffectmapError(f"{target} is also the input. Name a new folder for the conditioned data.")
    (conditioned,) = condition_data(jobs, [read_audio_dir(source)], extractor.normalise)
    skipped = [clip.skipped for clip in conditioned.clips if clip.skipped]
    example = f"such as {skipped[0].file}: {skipped[0].reason}" if skipped else ""
    if not conditioned.data.utterances:
        raise AffectmapError(f"no recording of {source} could be used, {example}.")
    about = read_about(source)
    conditioned.write(target, replace(about, name=about.name or source.resolve().name, root=str(source.absolute())))
    if extractor.front_end:
        write_front_end(target, extractor.front_end)
    say(f"  {target}: {len(conditioned.data.utterances)} utterances")
    if skipped:
        say(f"  {target / SET_ASIDE / 'utt2reason'} lists {len(skipped)} that were set aside, {example}")
