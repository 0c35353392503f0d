"""From what a user gives, paths or audio in memory, to a list of things to score, in the order given."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from affectmap.audio.decode import as_block
from affectmap.audio.source import MOST_CHANNELS, Held, Recording, UnusableAudio, as_rate, is_audio_name
from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.corpora.datadir import read_data_dir
from affectmap.corpora.manifest import MANIFEST_SUFFIXES, on_disk, read_manifest
from affectmap.errors import AffectmapError, say
from affectmap.files import walk
from affectmap.kaldi.tables import is_data_dir

PathLike = str | os.PathLike[str]
Audio: TypeAlias = PathLike | bytes | IO[bytes] | np.ndarray
BYTES = bytes | bytearray | memoryview


@dataclass
class Input(Utterance):
    """An utterance as prediction takes it."""

    held: Held | None = None
    fault: UnusableAudio | None = None  # known before any audio is read
    speaker_is_local: bool = False  # the same name in another recording is another person
    turns_file: str = ""

    @property
    def recording(self) -> Recording:
        return Recording(self.file, self.is_pipe, self.held)


def file_of(utterance: Utterance) -> str:
    """What its rows call it."""
    return f"{utterance.file} |" if utterance.is_pipe else utterance.file


def _audio_in(folder: Path) -> Corpus:
    files = list(walk(folder))
    corpus = Corpus(utterances=[Utterance(file) for file in files if is_audio_name(file)])
    if not corpus.utterances:
        raise AffectmapError(f"{folder} holds no audio files. A file with an unusual suffix can be named directly.")
    if others := Counter(Path(file).suffix or "no suffix" for file in files if not is_audio_name(file)):
        kinds = ", ".join(suffix for suffix, _ in others.most_common(5))
        corpus.notes.append(f"passed over {others.total()} file(s) not named like audio ({kinds})")
    return corpus


def list_utterances(paths: Iterable[PathLike], *, with_ratings: bool = False) -> list[Utterance]:
    utterances = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise AffectmapError(f"expected a path, not {type(given).__name__}. Samples need their sample_rate=.")
        if not (name := on_disk(os.fspath(given))):
            raise AffectmapError("a path is empty. Name a file, a folder, a manifest or a Kaldi data directory.")
        path = Path(name)
        if os.path.isdir(path):  # noqa: PTH112 (false, not an exception, for a name that is too long)
            corpus = read_data_dir(path) if is_data_dir(path) else _audio_in(path)
        elif path.suffix.lower() in MANIFEST_SUFFIXES:
            corpus = read_manifest(path, with_ratings=with_ratings)
        else:
            corpus = Corpus(utterances=[Utterance(name)])
        for note in (*corpus.notes, *(f"{each.utterance}: {each.reason}" for each in corpus.skipped)):
            say(f"affectmap: {path}: {note}")
        utterances += corpus.utterances
    return utterances


def _is_samples(audio: Any) -> bool:
    """An array, a tensor, or a list of numbers or of frames. A list of longer arrays is a batch."""
    if hasattr(audio, "__array__"):
        return np.asarray(audio).dtype.kind not in "OUS"
    if not isinstance(audio, list | tuple) or not audio:
        return False
    if isinstance(audio[0], list | tuple):
        return _is_samples(audio[0]) and len(audio[0]) <= MOST_CHANNELS
    return isinstance(audio[0], Number)


def _held(audio: Any, sample_rate: float | None) -> Held:
    if isinstance(audio, BYTES):
        return Held(bytes(audio))
    if hasattr(audio, "read"):
        if hasattr(audio, "seekable") and audio.seekable():
            audio.seek(0)
        if not isinstance(audio.read(0), BYTES):
            raise AffectmapError("the file object gives text. Open it for bytes, with 'rb'.")
        return Held(audio.read())
    if not _is_samples(audio):
        raise AffectmapError(f"expected a path, bytes, a file object or samples, not {type(audio).__name__}.")
    if sample_rate is None:
        raise AffectmapError("an array of samples needs its rate, such as sample_rate=16000.")
    return Held(as_block(audio, rate := as_rate(sample_rate)), rate)


def list_inputs(
    audio: Audio | Iterable[Audio], sample_rate: float | None = None, channel: int | None = None
) -> list[Input]:
    """Audio in memory goes by its file object's name, or else by its place in the list."""
    is_one = isinstance(audio, str | os.PathLike | BYTES) or hasattr(audio, "read") or _is_samples(audio)
    given: Sequence[Any] = list(audio) if isinstance(audio, Iterable) and not is_one else [audio]
    inputs = []
    for place, each in enumerate(given):
        if isinstance(each, str | os.PathLike):
            inputs += [Input(**vars(utterance)) for utterance in list_utterances([each])]
        else:
            name = getattr(each, "name", None) if hasattr(each, "read") else None
            inputs.append(Input(name if isinstance(name, str) else "" if is_one else str(place)))
            inputs[-1].held = _held(each, sample_rate)
    if sample_rate is not None and inputs and not any(each.held and each.held.sample_rate for each in inputs):
        raise AffectmapError("sample_rate= is for arrays of samples. A file states its own rate, so leave it out.")
    for each in inputs if channel is not None else ():
        each.channel = channel
    return inputs
