"""What steps/extract_xvectors.sh does: one vector for each utterance of a data directory, by either engine."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from affectmap.errors import AffectmapError, say
from affectmap.extraction.conditioning import condition_data, is_normalised, read_audio_dir
from affectmap.extraction.features import KALDI_TABLES, absolute, audio_items, fingerprint_of, map_each
from affectmap.extraction.misfits import require_fit
from affectmap.extraction.pipeline import xvector_step
from affectmap.extraction.workers import embed_clips
from affectmap.extractors.catalogue import open_extractor
from affectmap.extractors.protocol import Extractor
from affectmap.files import digest, read_json, write_json
from affectmap.jobs.runner import Item, Jobs, NotComputed, Step, earlier_stage
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.frontend import NO_VOICED_FRAMES
from affectmap.kaldi.tables import Table, read_table, write_table
from affectmap.outputs import Owned
from affectmap.store import lists_only_stored, look_up, step_of

SCP, MADE_BY, REASONS = "xvector.scp", "made_by.json", "utt2reason"


class Vectors(NamedTuple):
    locations: Table
    reasons: Table  # 'status reason' for each utterance that got none


def _voiced_frames(data: DataDir) -> dict[str, int]:
    stored = {key: look_up(location) for key, location in data["vad.scp"].items()}
    counts = {key: vad.value[1] for key, vad in stored.items() if vad}
    if foreign := [key for key in stored if key not in counts]:
        from affectmap.kaldi.ark import read_entries

        decisions = read_entries(data["vad.scp"][key] for key in foreign)
        counts |= {key: int((each != 0).sum()) for key, each in zip(foreign, decisions, strict=True)}
    return counts


def _by_kaldi(jobs: Jobs, datas: Sequence[DataDir], extractor: Extractor, script: str) -> list[dict[str, Any]]:
    def item(data: DataDir, key: str, frames: int) -> Item:
        lines = {name: absolute(data[name][key]) for name in ("feats.scp", "vad.scp")}
        return Item(key, digest(*map(fingerprint_of, lines.values())), lines, frames)

    voiced = [_voiced_frames(data) for data in datas]
    groups = (
        [item(data, key, frames) for key, frames in sorted(counts.items()) if frames]
        for data, counts in zip(datas, voiced, strict=True)
    )
    unvoiced = {"status": "no_speech", "reason": NO_VOICED_FRAMES}
    found = map_each(jobs, xvector_step(extractor, script), groups)
    return [dict.fromkeys(counts, unvoiced) | results for counts, results in zip(voiced, found, strict=True)]


def _natively(jobs: Jobs, datas: Sequence[DataDir], extractor: Extractor) -> list[dict[str, Any]]:
    """The native engine starts from the audio, so it conditions what has not been."""

    def is_ready(data: DataDir) -> bool:
        ways = {is_normalised(wav) for wav in data["wav.scp"].values()}
        return ways == {extractor.normalise} and "segments" not in data.tables

    raw = [data for data in datas if not is_ready(data)]
    made = dict(zip(map(id, raw), condition_data(jobs, raw, extractor.normalise) if raw else (), strict=True))
    step = Step("embedding", embed_clips, extractor.checksum, extractor.copy_to, code=extractor.code)
    step.memory_gb = extractor.memory_gb
    ready = (made[id(data)].data if id(data) in made else data for data in datas)
    found = map_each(jobs, step, (audio_items(data).values() for data in ready))
    for data, results in zip(datas, found, strict=True):
        for clip in made[id(data)].clips if id(data) in made else ():
            if clip.skipped:
                results[clip.utterance.id] = {"status": clip.skipped.status, "reason": clip.skipped.reason}
    return [{key: results[key] for key in data.utterances} for data, results in zip(datas, found, strict=True)]


def vectors_of(
    jobs: Jobs, datas: Sequence[DataDir], extractor: Extractor, engine: str, script: str = "extract_xvectors.sh"
) -> list[Vectors]:
    found = _by_kaldi(jobs, datas, extractor, script) if engine == "kaldi" else _natively(jobs, datas, extractor)
    return [
        Vectors(
            {key: f"{jobs.work}/{value}" for key, value in results.items() if isinstance(value, str)},
            {
                key: " ".join(f"{value['status']} {value['reason']}".split())
                for key, value in results.items()
                if isinstance(value, dict)
            },
        )
        for results in found
    ]


def _read_fitting(folder: Path, extractor: Extractor, engine: str) -> DataDir:
    if engine != "kaldi":
        return read_audio_dir(folder)
    data = DataDir.read(folder, KALDI_TABLES)
    data.require_agreement("utt2spk")
    require_fit(data, extractor)
    return data


def _write(folder: Path, vectors: Vectors, extractor: Extractor, engine: str) -> None:
    steps = sorted({str(step_of(location)) for location in vectors.locations.values()})
    maker = {"extractor": str(extractor.folder), "name": extractor.name, "checksum": extractor.checksum}
    with Owned(folder).publishing("vectors", expendable=lists_only_stored) as draft:
        write_table(draft / SCP, vectors.locations)
        write_json(draft / MADE_BY, maker | {"engine": engine, "steps": steps})
        if vectors.reasons:
            write_table(draft / REASONS, vectors.reasons)
    if vectors.reasons and not earlier_stage():
        say(f"  {folder / REASONS} lists {len(vectors.reasons)} utterance(s) that got no vector")


def extract_xvectors(
    jobs: Jobs, extractor: Extractor, engine: str, pairs: Sequence[tuple[Path, Path]], script: str
) -> None:
    """Each pair is a data directory, and the folder for its vectors."""
    if earlier_stage():  # vectors that a user has put in this stage's place are used as they are
        pairs = [(data, out) for data, out in pairs if not Owned(out).is_users(SCP) or maker_of(out / SCP)]
    datas = [_read_fitting(data, extractor, engine) for data, _ in pairs]
    try:
        found = vectors_of(jobs, datas, extractor, engine, script)
    except NotComputed:
        makers = (maker_of(out / SCP) if (out / SCP).is_file() else None for _, out in pairs)
        is_elsewhere = all((out / "store").is_dir() for _, out in pairs)  # the step was run by hand
        if is_elsewhere and all(maker and maker[0].checksum == extractor.checksum for maker in makers):
            return
        raise
    if pairs and not any(vectors.locations for vectors in found):
        key, reason = next(iter(found[0].reasons.items()))
        raise AffectmapError(f"no utterance got a vector. In {pairs[0][0]}, '{key}': {reason.partition(' ')[2]}.")
    for (_, out), vectors in zip(pairs, found, strict=True):
        _write(out, vectors, extractor, engine)


def maker_of(scp: Path) -> tuple[Extractor, str] | None:
    """The extractor and engine behind every vector of an scp file, if that is known and it has not changed since."""
    try:
        maker = read_json(scp.with_name(MADE_BY))
        extractor = open_extractor(Path(maker["extractor"]))
        steps = {step_of(location) for location in read_table(scp).values()}
        if extractor.checksum != maker["checksum"] or not steps <= set(maker["steps"]):
            return None
        extractor.name = maker["name"]
        return extractor, maker["engine"]
    except (OSError, AffectmapError, KeyError, TypeError):
        return None
