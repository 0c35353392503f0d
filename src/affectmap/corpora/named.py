"""Reading a corpus whose labels are in its file and folder names."""

import filecmp
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from affectmap.audio.source import is_audio_name
from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.corpora.emotions import emotion_named
from affectmap.corpora.spelling import id_key
from affectmap.files import walk

LOSSLESS_SUFFIXES = tuple(".wav .wave .w64 .rf64 .flac .aif .aiff .aifc .au .sph .wv .ape".split())
VIDEO_SUFFIXES = tuple(".avi .mp4 .m4v .mov .mkv .webm .flv .wmv .mpg .mpeg .3gp".split())


def audio_files(root: Path) -> Iterator[str]:
    return filter(is_audio_name, walk(root))


def best_first(files: Iterable[str]) -> list[str]:
    """Lossless audio, then other audio, then video: of several renderings of a clip, the first is read."""
    return sorted(
        files, key=lambda file: file.lower().endswith(VIDEO_SUFFIXES) - file.lower().endswith(LOSSLESS_SUFFIXES)
    )


@dataclass(frozen=True)
class NamedLayout:
    """`pattern` must match the end of a path without its suffix. Its groups are speaker, emotion and text."""

    pattern: str
    emotions: Mapping[str, str] = field(default_factory=dict)
    sex: Callable[[str], str] = lambda speaker: ""
    speaker_aliases: Mapping[str, str] = field(default_factory=dict)
    main_folder: str | None = None  # where this folder exists, audio outside it is not read
    only_emotion: str = ""  # for read speech, whose pattern has no emotion
    left_out: Mapping[str, str] = field(default_factory=dict)  # emotions whose clips are not used, and why

    def __call__(self, root: Path) -> Corpus:
        corpus = Corpus()
        pattern = re.compile(f"/(?:{self.pattern})$", re.IGNORECASE)
        emotions = {code.lower(): name for code, name in self.emotions.items()}
        first_copy, left_out = dict[str, str](), Counter[str]()
        for file in self._files(root, corpus):
            match = pattern.search(file.rpartition(".")[0])
            code = match and (self.only_emotion or match["emotion"].lower())
            emotion = code and (emotions.get(code) or emotion_named(code))
            if not match or not emotion:
                corpus.skip(file, "its name does not follow this corpus's pattern", "unlabelled")
                continue
            if emotion in self.left_out:
                left_out[emotion] += 1
                continue
            original = first_copy.setdefault(id_key(match[0].replace("/", "_")), file)  # SAVEE's a01.wav is a1.avi
            if original != file and (Path(original).suffix != Path(file).suffix or filecmp.cmp(original, file, False)):
                corpus.skip(file, f"it is a second copy of {original}", "duplicate")
                continue
            speaker = self.speaker_aliases.get(match["speaker"], match["speaker"])
            text = match.groupdict().get("text") or ""
            corpus.utterances.append(Utterance(file, speaker, emotion, sex=self.sex(speaker), text=text))
        corpus.notes += [
            f"its {count} {name} clips are left out: {self.left_out[name]}" for name, count in left_out.items()
        ]
        return corpus

    def _files(self, root: Path, corpus: Corpus) -> list[str]:
        files = best_first(audio_files(root))
        inside = [file for file in files if f"/{self.main_folder}/" in file[len(str(root)) :]]
        if not self.main_folder or not inside:
            return files
        if outside := len(files) - len(inside):
            corpus.notes.append(f"{outside} media files outside {self.main_folder}/ are not read")
        return inside
