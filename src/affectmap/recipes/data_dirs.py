"""Writing data/<corpus>: a standard Kaldi data directory over the stored audio, features and VAD."""

from collections.abc import Sequence
from pathlib import Path

from affectmap.corpora.corpus import speaker_keys
from affectmap.errors import AffectmapError
from affectmap.extraction.pipeline import Clip
from affectmap.files import checksum, locked
from affectmap.kaldi.tables import write_speakers, write_table
from affectmap.scale import DIMENSIONS

MARKER = ".made-by-affectmap"


def claim_data_dir(folder: Path, source: Path) -> bool:
    """Whether to write `folder`. A user's own files are never overwritten."""
    if folder.resolve() == source.resolve():
        return False
    if folder.exists() and not (folder / MARKER).exists() and any(folder.iterdir()):
        raise AffectmapError(f"{folder} holds files that affectmap did not write. Move them, or use another --work.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).open("a").close()
    return True


def write_data_dir(folder: Path, clips: Sequence[Clip], work: Path) -> None:
    clips = [clip for clip in clips if clip.wav]
    keys = speaker_keys(clip.utterance for clip in clips)
    tables: dict[str, dict[str, object]] = {
        "wav.scp": {clip.utterance.id: f"{work}/{clip.wav}" for clip in clips},
        "utt2dur": {clip.utterance.id: clip.seconds for clip in clips},
        "spk2gender": {keys[clip.utterance.speaker]: clip.utterance.sex for clip in clips},
    }
    for label in ("emotion", *DIMENSIONS):
        values = {clip.utterance.id: getattr(clip.utterance, label) for clip in clips}
        tables[f"utt2{label}"] = {key: value for key, value in values.items() if value}
    if not all(tables["spk2gender"].values()):
        tables["spk2gender"] = {}
    derived = {
        "feats.scp": {clip.utterance.id: f"{work}/{clip.features}" for clip in clips if clip.features},
        "vad.scp": {clip.utterance.id: f"{work}/{clip.vad}" for clip in clips if clip.vad},
    }

    def state(name: str) -> str | None:
        return checksum(folder / name) if (folder / name).exists() else None

    with locked(folder / MARKER, f"writing {folder.name}"):
        before = state("wav.scp"), state("feats.scp")
        write_speakers(folder, {clip.utterance.id: keys[clip.utterance.speaker] for clip in clips})
        for name, table in (tables | derived).items():
            if table:
                write_table(folder / name, table)
            # Features that this stage does not know stay, unless what they were made from has changed.
            elif name in tables or before != (state("wav.scp"), state("feats.scp")):
                (folder / name).unlink(missing_ok=True)
