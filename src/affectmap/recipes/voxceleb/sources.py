"""Finding and listing VoxCeleb, MUSAN and the room impulse responses. Listing speech opens none of it."""

import re
import shlex
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import soundfile

from affectmap.audio.source import SAMPLE_RATE
from affectmap.errors import AffectmapError
from affectmap.files import digest, file_state, read_json, walk, write_json
from affectmap.recipes.voxceleb.trials import Trial, draw_trials, read_trials

HOMES = {
    "voxceleb1": "https://www.robots.ox.ac.uk/~vgg/data/voxceleb/vox1.html",
    "voxceleb2": "https://www.robots.ox.ac.uk/~vgg/data/voxceleb/vox2.html",
    "musan": "https://www.openslr.org/17",
    "rirs": "https://www.openslr.org/28",
}
SOUND_FOLDERS = {"musan": ("noise", "music", "speech"), "rirs": ("smallroom", "mediumroom")}
TRIAL_LISTS = ("veri_test.txt", "voxceleb1_test_v2.txt", "veri_test2.txt")
BYTES_A_SECOND = {"wav": 32_000, "flac": 18_000, "m4a": 8_000}  # only for the estimate of disk space
TEST_FOLDER = re.compile(r"/(?:vox1_)?test(?:_wav)?/")
CLIP_PATH = re.compile(r"(?:^|/)([^/\s]+)/([^/\s]+)/([^/\s]+)\.(?:wav|flac|m4a)$", re.IGNORECASE)


class ListedSpeech(NamedTuple):
    id: str
    speaker: str
    corpus: str
    file: str
    fingerprint: str
    rough_seconds: float

    @property
    def wav_entry(self) -> str:
        if self.file.lower().endswith(".wav"):
            return self.file
        source = shlex.quote(self.file)
        return f"ffmpeg -nostdin -v error -i {source} -ar {SAMPLE_RATE} -ac 1 -f wav -acodec pcm_s16le - |"


class ListedSound(NamedTuple):
    """A noise or a room response."""

    file: str
    fingerprint: str
    seconds: float = 0
    leading_silence: float = 0


def find_sources(parent: str | None) -> tuple[dict[str, str], list[str]]:
    """The folder of each source at hand, and a line for each that is not."""
    places = {name: Path(parent or "DIR", name) for name in HOMES}
    found = {name: str(place) for name, place in places.items() if parent and place.is_dir()}
    absent = [f"{name}: expected in {places[name]}; get it from {HOMES[name]}" for name in HOMES if name not in found]
    if "voxceleb1" not in found:
        raise AffectmapError("\n  ".join(["missing corpus", *absent, "--corpora DIR names the folder above them."]))
    return found, absent


def _measured(file: str, fingerprint: str) -> ListedSound:
    """Kaldi divides by a noise's power, so a cut must reach past the digital silence at its start."""
    try:
        with soundfile.SoundFile(file) as sound:
            if sound.samplerate != SAMPLE_RATE:
                raise AffectmapError(f"{file} is at {sound.samplerate} Hz. Resample it to {SAMPLE_RATE} Hz.")
            silent = next((index for index, block in enumerate(sound.blocks(SAMPLE_RATE // 10)) if block.any()), np.inf)
            return ListedSound(file, fingerprint, sound.frames / SAMPLE_RATE, (silent + 1) / 10)
    except soundfile.LibsndfileError as error:
        raise AffectmapError(f"{file} is not readable audio ({error.error_string}). Replace or remove it.") from None


@dataclass
class Sources:
    roots: dict[str, str]
    train: list[ListedSpeech] = field(default_factory=list)
    test: list[ListedSpeech] = field(default_factory=list)
    sounds: dict[str, list[ListedSound]] = field(default_factory=dict)
    trials: list[Trial] = field(default_factory=list)
    trial_list: str = ""  # empty if the trials were drawn
    skipped: list[tuple[str, str]] = field(default_factory=list)

    @classmethod
    def read(cls, roots: dict[str, str], seed: int) -> Self:
        sources = cls(roots)
        speech: dict[str, ListedSpeech] = {}
        for name in roots:
            if name in SOUND_FOLDERS:
                sources._list_sounds(name)
            else:
                sources._list_speech(name, speech)
        if not shutil.which("ffmpeg") and (coded := next((s for s in speech.values() if s.wav_entry != s.file), None)):
            raise AffectmapError(f"{coded.file} must be decoded by ffmpeg, which is not on PATH. Install it.")
        sources._split([speech[key] for key in sorted(speech)], seed)
        return sources

    def _list_speech(self, name: str, speech: dict[str, ListedSpeech]) -> None:
        root, before = self.roots[name], len(speech)
        for file in walk(Path(root)):
            if not (rate := BYTES_A_SECOND.get(file.rpartition(".")[2].lower())):
                continue
            match, state = CLIP_PATH.search(file[len(root) + 1 :]), file_state(file)
            if not match or not state:
                self.skipped.append((file, "it is not a file at <speaker>/<video>/<clip>, with no spaces in the names"))
            elif (key := "-".join(match.groups())) in speech:
                self.skipped.append((file, f"it has the same id as {speech[key].file}"))
            else:
                speech[key] = ListedSpeech(key, match[1], name, file, digest(file, state), state[0] / rate)
        if len(speech) == before:
            raise AffectmapError(f"{root} has no audio at <speaker>/<video>/<clip>. Unpack it from {HOMES[name]}.")

    def _list_sounds(self, name: str) -> None:
        root, found = self.roots[name], defaultdict(list)
        for file in walk(Path(root)):
            kinds = [folder for folder in file[len(root) :].split("/") if folder in SOUND_FOLDERS[name]]
            if kinds and file.lower().endswith(".wav"):
                fingerprint = digest(file, file_state(file))
                sound = _measured(file, fingerprint) if name == "musan" else ListedSound(file, fingerprint)
                if sound.leading_silence == np.inf:
                    self.skipped.append((file, "it is silent"))
                else:
                    found[kinds[0]].append(sound)
        if not found:
            folders = " or ".join(SOUND_FOLDERS[name])
            raise AffectmapError(f"{root} has no WAV files in a folder {folders}. Unpack it from {HOMES[name]}.")
        self.sounds |= found

    def _split(self, speech: list[ListedSpeech], seed: int) -> None:
        """Nobody who is in VoxCeleb1's test folder or in its trials trains anything."""
        root = Path(self.roots["voxceleb1"])
        lists = (path for name in TRIAL_LISTS for place in ("", "*/") for path in sorted(root.glob(place + name)))
        if path := next(lists, None):
            self.trial_list, self.trials = str(path), read_trials(path)
        in_trials = {key for trial in self.trials for key in trial[:2]}
        speakers = {
            each.speaker
            for each in speech
            if each.id in in_trials or (each.corpus == "voxceleb1" and TEST_FOLDER.search(each.file, len(str(root))))
        }
        self.train = [each for each in speech if each.speaker not in speakers]
        self.test = [each for each in speech if each.speaker in speakers]
        if absent := in_trials - {each.id for each in self.test}:
            raise AffectmapError(
                f"{path} names {len(absent)} clips that {root} lacks, such as {min(absent)}. Add them."
            )
        if len(speakers) < 2 or not self.train:
            raise AffectmapError(f"{root} needs training speakers in dev/ and at least two others in test/.")
        self.trials = self.trials or draw_trials({each.id: each.speaker for each in self.test}, seed)

    def save(self, path: Path) -> None:
        write_json(path, vars(self), indent=None)

    @classmethod
    def load(cls, path: Path) -> Self:
        sources = cls(**read_json(path))
        sources.train, sources.test = ([ListedSpeech(*row) for row in rows] for rows in (sources.train, sources.test))
        sources.sounds = {kind: [ListedSound(*row) for row in rows] for kind, rows in sources.sounds.items()}
        sources.trials = [Trial(*row) for row in sources.trials]
        return sources
