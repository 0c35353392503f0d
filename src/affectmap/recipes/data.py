"""The first stage of most recipes: from corpora to data directories.

data/<corpus> is written from the corpus, with audio that is conditioned for the first extractor to use it. From then
on it is what stages read, so a user's edits count. An extractor that it does not fit gets data/<corpus>_<extractor>.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from affectmap.corpora.catalogue import SYNTHETIC, title_of
from affectmap.corpora.corpus import Corpus
from affectmap.corpora.datadir import ORIGIN_TABLES, data_dir_of, labelled_utterances, read_about
from affectmap.corpora.download import downloaded_root, fetch_corpus
from affectmap.corpora.reading import manifest_in, read_corpus
from affectmap.errors import AffectmapError, say
from affectmap.extraction.conditioning import Conditioned, condition_data, normalises, read_audio_dir, write_front_end
from affectmap.extraction.pipeline import Clip, usable
from affectmap.files import digest, locked, write_json, write_text
from affectmap.jobs.runner import EARLIER_STAGE, NotComputed, earlier_stage
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.frontend import FrontEnd
from affectmap.kaldi.tables import is_data_dir
from affectmap.outputs import Owned
from affectmap.recipes import first_release
from affectmap.recipes.experiment import Experiment
from affectmap.store import look_up, place_in_store

LISTING = "data.tsv"  # each corpus and its data directory, for run.sh
MADE_FROM_THE_AUDIO = ("wav.scp", "utt2dur", "utt2checksum", "utt2quality")


@dataclass(frozen=True)
class Needs:
    """What the later stages ask of a data directory."""

    label: str
    normalise: bool | None  # None if no audio is needed
    front_end: FrontEnd | None = None  # if Kaldi's binaries are to make features in it

    @classmethod
    def of(cls, experiment: Experiment) -> "Needs":
        if not (extractor := experiment.extractor).takes_audio:
            return cls(extractor.name, None)
        return cls(extractor.name, extractor.normalise, extractor.front_end if experiment.engine == "kaldi" else None)

    def allow(self, folder: Path) -> bool:
        """Whether the folder's conf files, as far as it has any, say the same."""
        has_front_end = self.front_end and (folder / "conf" / "mfcc.conf").is_file()
        return normalises(folder) in (None, self.normalise) and (
            not has_front_end or FrontEnd.find(folder / "conf") == self.front_end
        )


def _is_same(first: Path | str, second: Path | str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def obtain(name: str, root: Path) -> Path:
    if root == downloaded_root(name):
        fetch_corpus(name)
    elif name in SYNTHETIC and not root.exists():
        from affectmap.corpora.synthetic import write_synthetic_corpus

        write_synthetic_corpus(root, rated=SYNTHETIC[name])
    return root


def _home_of(experiment: Experiment, name: str) -> tuple[Path, Path | None]:
    """A corpus's data directory, and the folder that it is written from. A user's own directory has none."""
    root, usual = Path(experiment.corpora[name]), Path(experiment.work, "data", name)
    second = usual.with_name(f"{name}-{digest(os.path.realpath(root))[:6]}")  # for another corpus of the same name
    if _is_same(usual, root):
        return usual, None
    folder = second if second.exists() else usual
    first_release.adopt_data_dir(folder)
    if (owner := read_about(folder).root) and os.path.exists(owner):  # noqa: PTH110
        # Its own spelling of the path is kept, since fingerprints cover it.
        return (folder, Path(owner)) if name in SYNTHETIC or _is_same(owner, root) else (second, root)
    if Owned(folder).files("data") or not is_data_dir(folder):
        return folder, root
    if earlier_stage() or (folder / "utt2source").is_file():  # put in the place of ours, as by 'data subset'
        return folder, None
    raise AffectmapError(
        f"{folder} is a data directory that affectmap did not write. Move it, or use another --work. "
        f"To use it as the corpus, give --corpora {folder.parent}."
    )


def _tables_of(corpus: Corpus) -> DataDir:
    """A corpus that is a data directory keeps the tables that only its owner knows."""
    data, root = data_dir_of(corpus), Path(corpus.root)
    if is_data_dir(root) and not manifest_in(root):
        own = DataDir.read(root).tables
        data.tables = {name: own[name] for name in own.keys() - ORIGIN_TABLES if name.startswith("utt2")} | data.tables
    return data


def _write_homes(experiment: Experiment, needs: Needs, check: Callable[[Corpus], object]) -> dict[str, Path]:
    homes, waiting = {}, []
    for name in experiment.corpora:
        homes[name], root = _home_of(experiment, name)
        if earlier_stage() and not (homes[name] / "utt2spk").exists() and not is_data_dir(homes[name]):
            raise NotComputed(f"data/{name}")
        if not root:
            say(f"  using your {homes[name]} as it is")
        elif not earlier_stage() or root.exists():
            corpus = read_corpus(name, obtain(name, root))
            if not is_data_dir(homes[name]):
                check(corpus)
            waiting.append((corpus, homes[name], normalises(homes[name])))
    for normalise in (None, False, True):
        alike = [each for each in waiting if (needs.normalise if each[2] is None else each[2]) == normalise]
        datas = [_tables_of(corpus) for corpus, _, _ in alike]
        made = (
            map(Conditioned.without_audio, datas)
            if normalise is None
            else condition_data(experiment.jobs, datas, normalise)
        )
        for (corpus, home, _), conditioned in zip(alike, made, strict=True):
            _require_some(conditioned, corpus.root)
            conditioned.write(home, corpus, yielding=MADE_FROM_THE_AUDIO)
    return homes


def _require_some(conditioned: Conditioned, source: Path | str) -> None:
    if not usable(conditioned.clips) and (skipped := conditioned.clips[0].skipped):
        raise AffectmapError(f"no recording of {source} could be used, such as {skipped.file}: {skipped.reason}.")


@contextmanager
def _jobs_allowed(is_allowed: bool) -> Iterator[None]:
    stage = os.environ.pop(EARLIER_STAGE, "") if is_allowed else ""
    try:
        yield
    finally:
        if stage:
            os.environ[EARLIER_STAGE] = stage


def _has_audio_of(data: DataDir, conditioned: Conditioned) -> bool:
    given, wanted = data["wav.scp"], conditioned.data["wav.scp"]
    return given.keys() == wanted.keys() and all(
        look_up(wav) and place_in_store(wav) == place_in_store(wanted[key]) for key, wav in given.items()
    )


def _second_front_end(home: Path, needs: Needs) -> Path:
    label = "".join(each if each.isalnum() or each in "-." else "-" for each in needs.label)
    usual = home.with_name(f"{home.name}_{label}")
    other = home.with_name(f"{usual.name}-{digest(needs.normalise, needs.front_end)[:6]}")
    is_new = not any(usual.glob("[!.]*"))
    is_free = is_new or (_is_same(read_about(usual).root or usual, home) and needs.allow(usual))
    return usual if is_free and not other.exists() else other


def fit_data(experiment: Experiment, homes: Mapping[str, Path], needs: Needs) -> dict[str, tuple[Path, Conditioned]]:
    """For each data directory, one that meets the needs: itself if it does, else a conditioned copy beside it."""
    datas = [read_audio_dir(home) for home in homes.values()]
    if needs.normalise is None:
        return {name: (data.folder, Conditioned.without_audio(data)) for name, data in zip(homes, datas, strict=True)}
    # Audio that a user has listed since is conditioned whatever the stage, as there is no stage that lists it.
    with _jobs_allowed(any(Owned(home).is_users("wav.scp") for home in homes.values())):
        made = condition_data(experiment.jobs, datas, needs.normalise)
    fitted = {}
    for (name, folder), data, conditioned in zip(homes.items(), datas, made, strict=True):
        _require_some(conditioned, folder)
        if not (needs.allow(folder) and _has_audio_of(data, conditioned)):
            about = replace(read_about(folder), name=name, root=str(folder))
            conditioned.write(folder := _second_front_end(folder, needs), about)
        if needs.front_end and not (folder / "conf" / "mfcc.conf").exists():
            write_front_end(folder, needs.front_end)
        fitted[name] = folder, conditioned
    return fitted


def _describe(name: str, folder: Path, conditioned: Conditioned) -> tuple[dict[str, object], list[str]]:
    """A row of the paper's Table 1, and the notes below it."""
    about = read_about(folder)
    utterances = labelled_utterances(replace(conditioned.data, folder=folder))
    skipped = [*about.skipped, *(clip.skipped for clip in conditioned.clips if clip.skipped)]
    row = {
        "corpus": title_of(name),
        "language": " ".join(sorted({each.language for each in utterances} - {""})),
        "speakers": len({each.speaker for each in utterances}),
        "found": len(conditioned.clips),
        "expected": about.expected or "",
        "skipped": len(skipped),
        "minutes": round(sum(clip.seconds for clip in usable(conditioned.clips)) / 60),
        "rated": "yes" if any(each.is_rated for each in utterances) else "no",
        "emotions": " ".join(sorted(Counter(each.emotion for each in utterances).keys() - {""})),
    }
    examples = [f"{len(skipped)} skipped, such as {each.file}: {each.reason}" for each in skipped[:1]]
    return row, [f"{name}: {note}" for note in (*about.notes, *examples)]


def _summarise(experiment: Experiment, fitted: Mapping[str, tuple[Path, Conditioned]]) -> None:
    rows, notes = zip(*(_describe(name, *each) for name, each in fitted.items()), strict=True)
    remarks = [note for each in notes for note in each]
    sources = {clip.utterance.file: clip.source for _, each in fitted.values() for clip in each.clips if clip.source}
    with experiment.owned.publishing("data") as out:
        write_json(out / "corpora.json", {"table": rows, "notes": remarks})
        write_text(out / "inputs.sha256", "".join(f"{value}  {file}\n" for file, value in sources.items()))
    remarks += [f"{name}: this experiment reads {at}" for name, (at, _) in fitted.items() if at.name != name]
    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [] if earlier_stage() else [*("  ".join(map(str.ljust, cells, widths)) for cells in lines), *remarks]:
        say(f"  {line.rstrip()}")


def prepare_data(
    experiment: Experiment,
    needs: Needs,
    check: Callable[[Corpus], object] = lambda corpus: None,
    extra_data: Callable[[Experiment, Needs], Mapping[str, tuple[Path, str]]] = lambda experiment, needs: {},
) -> None:
    """`check` may refuse a corpus before its audio is read. `extra_data` makes directories of rows that only train."""
    with locked(experiment.store / ".data.lock", "preparing data directories"):
        homes = _write_homes(experiment, needs, check)
        fitted = fit_data(experiment, homes, needs)
    _summarise(experiment, fitted)
    experiment.data = {name: str(folder) for name, (folder, _) in fitted.items()}
    extra = extra_data(experiment, needs)
    experiment.data |= {name: str(folder) for name, (folder, _) in extra.items()}
    experiment.extra = {name: corpus for name, (_, corpus) in extra.items()}
    experiment.save()
    with experiment.owned.publishing("listing") as out:
        write_text(out / LISTING, "".join(f"{name}\t{folder}\n" for name, folder in experiment.data.items()))


def clips_of(experiment: Experiment) -> dict[str, list[Clip]]:
    """For a recipe that runs jobs of its own on the audio: each corpus's conditioned utterances, with their labels."""
    clips: dict[str, list[Clip]] = {}
    for name, folder in experiment.data.items():
        data = DataDir.read(Path(folder))
        clips[name] = []
        for utterance in labelled_utterances(data):
            if not (stored := look_up(data["wav.scp"][utterance.id])):
                raise AffectmapError(f"the audio of '{utterance.id}' in {folder} is gone. Run again from the start.")
            clips[name].append(Clip(utterance, **stored.value))
    return clips
