"""Stages 0 to 3: from corpora to exp/<name>/xvectors."""

from collections import Counter
from pathlib import Path

from affectmap.corpora.catalogue import SYNTHETIC, title_of
from affectmap.corpora.corpus import Corpus, Skipped
from affectmap.corpora.download import downloaded_root, fetch_corpus
from affectmap.corpora.reading import read_corpus
from affectmap.errors import AffectmapError, say
from affectmap.extraction.pipeline import Clip, add_features, add_vad, add_vectors, condition_clips, usable
from affectmap.files import checksum, digest, file_state, locked, write_json, write_text
from affectmap.kaldi.tables import write_table
from affectmap.recipes.data_dirs import claim_data_dir, write_data_dir
from affectmap.recipes.experiment import Experiment

STAGE_OF_STEP = {"audio": 0, "mfcc": 1, "vad": 2, "xvector": 3, "embedding": 3}


def _listing(experiment: Experiment, name: str) -> Path:
    return experiment.store / "corpora" / f"{name}.json"


def load_corpora(experiment: Experiment) -> list[Corpus]:
    corpora = []
    for name, root in experiment.corpora.items():
        path = _listing(experiment, name)
        if not path.exists() or (corpus := Corpus.load(path)).root != root:
            raise experiment.missing(f"the data of {name} is", 0)
        corpora.append(corpus)
    return corpora


class Extraction:
    """The clips of all of an experiment's corpora, taken through the steps together."""

    def __init__(self, experiment: Experiment, corpora: list[Corpus], normalise: bool, *, run: bool = True) -> None:
        self.experiment, self.corpora = experiment, corpora
        utterances = [utterance for corpus in corpora for utterance in corpus.utterances]
        self.clips = condition_clips(experiment.jobs, utterances, normalise, run=run)
        remaining = iter(self.clips)
        self.by_corpus = {corpus.name: [next(remaining) for _ in corpus.utterances] for corpus in corpora}

    def skipped(self, corpus: Corpus) -> list[Skipped]:
        return [*corpus.skipped, *(clip.skipped for clip in self.by_corpus[corpus.name] if clip.skipped)]

    def write_data_dirs(self) -> None:
        work = Path(self.experiment.work)
        for corpus in self.corpora:
            if claim_data_dir(work / "data" / corpus.name, Path(corpus.root)):
                write_data_dir(work / "data" / corpus.name, self.by_corpus[corpus.name], work)

    def write_vectors(self) -> None:
        experiment = self.experiment
        for corpus in self.corpora:
            folder = experiment.folder / "xvectors" / corpus.name
            clips = usable(self.by_corpus[corpus.name])
            write_table(
                folder / "xvector.scp", {clip.utterance.id: f"{experiment.work}/{clip.vector}" for clip in clips}
            )
            write_json(folder / "skipped.json", self.skipped(corpus))
            write_text(folder / "made_from", origin_of(experiment, corpus.name))


def origin_of(experiment: Experiment, name: str) -> str:
    if not (listing := _listing(experiment, name)).exists():
        raise experiment.missing(f"the data of {name} is", 0)
    return digest(experiment.work, experiment.extractor.checksum, experiment.engine, checksum(listing)) + "\n"


def obtain(experiment: Experiment, name: str) -> Path:
    root = Path(experiment.corpora[name])
    if root == downloaded_root(name):
        fetch_corpus(name)
    elif name in SYNTHETIC and not root.exists():
        from affectmap.corpora.synthetic import write_synthetic_corpus

        with locked(root.parent / ".lock", "making synthetic speech"):
            if not root.exists():
                write_synthetic_corpus(root, rated=SYNTHETIC[name])
    return root


def _describe(corpus: Corpus, clips: list[Clip], skipped: list[Skipped]) -> dict[str, object]:
    """A row of the paper's Table 1."""
    utterances = [clip.utterance for clip in usable(clips)]
    return {
        "corpus": title_of(corpus.name),
        "language": " ".join(sorted({each.language for each in utterances} - {""})),
        "speakers": len({each.speaker for each in utterances}),
        "found": len(clips),
        "expected": corpus.expected or "",
        "skipped": len(skipped),
        "minutes": round(sum(clip.seconds for clip in usable(clips)) / 60),
        "rated": "yes" if corpus.is_rated else "no",
        "emotions": " ".join(name for name, _ in sorted(Counter(each.emotion for each in utterances).items()) if name),
    }


def prepare(experiment: Experiment, normalise: bool) -> Extraction:
    corpora = [read_corpus(name, obtain(experiment, name)) for name in experiment.corpora]
    for name, parts in experiment.sets.items():
        for corpus in corpora:
            if corpus.name in parts and not corpus.is_rated:
                raise AffectmapError(
                    f"{corpus.root} has no ratings, so '{name}' cannot train. Give its manifest an activation, "
                    "valence or dominance column, or put it in --test."
                )
    for corpus in corpora:
        claim_data_dir(Path(experiment.work, "data", corpus.name), Path(corpus.root))
        corpus.save(_listing(experiment, corpus.name))
    extraction = Extraction(experiment, corpora, normalise)
    extraction.write_data_dirs()

    rows = [_describe(corpus, extraction.by_corpus[corpus.name], extraction.skipped(corpus)) for corpus in corpora]
    notes = [f"{corpus.name}: {note}" for corpus in corpora for note in corpus.notes]
    for corpus in corpora:
        if skipped := extraction.skipped(corpus):
            notes.append(f"{corpus.name}: {len(skipped)} skipped, such as {skipped[0].file}: {skipped[0].reason}")
    write_json(experiment.folder / "corpora.json", {"table": rows, "notes": notes})
    sources = {clip.utterance.file: clip.source for clip in extraction.clips if clip.source}
    write_text(experiment.folder / "inputs.sha256", "".join(f"{value}  {file}\n" for file, value in sources.items()))

    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [*("  ".join(map(str.ljust, cells, widths)) for cells in lines), *notes]:
        say(f"  {line.rstrip()}")
    if not usable(extraction.clips):
        raise AffectmapError("no recording could be used; the line above gives a reason.")
    return extraction


def prepare_data(experiment: Experiment) -> None:
    prepare(experiment, experiment.extractor.normalise)


def extract(experiment: Experiment, running: set[int], last: int) -> Extraction:
    """Take the clips up to stage `last`. Stages outside `running` must have been done."""
    jobs, extractor = experiment.jobs, experiment.extractor
    # The lui recipe does all of extraction in its stage 2.
    with experiment.needing(
        {step: min(stage, 1) * 2 for step, stage in STAGE_OF_STEP.items()}
        if experiment.recipe == "lui"
        else STAGE_OF_STEP
    ):
        extraction = Extraction(experiment, load_corpora(experiment), extractor.normalise, run=bool(running))
        if experiment.engine == "kaldi":
            add_features(jobs, extraction.clips, extractor.front_end, run=1 in running)
            if last >= 2:
                add_vad(jobs, extraction.clips, extractor.front_end, run=2 in running)
        if last >= 3:
            add_vectors(jobs, extraction.clips, extractor, experiment.engine, run=3 in running)
            extraction.write_vectors()
    return extraction


def _front_end_stage(experiment: Experiment, stage: int) -> None:
    if experiment.engine == "kaldi":
        extract(experiment, {stage}, stage).write_data_dirs()
    else:
        say("  nothing to do: this extractor computes its own features in stage 3")


def make_mfcc(experiment: Experiment) -> None:
    _front_end_stage(experiment, 1)


def compute_vad(experiment: Experiment) -> None:
    _front_end_stage(experiment, 2)


def extract_xvectors(experiment: Experiment) -> None:
    extract(experiment, {3}, 3)


def vectors_state(experiment: Experiment) -> str:
    """A digest of the embeddings and labels that later stages read. It links what another experiment stored."""
    folders = {name: experiment.folder / "xvectors" / name for name in experiment.corpora}
    origins = {name: origin_of(experiment, name) for name in folders}

    def is_current(name: str) -> bool:
        record = folders[name] / "made_from"
        return record.exists() and record.read_text() == origins[name] and (folders[name] / "xvector.scp").exists()

    if not all(map(is_current, folders)):
        extract(experiment, set(), 3)
    tables = [(folder / "xvector.scp").read_text(errors="surrogateescape") for folder in folders.values()]
    arks = {line.partition(" ")[2].rpartition(":")[0] for table in tables for line in table.splitlines()}
    return digest(origins, tables, [(file_state(ark) or ())[:2] for ark in sorted(arks)])
