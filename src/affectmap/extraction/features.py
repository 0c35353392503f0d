"""What steps/make_mfcc.sh and steps/compute_vad.sh do: from a data directory's tables to jobs, and back."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from affectmap.corpora.corpus import Corpus
from affectmap.corpora.datadir import audio_of
from affectmap.corpora.reading import settle
from affectmap.errors import AffectmapError
from affectmap.files import digest, file_state, write_text
from affectmap.jobs.runner import Item, Jobs, NotComputed, Step
from affectmap.jobs.worker import OUTPUT, read_lines
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.frontend import NO_DITHER, Options, conf_text, read_conf
from affectmap.kaldi.tables import Table, spk2utt_of, write_table
from affectmap.outputs import Owned
from affectmap.places import RECIPE_TREE
from affectmap.store import lists_only_stored, look_up, place_in_store

KALDI_TABLES = ("wav.scp", "segments", "utt2spk", "feats.scp", "vad.scp")
UNREADABLE_AUDIO = (
    "Kaldi reads only 16-bit WAV at the rate in mfcc.conf. steps/condition.sh converts any audio, "
    "and sets aside what cannot be used."
)


def fingerprint_of(location: str) -> str:
    """Of an entry in an ark. A stored one never changes."""
    return digest(place_in_store(location) or (location, file_state(location.rpartition(":")[0] or location)))


def absolute(location: str) -> str:
    """Jobs run in the work folder, and Kaldi takes a relative path from the current one."""
    return location if location.startswith("/") else f"{Path.cwd()}/{location}"


def audio_items(data: DataDir) -> dict[str, Item]:
    """Each utterance's audio as a job's input. With segments, `lines` also has the recording's entry."""
    items = {}
    for key, wav in data["wav.scp"].items() if "segments" not in data.tables else ():
        if stored := look_up(wav):
            items[key] = Item(key, stored.value["content"], {"wav.scp": wav}, stored.value["seconds"])
    others = Corpus(utterances=[each for each in audio_of(data) if each.id not in items])
    settle(others)
    for each in others.utterances:
        lines = {"wav.scp": f"cd {shlex.quote(str(Path.cwd()))} || exit; {each.file} |" if each.is_pipe else each.file}
        if "segments" in data.tables:
            times = f"{each.start} {each.end or -1}" + (f" {each.channel - 1}" if each.channel else "")
            lines["segments"] = f"{digest(each.file)} {times}"
        items[each.id] = Item(each.id, each.fingerprint, lines)
    return items


def map_each(jobs: Jobs, step: Step, groups: Iterable[Iterable[Item]]) -> list[dict[str, Any]]:
    """Each group's results by key. All run as one array of jobs."""
    listed = [list(group) for group in groups]
    results = iter(jobs.map(step, [item for group in listed for item in group]))
    return [{item.key: next(results) for item in group} for group in listed]


def _write_recordings(job: Path, items: Sequence[Item]) -> None:
    """With segments, wav.scp is keyed by recording, so that each is read once."""
    if "segments" in items[0].lines:
        write_table(job / "wav.scp", {item.lines["segments"].split()[0]: item.lines["wav.scp"] for item in items})


def mfcc_of(jobs: Jobs, datas: Sequence[DataDir], options: Options, script: str = "make_mfcc.sh") -> list[Table]:
    """The directories must all have segments, or all have none."""
    options = options | NO_DITHER
    step = Step(
        "mfcc",
        script,
        options,
        write_conf=lambda conf: write_text(conf / "mfcc.conf", conf_text(options)),
        write_job=_write_recordings,
        advice=UNREADABLE_AUDIO,
    )
    groups = (sorted(audio_items(data).values(), key=lambda item: item.lines["wav.scp"]) for data in datas)
    return [{key: f"{jobs.work}/{at}" for key, at in found.items()} for found in map_each(jobs, step, groups)]


def _count_voiced_frames(job: Path) -> dict[str, tuple[str, int]]:
    from affectmap.kaldi.ark import read_entries

    locations = read_lines(job / OUTPUT)
    decisions = read_entries(locations.values())
    return {key: (location, int(next(decisions).sum())) for key, location in locations.items()}


def vad_of(jobs: Jobs, datas: Sequence[DataDir], options: Options, script: str = "compute_vad.sh") -> list[Table]:
    step = Step(
        "vad",
        script,
        options,
        write_conf=lambda conf: write_text(conf / "vad.conf", conf_text(options)),
        collect=_count_voiced_frames,
    )
    groups = (
        (Item(key, fingerprint_of(at), {"feats.scp": absolute(at)}) for key, at in data["feats.scp"].items())
        for data in datas
    )
    return [{key: f"{jobs.work}/{at}" for key, (at, _) in found.items()} for found in map_each(jobs, step, groups)]


def stale_features(data: DataDir) -> list[str]:
    """The utterances whose audio has changed since their features were made. Only stored features can tell."""
    audio = audio_items(data) if "wav.scp" in data.tables else {}
    stored = ((key, look_up(at)) for key, at in data["feats.scp"].items() if key in audio)
    return [key for key, features in stored if features and features.fingerprint != audio[key].fingerprint]


def stale_vad(data: DataDir) -> list[str]:
    """The utterances whose features have changed since their VAD was made."""

    def is_stale(key: str, features: str) -> bool:
        vad, stored = look_up(data["vad.scp"].get(key, "")), look_up(features)
        # The first release gave a VAD the fingerprint of its audio.
        return vad is not None and vad.fingerprint not in (fingerprint_of(features), stored and stored.fingerprint)

    return [key for key, features in data["feats.scp"].items() if is_stale(key, features)]


def drop_stale_features(folder: Path) -> None:
    """Take away a feats.scp or vad.scp of ours that no longer describes the directory."""
    data = DataDir.read(folder, KALDI_TABLES)
    utterances = data[data.listing].keys()
    if "feats.scp" in data.tables and (data["feats.scp"].keys() != utterances or stale_features(data)):
        Owned(folder).withdraw(["feats.scp", "vad.scp"])
    elif "vad.scp" in data.tables and (data["vad.scp"].keys() != utterances or stale_vad(data)):
        Owned(folder).withdraw(["vad.scp"])


def _options(name: str, given: Path | None, folder: Path) -> Options:
    places = (place / "conf" / name for place in (folder, Path(), RECIPE_TREE))
    return read_conf(given or next(path for path in places if path.is_file()))


def _add_table(
    name: str, compute: Callable[[Sequence[DataDir], Options], list[Table]], wanted: Iterable[tuple[DataDir, Options]]
) -> None:
    alike = defaultdict(list)
    for data, options in wanted:
        alike[tuple(options.items()), "segments" in data.tables].append(data)
    for (settings, _), datas in alike.items():
        try:
            tables = compute(datas, dict(settings))
        except NotComputed:
            # What a user made in this stage's place is left to the later steps, which check that it fits.
            if not all(name in data.tables for data in datas):
                raise
            continue
        for data, table in zip(datas, tables, strict=True):
            with Owned(data.folder).publishing(name, expendable=lists_only_stored) as draft:
                write_table(draft / name, table)
            if "utt2spk" in data.tables and not (data.folder / "spk2utt").exists():
                write_table(data.folder / "spk2utt", spk2utt_of(data["utt2spk"]))
            drop_stale_features(data.folder)


def make_mfcc(jobs: Jobs, folders: Sequence[Path], config: Path | None, script: str) -> None:
    datas = [DataDir.read(folder, KALDI_TABLES) for folder in folders]
    for data in datas:
        if "wav.scp" not in data.tables:
            raise AffectmapError(f"{data.folder} has no wav.scp. Add one, with a line 'utterance path' for each.")
        data.require_agreement("utt2spk")
    wanted = [(data, _options("mfcc.conf", config, data.folder)) for data in datas]
    _add_table("feats.scp", lambda alike, options: mfcc_of(jobs, alike, options, script), wanted)


def require_features(data: DataDir) -> None:
    advice = f"Run steps/make_mfcc.sh {data.folder}"
    if "feats.scp" not in data.tables:
        raise AffectmapError(f"{data.folder} has no feats.scp. {advice} first.")
    data.require_agreement("feats.scp", f"{advice} again, or ")
    if stale := stale_features(data):
        raise AffectmapError(
            f"{data.folder}: the audio of {len(stale)} utterance(s), such as '{stale[0]}', has changed since "
            f"feats.scp was made. {advice} again."
        )


def compute_vad(jobs: Jobs, folders: Sequence[Path], config: Path | None, script: str) -> None:
    datas = [DataDir.read(folder, KALDI_TABLES) for folder in folders]
    for data in datas:
        require_features(data)
    wanted = [(data, _options("vad.conf", config, data.folder)) for data in datas]
    _add_table("vad.scp", lambda alike, options: vad_of(jobs, alike, options, script), wanted)
