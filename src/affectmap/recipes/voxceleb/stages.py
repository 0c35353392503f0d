"""The stages of the voxceleb recipe."""

import shutil
from pathlib import Path

from affectmap.errors import say
from affectmap.jobs.runner import NotComputed, earlier_stage
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.frontend import FrontEnd
from affectmap.kaldi.tables import write_table
from affectmap.outputs import Owned
from affectmap.recipes import first_release
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.voxceleb.plan import Plan
from affectmap.recipes.voxceleb.schedule import disk_bytes
from affectmap.recipes.voxceleb.sources import SOUND_FOLDERS, Sources
from affectmap.store import lists_only_stored

LISTING = "sources.json"
STEPS = "features copies select get_egs init train average combine xvector score_trials".split()


def planned(experiment: Experiment) -> Plan:
    sources, folder = Sources.load(experiment.folder / LISTING), experiment.folder / "extractor"
    return Plan(experiment.jobs, sources, experiment.settings, experiment.seed, folder, STEPS)


def _write_data_dir(experiment: Experiment, name: str, speaker_of: dict[str, str], **tables: dict[str, str]) -> None:
    folder = Path(experiment.work, "data", name)
    if folder.resolve() != Path(experiment.corpora.get(name, experiment.work)).resolve():
        first_release.adopt_data_dir(folder)
        with Owned(folder).publishing("data") as draft:
            DataDir({"utt2spk": speaker_of} | {f"{table}.scp": lines for table, lines in tables.items()}).write(draft)
    say(f"  {name}: {len(speaker_of):,} recordings, {len(set(speaker_of.values())):,} speakers or kinds")


def data(experiment: Experiment) -> None:
    if earlier_stage():  # listing a million files again would only delay the stage that was asked for
        if not (path := experiment.folder / LISTING).exists() or Sources.load(path).roots != experiment.corpora:
            raise NotComputed("data")
        return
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
    with experiment.owned.publishing("sources") as out:
        sources.save(out / LISTING)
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
    analysed, skipped = planned(experiment).analysis
    say(f"  {len(analysed):,} utterances; {len(skipped):,} skipped")


def augment(experiment: Experiment) -> None:
    say(f"  {len(planned(experiment).copies()):,} copies pass the length filter")


def select(experiment: Experiment) -> None:
    selected = planned(experiment).selected()
    entries = {each.id: f"{experiment.work}/{each.features}" for each in selected}
    _write_data_dir(experiment, "voxceleb_no_silence", {each.id: each.speaker for each in selected}, feats=entries)


def examples(experiment: Experiment) -> None:
    say(f"  {len(planned(experiment).archives().training):,} archives")


def train(experiment: Experiment) -> None:
    plan = planned(experiment)
    say(f"  {len(plan.curves)} iterations made {plan.folder}; pass it as --extractor")


def extract(experiment: Experiment) -> None:
    plan = planned(experiment)
    with experiment.owned.publishing("xvectors", expendable=lists_only_stored) as out:
        for name, speech in {"train": plan.sources.train, "voxceleb1_test": plan.sources.test}.items():
            found = (each.id for each in speech if each.id in plan.vectors)
            table = {key: f"{experiment.work}/{plan.vectors[key]}" for key in found}
            write_table(out / "xvectors" / name / "xvector.scp", table)


def backend(experiment: Experiment) -> None:
    folder = planned(experiment).backend()
    with experiment.owned.publishing("backend", whole=True) as out:
        (out / "backend").mkdir()
        for name in ("mean.vec", "transform.mat", "plda", "scores"):
            shutil.copyfile(folder / name, out / "backend" / name)


def report(experiment: Experiment) -> None:
    from affectmap.recipes.voxceleb.report import write_report

    with experiment.owned.publishing("report", whole=True) as out:
        write_report(experiment, planned(experiment), out / "results")
    say(f"  see {experiment.results / 'report.html'}")
