"""Which of a user's keys belongs to which utterance. A key is an utterance's id, its file, or the file's stem."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from affectmap.audio.source import is_audio_name
from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.errors import AffectmapError

Parts = tuple[str, ...]


def _parts(path: str) -> Parts:
    plain = unicodedata.normalize("NFC", path.rpartition(".")[0] if is_audio_name(path) else path)
    return tuple(part for part in plain.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _by_file(utterance: Utterance, root: str, ending_in: Mapping[Parts, list[tuple[str, int]]]) -> list[str]:
    """The keys that share the longest end with its path. A key may be from another machine, but not another folder."""
    parts = _parts(utterance.file)
    is_inside = bool(root) and utterance.file.startswith(f"{root}/")
    needed = len(_parts(utterance.file[len(root) :])) if is_inside else min(len(parts), 2)
    for length in range(len(parts), 0, -1):
        if keys := [key for key, whole in ending_in.get(parts[-length:], ()) if length >= min(whole, needed)]:
            return keys
    return []


def _by_ending(keys: Iterable[str]) -> dict[Parts, list[tuple[str, int]]]:
    ending_in = defaultdict(list)
    for key in sorted(keys):
        parts = _parts(key)
        for length in range(1, len(parts) + 1):
            ending_in[parts[-length:]].append((key, len(parts)))
    return ending_in


def match_keys(path: Path, keys: Iterable[str], corpora: Sequence[Corpus]) -> list[dict[str, str]]:
    """For each corpus, the key of each utterance that has one. Nothing is guessed: a clash is an error."""
    known = set(keys)
    ending_in = cache(lambda: _by_ending(known))  # not needed where every key is an id
    matches: list[dict[str, str]] = [{} for _ in corpora]
    owner_of: dict[str, Utterance] = {}
    for corpus, matched in zip(corpora, matches, strict=True):
        for each in corpus.utterances:
            found = [key for key in (f"{corpus.name}/{each.id}", each.id) if key in known][:1]
            found = found or _by_file(each, corpus.root, ending_in())
            found = found or [
                key for key in [each.id.partition("-")[2]] if key in known
            ]  # as 'affectmap embed' names it
            if len(found) > 1:
                raise AffectmapError(f"{path}: '{found[0]}' and '{found[1]}' both name {each.file}. Keep one.")
            if found and (other := owner_of.setdefault(found[0], each)) is not each:
                raise AffectmapError(
                    f"{path}: '{found[0]}' could be '{other.id}' ({other.file}) or '{each.id}' ({each.file}). "
                    "Key the vectors by whole paths, by utterance, or by CORPUS/UTTERANCE."
                )
            if found:
                matched[each.id] = found[0]
    return matches
