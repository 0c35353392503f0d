"""From listed speech to the frames that the network trains on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.corpora.datadir_tools import evenly_thinned
from affectmap.errors import AffectmapError
from affectmap.files import digest, read_json
from affectmap.jobs.runner import Item, Jobs, Step, in_jobs_of
from affectmap.jobs.worker import OUTPUT, read_lines
from affectmap.kaldi.ark import read_entries
from affectmap.kaldi.frontend import NO_VOICED_FRAMES, FrontEnd
from affectmap.recipes.voxceleb.augmentation import Augmenter

FRAMES_A_SECOND = 100
MOST_UNREADABLE = 0.05  # Kaldi's own limit
UTTERANCES_A_JOB = 10_000


class Utterance(NamedTuple):
    id: str
    speaker: str
    wav: str  # its entry in wav.scp
    file: str
    fingerprint: str
    rough_seconds: float = 1.0


class Analysed(NamedTuple):
    id: str
    speaker: str
    wav: str
    features: str
    vad: str
    frames: int
    voiced_frames: int

    def item(self) -> Item:
        tables = {"feats.scp": self.features, "vad.scp": self.vad}
        return Item(self.id, digest(tables), tables, self.voiced_frames)


class Selected(NamedTuple):
    """Normalised voiced frames, of a clean utterance or of a copy."""

    id: str
    original: str
    speaker: str
    features: str
    frames: int


def _collect(job: Path) -> dict[str, tuple[str, str, int, int] | None]:
    features, vad = read_lines(job / OUTPUT), read_lines(job / "vad.scp")
    decisions = zip(vad, read_entries(vad.values()), strict=True)
    found = {key: (features[key], vad[key], len(voiced), int(voiced.sum())) for key, voiced in decisions}
    return {key: found.get(key) for key in read_json(job / "items.json")}


def analyse(
    jobs: Jobs, speech: Sequence[Utterance], front_end: FrontEnd
) -> tuple[dict[str, Analysed], list[tuple[str, str]]]:
    """MFCC and VAD of each usable utterance, and the file and reason of each other."""
    settings, split = (front_end.mfcc, front_end.vad), in_jobs_of(UTTERANCES_A_JOB)
    step = Step("features", "voxceleb/make_features.sh", settings, front_end.save, split=split, collect=_collect)
    items = [Item(each.id, each.fingerprint, {"wav.scp": each.wav}, each.rough_seconds) for each in speech]
    analysed, skipped = {}, []
    for each, result in zip(speech, jobs.map(step, items), strict=True):
        if result and result[-1]:
            analysed[each.id] = Analysed(each.id, each.speaker, each.wav, *result)
        else:
            skipped.append(
                (each.file, NO_VOICED_FRAMES if result else "Kaldi could not read it as 16-bit 16 kHz audio")
            )
    if len(skipped) > MOST_UNREADABLE * len(speech):
        file, reason = skipped[0]
        raise AffectmapError(
            f"{len(skipped)} of {len(speech)} utterances are unusable, such as {file}: {reason}. "
            f"Replace them; the logs in {jobs.work / step.folder} give each cause."
        )
    return analysed, skipped


def copies(clean: Sequence[Analysed], augmenter: Augmenter, subset: int) -> list[tuple[Analysed, Item]]:
    chosen = []
    for place, index in enumerate(evenly_thinned(range(len(clean) * len(augmenter.kinds)), subset)):
        each = clean[index // len(augmenter.kinds)]
        # An even stride over the copies could land on one kind alone, so the kinds take turns.
        kind = augmenter.kinds[place % len(augmenter.kinds)]
        entry = augmenter.wav_entry(each.id, kind, each.wav, each.frames / FRAMES_A_SECOND)
        tables = {"wav.scp": entry, "vad.scp": each.vad}
        chosen.append((each, Item(f"{each.id}-{kind}", digest(tables), tables, each.frames)))
    return chosen


def select_frames(
    jobs: Jobs, name: str, inputs: Sequence[tuple[Analysed, Item]], front_end: FrontEnd
) -> list[Selected]:
    split = in_jobs_of(UTTERANCES_A_JOB)
    step = Step(name, "voxceleb/select_frames.sh", asdict(front_end), front_end.save, split=split)
    locations = jobs.map(step, [item for _, item in inputs])
    return [
        Selected(item.key, each.id, each.speaker, location, each.voiced_frames)
        for (each, item), location in zip(inputs, locations, strict=True)
    ]


def of_speakers_with_enough(selected: Sequence[Selected], settings: dict[str, Any]) -> list[Selected]:
    counts = Counter(each.speaker for each in selected)
    kept = sorted(each for each in selected if counts[each.speaker] >= settings["min_utterances"])
    if len({each.speaker for each in kept}) < 2:
        raise AffectmapError(
            f"fewer than two speakers have {settings['min_utterances']} utterances of more than "
            f"{settings['min_frames']} voiced frames. Add speech, or lower the [filter] settings with --config."
        )
    return kept
