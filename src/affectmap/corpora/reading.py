"""Finding corpora under a folder, and reading one with the reader that fits it."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from affectmap.corpora.catalogue import CORPORA
from affectmap.corpora.corpus import Corpus, Utterance, assign_ids
from affectmap.corpora.datadir import read_data_dir
from affectmap.corpora.directions import check_directions
from affectmap.corpora.manifest import MANIFEST, read_manifest
from affectmap.corpora.table import WORKBOOK_SUFFIXES
from affectmap.errors import AffectmapError
from affectmap.files import digest, file_state, is_litter
from affectmap.kaldi.tables import is_data_dir


def manifest_in(folder: Path) -> Path | None:
    """manifest.csv in any case, else a manifest in another form."""
    if (folder / MANIFEST).is_file():
        return folder / MANIFEST
    found = {path.suffix.lower(): path for path in folder.glob("[mM]*.*") if path.stem.lower() == "manifest"}
    return next((found[suffix] for suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES) if suffix in found), None)


def corpus_name(folder_name: str) -> str:
    """Known corpora are known in any case."""
    return folder_name.lower() if folder_name.lower() in CORPORA else folder_name


def find_corpora(parent: Path) -> tuple[dict[str, Path], list[str]]:
    """The corpora in `parent` by name, and the names of its other folders."""
    if not parent.is_dir():
        raise AffectmapError(f"--corpora {parent} is not a folder. Give the one that holds a folder for each corpus.")
    folders = [folder for folder in sorted(parent.iterdir()) if folder.is_dir() and not is_litter(folder.name)]
    found = {
        corpus_name(folder.name): folder
        for folder in folders
        if corpus_name(folder.name) in CORPORA or manifest_in(folder) or is_data_dir(folder)
    }
    return found, [folder.name for folder in folders if corpus_name(folder.name) not in found]


def read_labels(path: Path) -> Corpus:
    """A manifest, a folder that holds one, or a data directory."""
    if manifest := manifest_in(path) if path.is_dir() else path:
        return read_manifest(manifest)
    if not is_data_dir(path):
        raise AffectmapError(f"{path} has no {MANIFEST} and no wav.scp. Add one to make it a corpus.")
    return read_data_dir(path)


def read_corpus(name: str, root: Path) -> Corpus:
    """Read, name, sort and fingerprint a corpus's utterances. No audio is opened."""
    root = root.absolute()
    known = CORPORA.get(name)
    if not root.is_dir():
        raise AffectmapError(f"{root} is not a folder. A corpus is one, with a {MANIFEST} or a wav.scp in it.")
    corpus = known.read(root) if known and not manifest_in(root) and not is_data_dir(root) else read_labels(root)
    if not corpus.utterances:
        hint = f" {corpus.skipped[0].file}: {corpus.skipped[0].reason}." if corpus.skipped else ""
        source = f" Get it from {known.home}." if known else ""
        raise AffectmapError(f"found no recordings of '{name}' in {root}.{hint}{source}")
    check_directions(corpus.utterances, root)
    corpus.name, corpus.root, corpus.expected = name, str(root), known.expected if known else None
    for utterance in corpus.utterances:
        utterance.language = utterance.language or (known.language if known else "")
    settle(corpus, root=root)
    return corpus


def settle(corpus: Corpus, *, root: Path | None = None, by_speaker: bool = True) -> None:
    """Make a corpus ready for jobs, which run in another folder: no repeats, absolute paths, ids and fingerprints."""
    unique: dict[object, Utterance] = {}
    for utterance in corpus.utterances:
        if not utterance.is_pipe:
            utterance.file = os.path.join(Path.cwd(), utterance.file) if utterance.file[0] != "/" else utterance.file  # noqa: PTH118
        identity = utterance.id or (utterance.file, utterance.span, utterance.channel)
        if unique.setdefault(identity, utterance) is not utterance:
            corpus.skip(utterance.file, "it is listed twice; the first entry is used", "duplicate")
    corpus.utterances = list(unique.values())
    assign_ids(corpus.utterances, root=root, by_speaker=by_speaker)
    corpus.utterances.sort(key=lambda utterance: utterance.id)
    for utterance in corpus.utterances:
        utterance.fingerprint = fingerprint(utterance)


def fingerprint(utterance: Utterance) -> str:
    """What changes when an utterance's audio may have, without opening it."""
    states = [file_state(path) for path in _files_behind(utterance)]
    return digest(utterance.file, utterance.span, utterance.channel, states)


def _files_behind(utterance: Utterance) -> list[str]:
    """For a pipe, the words of its command that are files."""
    if not utterance.is_pipe:
        return [utterance.recording.place[0]]
    with suppress(ValueError):
        words = [part for word in shlex.split(utterance.file) for part in {word, word.rpartition(":")[0]}]
        return sorted(word for word in words if not word.startswith("/dev/") and os.path.isfile(word))  # noqa: PTH113
    return []
