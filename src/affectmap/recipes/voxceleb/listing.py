"""The sources as data directories in data/, and the speech that those hold after a user's edits."""

from collections import defaultdict
from pathlib import Path

from affectmap.errors import say
from affectmap.files import digest, file_state, locked
from affectmap.jobs.runner import STORE
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.tables import Table
from affectmap.outputs import Owned
from affectmap.recipes import first_release
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.voxceleb.features import Utterance
from affectmap.recipes.voxceleb.sources import SOUND_FOLDERS, Sources

TEST = "voxceleb1_test"


def _origin(experiment: Experiment, name: str) -> dict[str, list[str]]:
    """VoxCeleb1 decides who is held out of either training set."""
    corpus = name.partition("_")[0]
    return {"roots": [experiment.corpora[each] for each in sorted({corpus, "voxceleb1"})]}


def _folder(experiment: Experiment, name: str) -> Path:
    """data/<name>, unless that holds the corpus itself, or lists another of the same name."""
    folder, origin = Path(experiment.work, "data", name), _origin(experiment, name)
    is_corpus = folder.resolve() in (Path(root).resolve() for root in origin["roots"])
    is_free = not is_corpus and Owned(folder).stamps().get("data", origin) == origin
    return folder if is_free else folder.with_name(f"{name}-{digest(origin)[:6]}")


def training_folders(experiment: Experiment) -> list[Path]:
    folders = (_folder(experiment, f"{name}_train") for name in experiment.corpora if name not in SOUND_FOLDERS)
    return [folder for folder in folders if folder.is_dir()]


def test_folder(experiment: Experiment) -> Path:
    return _folder(experiment, TEST)


def write_data_dirs(experiment: Experiment, sources: Sources) -> None:
    tables: dict[str, dict[str, Table]] = defaultdict(lambda: {"wav.scp": {}, "utt2spk": {}})

    def add(name: str, key: str, speaker: str, wav: str) -> None:
        tables[name]["wav.scp"][key], tables[name]["utt2spk"][key] = wav, speaker

    for name, kinds in SOUND_FOLDERS.items():
        for kind in kinds:
            for sound in sources.sounds.get(kind, []):
                add(name, f"{kind}-{sound.fingerprint}", kind, sound.file)
    for each in sources.train:
        add(f"{each.corpus}_train", each.id, each.speaker, each.wav_entry)
    for each in sources.test:
        add(TEST, each.id, each.speaker, each.wav_entry)
    with locked(experiment.work / STORE / "voxceleb.lock", "writing data directories"):
        for name, listed in tables.items():
            first_release.adopt_data_dir(folder := _folder(experiment, name))
            with Owned(folder).publishing("data", stamp=_origin(experiment, name)) as draft:
                DataDir(listed).write(draft)
            speakers = listed["utt2spk"].values()
            say(f"  {folder.name}: {len(speakers):,} recordings, {len(set(speakers)):,} speakers or kinds")


def utterances_in(folder: Path, sources: Sources) -> list[Utterance]:
    data = DataDir.read(folder, ("wav.scp", "utt2spk"))
    data.require_agreement("utt2spk")
    listed = {each.id: each for each in (*sources.train, *sources.test)}

    def utterance(key: str, wav: str) -> Utterance:
        speaker = data["utt2spk"][key]
        if (each := listed.get(key)) and each.wav_entry == wav:
            return Utterance(key, speaker, wav, each.file, each.fingerprint, each.rough_seconds)
        return Utterance(key, speaker, wav, wav, digest(wav, file_state(wav)))

    return [utterance(*entry) for entry in data["wav.scp"].items()]
