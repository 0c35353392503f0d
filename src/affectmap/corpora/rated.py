"""Readers for corpora whose ratings are in label files."""

import re
from collections.abc import Iterator
from pathlib import Path

from affectmap.audio.source import is_audio_name
from affectmap.corpora.corpus import UNKNOWN_SPEAKER, Corpus, Utterance
from affectmap.corpora.directions import reversal
from affectmap.corpora.emotions import codes, emotion_named
from affectmap.corpora.named import best_first
from affectmap.corpora.table import Row, parse_number, read_sheet
from affectmap.errors import AffectmapError
from affectmap.files import walk
from affectmap.scale import HIGHEST, LOWEST, rescale


class _Tree:
    """A corpus's files. Labels find their audio by stem, so that any container will do."""

    def __init__(self, root: Path, *, depth: int = 1, ignored_folder: str | None = None) -> None:
        self.root = root
        self.corpus = Corpus()
        self._others: list[str] = []
        self._unclaimed: dict[str, str] = {}
        self._claimed: set[str] = set()
        for file in best_first(walk(root)):
            if not is_audio_name(file):
                self._others.append(file)
            elif not ignored_folder or f"/{ignored_folder}/" not in file[len(str(root)) :]:
                stem = "/".join(file.rpartition(".")[0].split("/")[-depth:]).lower()
                if (first := self._unclaimed.setdefault(stem, file)) != file:
                    self.corpus.skip(file, f"it is a second copy of {first}", "duplicate")

    def label_files(self, pattern: str, description: str | None) -> list[Path]:
        """The files whose path ends in `pattern`. With a description, finding none is an error."""
        found = [Path(file) for file in self._others if re.search(f"/(?:{pattern})$", file, re.IGNORECASE)]
        if description and not found:
            raise AffectmapError(f"{self.root} has no {description}. Unpack the corpus there as it was published.")
        return found

    def add(self, stem: str, utterance: Utterance) -> None:
        if file := self._unclaimed.pop(stem.lower(), None):
            utterance.file = file
            self.corpus.utterances.append(utterance)
            self._claimed.add(stem)
        elif stem in self._claimed:
            self.corpus.skip(f"{stem}.wav", "it is labelled twice; the first label is used", "duplicate")
        else:
            self.corpus.skip(f"{stem}.wav", f"it has a label but no audio under {self.root}")

    def finish(self) -> Corpus:
        for file in self._unclaimed.values():
            self.corpus.skip(file, "it has no label", "unlabelled")
        return self.corpus


def _ratings(row: Row, scale: tuple[float, float], *, slack: float = 0.0, **columns: str) -> dict[str, float]:
    """Each dimension's column, mapped to 1..5. Values up to `slack` outside the scale are clipped."""
    ratings = {}
    for dimension, column in columns.items():
        if (value := row.number(column)) is not None:
            if not min(scale) - slack <= value <= max(scale) + slack:
                raise row.fault(column, f"{value:g} is outside {min(scale):g}..{max(scale):g}. Is the file original?")
            ratings[dimension] = min(max(rescale(value, *scale), LOWEST), HIGHEST)
    return ratings


def _utterance(*ratings: dict[str, float], **labels: str) -> Utterance:
    utterance = Utterance("")
    vars(utterance).update(labels, **{name: value for part in ratings for name, value in part.items()})
    return utterance


def _matching_lines(path: Path, opening: str, pattern: str) -> Iterator[Row]:
    """Lines that start with `opening` must match `pattern`, whose groups become the row's cells."""
    for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), 1):
        if re.match(opening, line):
            if not (match := re.match(pattern, line)):
                raise AffectmapError(f"{path}, line {number}: cannot read '{line[:80]}'. Restore the original file.")
            yield Row(path, number, match.groupdict(""))


def _named(row: Row, column: str, pattern: str) -> re.Match[str]:
    if not (match := re.match(pattern, row[column])):
        raise row.fault(column, f"'{row[column]}' is not one of this corpus's names. Restore the original file.")
    return match


def read_emotale(root: Path) -> Corpus:
    tree = _Tree(root)
    emotions = codes("A=angry B=bored H=happy N=neutral S=sad")
    sexes = {
        row["speaker"].zfill(3): row["gender"][:1].lower()
        for path in tree.label_files(r"speaker_info\.csv", None)
        for row in read_sheet(path, "speaker").rows
    }
    for row in read_sheet(tree.label_files(r"annotations\.csv", "annotations.csv")[0], "file").rows:
        name = _named(row, "file", r"(DK|EN)_(\d+)_([ABHNS])_(\d)")
        raters = {column.partition("_")[0] for column in row.cells if re.fullmatch(r"a\d+_[avd]", column)}
        ratings = {
            rater: _ratings(row, (1, 5), activation=f"{rater}_a", valence=f"{rater}_v", dominance=f"{rater}_d")
            for rater in sorted(raters)
        }
        # The English sentences translate the Danish ones, so a number is one text in both languages.
        labels = {"speaker": name[2], "sex": sexes.get(name[2], ""), "emotion": emotions[name[3]], "text": name[4]}
        utterance = _utterance(language="da" if name[1] == "DK" else "en", **labels)
        utterance.set_ratings(ratings)
        tree.add(name[0], utterance)
    return tree.finish()


def read_iemocap(root: Path) -> Corpus:
    tree = _Tree(root, ignored_folder="dialog")
    turn = (
        r"\[[^]]*\]\s+(?P<turn>Ses(?P<session>\d\d)[FM]_(?P<dialogue>\w+)_(?P<sex>[FM])\w+)\s+(?P<class>\w+)\s+"
        r"\[(?P<V>[^,]*),(?P<A>[^,]*),(?P<D>[^]]*)\]"
    )
    for path in tree.label_files(r"EmoEvaluation/[^/]+\.txt", "Session*/dialog/EmoEvaluation/*.txt"):
        for row in _matching_lines(path, r"\[", turn):
            utterance = _utterance(
                _ratings(row, (1, 5), slack=0.5, activation="A", valence="V", dominance="D"),
                speaker=f"Ses{row['session']}{row['sex']}",  # the letter after the session names the dialogue
                sex=row["sex"].lower(),
                emotion=emotion_named(row["class"]) or "",
                group=row["session"],
                text=re.sub(r"(?<=\d)[a-z]$", "", row["dialogue"]),
            )
            tree.add(row["turn"], utterance)
    return tree.finish()


def read_msp_improv(root: Path) -> Corpus:
    tree = _Tree(root)
    emotions = codes("A=angry H=happy S=sad N=neutral O=other")
    turn = (
        r"UTD-(?P<turn>IMPROV-(?P<sentence>S\d+)[AHSN]-(?P<speaker>[FM]\d+)-[^.]+)\.avi;\s*(?P<class>\w+);"
        r"\s*A:(?P<A>[^;\s]*)\s*;\s*V:(?P<V>[^;\s]*)\s*;\s*D:(?P<D>[^;\s]*)"
    )
    for row in _matching_lines(tree.label_files(r"Evalua?tion\.txt", "Evalution.txt")[0], r"UTD-\S+\.avi", turn):
        utterance = _utterance(
            _ratings(row, (5, 1), activation="A"),
            _ratings(row, (1, 5), valence="V", dominance="D"),
            speaker=row["speaker"],
            sex=row["speaker"][0].lower(),
            emotion=emotions.get(row["class"], ""),
            group=row["speaker"][1:],
            text=row["sentence"],
        )
        tree.add(f"MSP-{row['turn']}", utterance)
    corpus = tree.finish()
    # Parsers disagree on whether activation is stored reversed, so the user's own release decides.
    for dimension in ("activation", "dominance"):
        if evidence := reversal(corpus.utterances, dimension):
            corpus.notes.append(f"read in the usual way, {evidence}, so this release's scale is taken to run the other")
            for utterance in corpus.utterances:
                if (rating := getattr(utterance, dimension)) is not None:
                    setattr(utterance, dimension, LOWEST + HIGHEST - rating)
    return corpus


def read_vam(root: Path) -> Corpus:
    """The paper's targets are the plain mean of the raters (.eva). The weighted .ewe value stands in for it."""
    tree = _Tree(root)
    paths = tree.label_files(r"Satz\d{5}\.e(va|we)", "label files such as Satz01001.eva")
    for stem, path in {path.stem: path for path in sorted(paths, reverse=True)}.items():
        raters = []
        for number, line in enumerate(path.read_text(encoding="latin-1").splitlines(), 1):
            cells = re.split(r"\s*;\s*|,?\s+" if re.search(r"[;\s]", line.strip()) else ",", line.strip(" \t;"))
            if all(parse_number(cell) is None for cell in cells):
                continue
            if len(cells) != 3:
                raise AffectmapError(f"{path}, line {number}: expected valence, activation and dominance.")
            row = Row(path, number, dict(zip("VAD", cells, strict=True)))
            raters.append(_ratings(row, (-1, 1), activation="A", valence="V", dominance="D"))
        if not raters:
            raise AffectmapError(f"{path} holds no ratings. Restore the original file.")
        utterance = _utterance(speaker=stem[4:6])
        utterance.set_ratings({f"{number}of{len(raters)}": given for number, given in enumerate(raters, 1)})
        tree.add(stem, utterance)
    return tree.finish()


def read_msp_podcast(root: Path) -> Corpus:
    tree = _Tree(root)
    emotions = codes("A=angry S=sad H=happy U=surprised F=fearful D=disgusted C=contemptuous N=neutral O=other")
    for row in read_sheet(tree.label_files(r"labels_con[cs]ensus\.csv", "labels_consensus.csv")[0], "filename").rows:
        utterance = _utterance(
            _ratings(row, (1, 7), activation="emoact", valence="emoval", dominance="emodom"),
            speaker=UNKNOWN_SPEAKER if row["spkrid"].lower() in ("", "unknown") else row["spkrid"],
            sex={"female": "f", "male": "m"}.get(row["gender"].lower(), ""),
            emotion=emotions.get(row["emoclass"], ""),
            split="test" if row["split_set"].lower().startswith("test") else "train",
        )
        tree.add(Path(row["filename"]).stem, utterance)
    return tree.finish()


def read_omg(root: Path) -> Corpus:
    """OMG names no speakers. Each video stands for one, and the videos cut from one upload are a group."""
    tree = _Tree(root, depth=2)
    emotions = codes("0=angry 1=disgusted 2=fearful 3=happy 4=neutral 5=sad 6=surprised")
    for path in tree.label_files(r"omg_(Train|Validation)Videos\.csv", "omg_TrainVideos.csv"):
        for row in read_sheet(path, "video").rows:
            utterance = _utterance(
                _ratings(row, (0, 1), activation="arousal"),
                _ratings(row, (-1, 1), valence="valence"),
                speaker=row["video"],
                emotion=emotions.get(row["emotionmaxvote"], ""),
                group=upload[1] if (upload := re.search(r"(?:v=|youtu\.be/)([\w-]{11})", row["link"])) else row["link"],
                split="train" if "train" in path.name.lower() else "test",
            )
            tree.add(f"{row['video']}/{Path(row['utterance']).stem}", utterance)
    return tree.finish()


def needs_manifest(root: Path) -> Corpus:
    raise AffectmapError(f"{root} has no manifest.csv. This corpus has no known layout, so list its files in one.")
