"""The stages of the voxceleb recipe."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from affectmap.errors import say
from affectmap.files import atomic_folder
from affectmap.kaldi.frontend import FrontEnd
from affectmap.kaldi.tables import write_speakers, write_table
from affectmap.recipes.data_dirs import claim_data_dir
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.voxceleb.plan import Plan
from affectmap.recipes.voxceleb.schedule import disk_bytes
from affectmap.recipes.voxceleb.sources import SOUND_FOLDERS, Sources

STAGE_OF_STEP = {
    "features": 1, "copies": 2, "select": 3, "get_egs": 4, "init": 5, "train": 5, "average": 5, "combine": 5,
    "xvector": 6, "score_trials": 7,
}  # fmt: skip
LISTING = "sources.json"


@contextmanager
def planned(experiment: Experiment, stage: int) -> Iterator[Plan]:
    path = experiment.folder / LISTING
    if not path.exists() or (sources := Sources.load(path)).roots != experiment.corpora:
        raise experiment.missing("the data is", 0)
    running = [step for step, number in STAGE_OF_STEP.items() if number == stage]
    folder = experiment.folder / "extractor"
    with experiment.needing(STAGE_OF_STEP):
        yield Plan(experiment.jobs, sources, experiment.settings, experiment.seed, folder, running)


def _write_data_dir(experiment: Experiment, name: str, speaker_of: dict[str, str], **tables: dict[str, str]) -> None:
    folder = Path(experiment.work, "data", name)
    if claim_data_dir(folder, Path(experiment.corpora.get(name, experiment.work))):
        write_speakers(folder, speaker_of)
        for table, entries in tables.items():
            write_table(folder / f"{table}.scp", entries)
    say(f"  {name}: {len(speaker_of):,} recordings, {len(set(speaker_of.values())):,} speakers or kinds")


def data(experiment: Experiment) -> None:
    sources = Sources.read(experiment.corpora, experiment.seed)
    for name in experiment.corpora:
        if name in SOUND_FOLDERS:
            listed = [(kind, sound) for kind in SOUND_FOLDERS[name] for sound in sources.sounds.get(kind, [])]
            files = {f"{kind}-{sound.fingerprint}": sound.file for kind, sound in listed}
            _write_data_dir(experiment, name, {key: key.partition("-")[0] for key in files}, wav=files)
    parts = {f"{name}_train": [each for each in sources.train if each.corpus == name] for name in experiment.corpora}
    for name, speech in (parts | {"voxceleb1_test": sources.test}).items():
        if speech:
            entries = {each.id: each.wav_entry for each in speech}
            _write_data_dir(experiment, name, {each.id: each.speaker for each in speech}, wav=entries)
    sources.save(experiment.folder / LISTING)
    say(
        f"  {len(sources.trials):,} trials, {sources.trial_list or 'drawn from test/, since there is no veri_test.txt'}"
    )
    if sources.skipped:
        say(f"  {len(sources.skipped):,} skipped, such as {': '.join(sources.skipped[0])}")
    seconds, speakers = sum(each.rough_seconds for each in sources.train), {each.speaker for each in sources.train}
    needed = disk_bytes(seconds, len(sources.train), len(speakers), FrontEnd.find().feature_count, experiment.settings)
    free = shutil.disk_usage(experiment.work).free
    say(f"  Disk space: this run needs about {needed / 1e9:,.2f} GB in {experiment.work}; {free / 1e9:,.0f} GB is free")


def features(experiment: Experiment) -> None:
    with planned(experiment, 1) as plan:
        analysed, skipped = plan.analysis
    say(f"  {len(analysed):,} utterances; {len(skipped):,} skipped")


def augment(experiment: Experiment) -> None:
    with planned(experiment, 2) as plan:
        say(f"  {len(plan.copies()):,} copies pass the length filter")


def select(experiment: Experiment) -> None:
    with planned(experiment, 3) as plan:
        selected = plan.selected()
    entries = {each.id: f"{experiment.work}/{each.features}" for each in selected}
    _write_data_dir(experiment, "voxceleb_no_silence", {each.id: each.speaker for each in selected}, feats=entries)


def examples(experiment: Experiment) -> None:
    with planned(experiment, 4) as plan:
        say(f"  {len(plan.archives().training):,} archives")


def train(experiment: Experiment) -> None:
    with planned(experiment, 5) as plan:
        say(f"  {len(plan.curves)} iterations made {plan.folder}; pass it as --extractor")


def extract(experiment: Experiment) -> None:
    with planned(experiment, 6) as plan:
        for name, speech in {"train": plan.sources.train, "voxceleb1_test": plan.sources.test}.items():
            table = {
                each.id: f"{experiment.work}/{plan.vectors[each.id]}" for each in speech if each.id in plan.vectors
            }
            write_table(experiment.folder / "xvectors" / name / "xvector.scp", table)


def backend(experiment: Experiment) -> None:
    with planned(experiment, 7) as plan, atomic_folder(experiment.folder / "backend") as draft:
        folder = plan.backend()
        for name in ("mean.vec", "transform.mat", "plda", "scores"):
            shutil.copyfile(folder / name, draft / name)


def report(experiment: Experiment) -> None:
    from affectmap.recipes.voxceleb.report import write_report

    with planned(experiment, 8) as plan:
        write_report(experiment, plan)


STAGES = (data, features, augment, select, examples, train, extract, backend, report)
