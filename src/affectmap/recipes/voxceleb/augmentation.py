"""The wav-reverberate commands that make reverb, noise, music and babble copies of an utterance."""

import random
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.jobs.runner import STORE
from affectmap.recipes.voxceleb.sources import SOUND_FOLDERS, ListedSound

NEEDS = {"babble": ("speech",), "music": ("music",), "noise": ("noise",), "reverb": SOUND_FOLDERS["rirs"]}
LINKS = STORE / "musan"  # Kaldi splits a list of noises at commas, so they get generated names


class Addition(NamedTuple):
    """A sound cut or looped to `seconds`. The ratio is of the whole utterance's power to this piece's."""

    sound: ListedSound
    start: float
    seconds: float
    snr_db: float


class Augmenter:
    def __init__(self, sounds: dict[str, list[ListedSound]], settings: dict[str, Any], seed: int) -> None:
        self._sounds, self._settings, self._seed = sounds, settings, seed
        self.kinds = [kind for kind, folders in NEEDS.items() if sounds.keys() & folders]

    def link_sounds(self, work: Path) -> None:
        (work / LINKS).mkdir(parents=True, exist_ok=True)
        for sound in (each for folder in SOUND_FOLDERS["musan"] for each in self._sounds.get(folder, [])):
            if not (link := work / LINKS / f"{sound.fingerprint}.wav").is_symlink():
                link.symlink_to(sound.file)

    def additions(self, key: str, kind: str, seconds: float) -> list[Addition]:
        draw, sounds = random.Random(f"{self._seed} {key} {kind}"), self._sounds[NEEDS[kind][0]]

        def placed() -> Iterator[tuple[ListedSound, float, float]]:
            if kind != "noise":
                count = draw.choice(self._settings["babble_talkers"]) if kind == "babble" else 1
                yield from ((sound, 0.0, seconds) for sound in draw.choices(sounds, k=count))
                return
            start = 0.0
            while start < seconds:
                sound = draw.choice(sounds)
                yield sound, start, min(sound.seconds, seconds - start)
                start += sound.seconds + self._settings["noise_gap_seconds"]

        return [
            Addition(sound, start, length, draw.choice(self._settings[f"{kind}_snr_db"]))
            for sound, start, length in placed()
            if length >= min(sound.leading_silence, sound.seconds)
        ]

    def wav_entry(self, key: str, kind: str, clean: str, seconds: float) -> str:
        """`clean` is the utterance's own wav.scp entry. The copy keeps its length and power."""
        if kind == "reverb":
            draw = random.Random(f"{self._seed} {key} {kind}")
            room = draw.choice([size for size in NEEDS[kind] if size in self._sounds])
            options = [f"--impulse-response={draw.choice(self._sounds[room]).file}"]
        else:
            added = self.additions(key, kind, seconds)
            lists = {
                "additive-signals": [
                    f"wav-reverberate --print-args=false --duration={each.seconds:.3f} "
                    f"{LINKS}/{each.sound.fingerprint}.wav - |"
                    for each in added
                ],
                "start-times": [f"{each.start:.3f}" for each in added],
                "snrs": [f"{each.snr_db:g}" for each in added],
            }
            options = [f"--{name}={','.join(values)}" for name, values in lists.items() if values]
        return shlex.join(["wav-reverberate", "--print-args=false", "--shift-output=true", *options, clean, "-"]) + " |"
