"""What local/import_vectors.py does: a user's own vectors, written as an extractor's would be."""

from collections.abc import Mapping
from pathlib import Path

from affectmap.corpora.corpus import Corpus
from affectmap.corpora.datadir import origins_of, read_about, read_set_aside
from affectmap.errors import AffectmapError, say
from affectmap.extraction.vectors import REASONS, SCP
from affectmap.extractors.given.matching import match_keys
from affectmap.extractors.given.reading import read_given
from affectmap.kaldi.ark import append
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import write_table
from affectmap.outputs import Owned, refuse_overwriting
from affectmap.store import lists_only_stored

ARK = "xvector.ark"


def _corpus_in(folder: Path) -> Corpus:
    """What conditioning set aside is matched too: the user's extractor may have had no trouble with it."""
    data, about = DataDir.read(folder), read_about(folder)
    utterances = [*origins_of(data), *origins_of(read_set_aside(folder, data.utterances))]
    return Corpus(about.name or folder.name, about.root, utterances)


def import_vectors(path: Path, out_of: Mapping[Path, Path]) -> None:
    """`out_of` gives the folder for each data directory's vectors."""
    vectors, corpora = read_given(path), list(map(_corpus_in, out_of))
    matches = match_keys(path, vectors, corpora)
    if not any(matches):
        first = corpora[0].utterances[0]
        raise AffectmapError(
            f"no key of {path}, such as '{next(iter(vectors))}', names an utterance. Key the vectors by utterance "
            f"('{first.id}'), by file ({first.file}) or by the file's stem."
        )
    for corpus, matched, out in zip(corpora, matches, out_of.values(), strict=True):
        for name in (SCP, ARK):
            refuse_overwriting(out / name, [path])
        stored = str(out.absolute() / ARK)
        missing = [each.id for each in corpus.utterances if each.id not in matched]
        with Owned(out).publishing("vectors", whole=True, expendable=lists_only_stored) as draft:
            with (draft / ARK).open("wb") as ark:
                offsets = {key: append(ark, key, vectors[matched[key]]) for key in sorted(matched)}
            write_table(draft / SCP, {key: f"{stored}:{offset}" for key, offset in offsets.items()})
            if missing:
                write_table(draft / REASONS, dict.fromkeys(missing, f"error {path.name} has no vector for it"))
        lacking = f"; {len(missing)} have none, such as '{missing[0]}': see {out / REASONS}" if missing else ""
        say(f"  {corpus.name}: {len(matched)} vectors{lacking}")
    if unused := sorted(vectors.keys() - {key for matched in matches for key in matched.values()}):
        say(f"  {len(unused)} key(s) of {path.name} name no utterance, such as '{unused[0]}'")
