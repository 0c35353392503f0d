"""The stages of the voxceleb recipe. Each reads the files of those before it, and looks up only its own jobs."""

import shutil
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.extraction.pipeline import xvector_step
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.extractors.xvector.saving import save_xvector_folder
from affectmap.files import digest_of_files, read_json, write_json
from affectmap.jobs.machine import usable_memory
from affectmap.kaldi.frontend import FrontEnd
from affectmap.kaldi.tables import read_table
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.voxceleb import listing, network, schedule
from affectmap.recipes.voxceleb.augmentation import Augmenter
from affectmap.recipes.voxceleb.backend import score_trials
from affectmap.recipes.voxceleb.device import Workload, find_device, forecast
from affectmap.recipes.voxceleb.examples import make_archives
from affectmap.recipes.voxceleb.features import (
    Analysed,
    Selected,
    analyse,
    copies,
    of_speakers_with_enough,
    select_frames,
)
from affectmap.recipes.voxceleb.sources import Sources
from affectmap.recipes.voxceleb.staging import Stages
from affectmap.recipes.voxceleb.tables import (
    read_archives,
    read_locations,
    read_rows,
    write_archives,
    write_locations,
    write_rows,
)
from affectmap.recipes.voxceleb.training import train_network

# In the experiment's folder.
SOURCES, UNUSABLE, CURVES = "sources.json", "data/unusable.json", "curves.json"
TRAIN, TEST, COPIES, NO_SILENCE = "data/train", "data/voxceleb1_test", "data/copies", "data/no_silence"
EGS, EXTRACTOR, XVECTORS, BACKEND = "egs", "extractor", "xvectors", "backend"

stages = Stages()


def _sources(experiment: Experiment) -> Sources:
    return Sources.load(experiment.folder / SOURCES)


def _analysed(experiment: Experiment, part: str) -> list[Analysed]:
    return read_rows(experiment.folder / part, Analysed, experiment.work)


def _scp_of(part: str) -> Path:
    return Path(XVECTORS, Path(part).name, "xvector.scp")


def _seed(experiment: Experiment) -> int:
    return experiment.seed


def _state_of_data_dirs(experiment: Experiment) -> object:
    folders = [*listing.training_folders(experiment), listing.test_folder(experiment)]
    tables = (folder / name for folder in folders for name in ("wav.scp", "utt2spk"))
    return digest_of_files(filter(Path.is_file, tables)), FrontEnd.find()


def _say_needs(experiment: Experiment, sources: Sources) -> None:
    seconds, count = sum(each.rough_seconds for each in sources.train), len(sources.train)
    settings, speakers = experiment.settings, len({each.speaker for each in sources.train})
    workload = Workload(FrontEnd.find().feature_count, speakers, settings)
    disk = schedule.disk_bytes(seconds, count, speakers, workload.feature_count, settings)
    free = shutil.disk_usage(experiment.work).free
    say(f"  Disk space: this run needs about {disk / 1e9:,.2f} GB in {experiment.work}; {free / 1e9:,.0f} GB is free")
    memory = schedule.submit_memory_bytes(count + len(sources.test))
    say(
        f"  Memory: besides its jobs, this run needs about {memory / 1e9:,.1f} GB on this machine; "
        f"{usable_memory() / 1e9:,.1f} GB is free"
    )
    device = find_device(experiment.jobs, workload, afresh=False)
    say(forecast(experiment.jobs, device, workload, schedule.expected_iterations(seconds, count, settings)))


@stages.add(also=lambda experiment: (experiment.corpora, experiment.seed))
def data(experiment: Experiment, out: Path) -> None:
    """List the sources, and say what the run will need."""
    sources = Sources.read(experiment.corpora, experiment.seed)
    listing.write_data_dirs(experiment, sources)
    sources.save(out / SOURCES)
    origin = sources.trial_list or "drawn from test/, since there is no veri_test.txt"
    say(f"  {len(sources.trials):,} trials, {origin}")
    if sources.skipped:
        say(f"  {len(sources.skipped):,} skipped, such as {': '.join(sources.skipped[0])}")
    _say_needs(experiment, sources)


@stages.add(reads=[SOURCES], also=_state_of_data_dirs)
def features(experiment: Experiment, out: Path) -> None:
    """MFCC and VAD of the clean speech."""
    sources = _sources(experiment)
    train = [each for folder in listing.training_folders(experiment) for each in listing.utterances_in(folder, sources)]
    test = listing.utterances_in(listing.test_folder(experiment), sources)
    if shared := {each.speaker for each in train} & {each.speaker for each in test}:
        raise AffectmapError(
            f"speaker {min(shared)} is in {listing.test_folder(experiment)} and in a training set. Keep them in one."
        )
    analysed, unusable = analyse(experiment.jobs, [*train, *test], FrontEnd.find())
    for part, speech in {TRAIN: train, TEST: test}.items():
        write_rows(out / part, Analysed, [analysed[each.id] for each in speech if each.id in analysed], experiment.work)
    write_json(out / UNUSABLE, unusable)
    say(f"  {len(analysed):,} utterances; {len(unusable):,} skipped")


@stages.add(reads=[SOURCES, TRAIN], settings=["augmentation", "filter"], also=_seed)
def augment(experiment: Experiment, out: Path) -> None:
    """The network's input for the augmented copies."""
    settings, least = experiment.settings["augmentation"], experiment.settings["filter"]["min_frames"]
    augmenter = Augmenter(_sources(experiment).sounds, settings, experiment.seed)
    augmenter.link_sounds(experiment.jobs.work)
    # A copy has its original's VAD, so those that the length filter would drop are never made.
    inputs = copies(_analysed(experiment, TRAIN), augmenter, settings["subset"])
    inputs = [(each, item) for each, item in inputs if each.voiced_frames > least]
    write_rows(
        out / COPIES, Selected, select_frames(experiment.jobs, "copies", inputs, FrontEnd.find()), experiment.work
    )
    say(f"  {len(inputs):,} copies pass the length filter")


@stages.add(reads=[TRAIN, COPIES], settings=["filter"])
def select(experiment: Experiment, out: Path) -> None:
    """The network's input for the clean speech, joined with the copies."""
    settings, clean = experiment.settings["filter"], _analysed(experiment, TRAIN)
    inputs = [(each, each.item()) for each in clean if each.voiced_frames > settings["min_frames"]]
    selected = select_frames(experiment.jobs, "select", inputs, FrontEnd.find())
    del clean, inputs  # at full size they are gigabytes
    kept = of_speakers_with_enough(
        [*selected, *read_rows(experiment.folder / COPIES, Selected, experiment.work)], settings
    )
    write_rows(out / NO_SILENCE, Selected, kept, experiment.work)
    say(f"  {len(kept):,} utterances of {len({each.speaker for each in kept}):,} speakers")


@stages.add(reads=[NO_SILENCE], settings=["examples"], also=_seed)
def examples(experiment: Experiment, out: Path) -> None:
    """Archives of chunks to train on."""
    selected = read_rows(experiment.folder / NO_SILENCE, Selected, experiment.work)
    archives = make_archives(experiment.jobs, selected, experiment.settings["examples"], experiment.seed)
    write_archives(out / EGS, archives, experiment.work)
    say(f"  {len(archives.training):,} archives")


@stages.add(reads=[EGS], settings=["network", "training"], also=_seed)
def train(experiment: Experiment, out: Path) -> None:
    """The network, as an extractor's folder."""
    archives, front_end = read_archives(experiment.folder / EGS, experiment.work), FrontEnd.find()
    workload = Workload(front_end.feature_count, archives.speakers, experiment.settings)
    final, curves = train_network(experiment.jobs, archives, workload, experiment.seed)
    folder, layers = experiment.folder / EXTRACTOR, experiment.settings["network"]
    extractor = XvectorExtractor(folder, "voxceleb-trained", training_corpora=list(experiment.corpora))
    node, shortest = network.embedding_node(layers), network.shortest_chunk(layers)
    save_xvector_folder(extractor, front_end, experiment.jobs.work / final, node, shortest)
    write_json(out / CURVES, curves)
    say(f"  {len(curves)} iterations made {folder}; pass it as --extractor")


@stages.add(reads=[EXTRACTOR, TRAIN, TEST])
def extract(experiment: Experiment, out: Path) -> None:
    """An x-vector for each clean utterance."""
    parts = {part: [each.item() for each in _analysed(experiment, part)] for part in (TRAIN, TEST)}
    step = xvector_step(open_extractor(experiment.folder / EXTRACTOR))
    locations = iter(experiment.jobs.map(step, [item for items in parts.values() for item in items]))
    for part, items in parts.items():
        write_locations(out / _scp_of(part), {item.key: next(locations) for item in items}, experiment.work)


@stages.add(reads=[SOURCES, TRAIN, XVECTORS], settings=["backend"])
def backend(experiment: Experiment, out: Path) -> None:
    """LDA, PLDA and the trials' scores."""
    train, test = (read_locations(experiment.folder / _scp_of(part), experiment.work) for part in (TRAIN, TEST))
    trials = [trial for trial in _sources(experiment).trials if trial.first in test and trial.second in test]
    speaker_of = {
        key: speaker for key, speaker in read_table(experiment.folder / TRAIN / "utt2spk").items() if key in train
    }
    size = min(experiment.settings["backend"]["lda_size"], experiment.settings["network"]["embedding_size"])
    folder = score_trials(experiment.jobs, train | test, speaker_of, trials, size)
    (out / BACKEND).mkdir()
    for name in ("mean.vec", "transform.mat", "plda", "scores"):
        shutil.copyfile(folder / name, out / BACKEND / name)


@stages.add(reads=[SOURCES, UNUSABLE, CURVES, BACKEND])
def report(experiment: Experiment, out: Path) -> None:
    """Error rates and training curves."""
    from affectmap.recipes.voxceleb.report import write_report

    sources, folder = _sources(experiment), experiment.folder
    sources.skipped += read_json(folder / UNUSABLE)
    write_report(experiment, sources, folder / BACKEND / "scores", read_json(folder / CURVES), out / "results")
    say(f"  see {experiment.results / 'report.html'}")
