"""A Kaldi data directory as a set of tables, whatever they mean."""

from collections.abc import Collection, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from affectmap.errors import AffectmapError
from affectmap.kaldi.tables import Table, read_table, spk2utt_of, write_table

REQUIRED_FOR_EACH_UTTERANCE = ("utt2spk", "segments", "feats.scp", "vad.scp")


def keyed_by(name: str) -> str | None:
    """What a table's keys are, or None for a file that is no table."""
    if name.endswith(("~", ".bak", ".old", ".orig", ".tmp")):
        return None
    if name == "wav.scp" or name.startswith("reco2"):
        return "recording"
    if name == "cmvn.scp" or name.startswith("spk2"):
        return "speaker"
    return "utterance" if name in (*REQUIRED_FOR_EACH_UTTERANCE, "text") or name.startswith("utt2") else None


@dataclass
class DataDir:
    """spk2utt is not among the tables: it is always made from utt2spk."""

    tables: dict[str, Table]
    folder: Path = Path()  # for messages and relative paths

    @classmethod
    def read(cls, folder: Path, names: Container[str] | None = None) -> Self:
        """Every table in the folder, or those of `names` that are there."""
        if not (folder / "wav.scp").is_file() and not (folder / "utt2spk").is_file():
            raise AffectmapError(f"{folder} is not a data directory: it has no wav.scp and no utt2spk.")
        paths = (path for path in sorted(folder.iterdir()) if path.name != "spk2utt" and keyed_by(path.name))
        wanted = (path for path in paths if path.is_file() and (names is None or path.name in names))
        return cls({path.name: read_table(path) for path in wanted}, folder)

    def __getitem__(self, name: str) -> Table:
        return self.tables.get(name, {})

    @property
    def listing(self) -> str:
        """The name of the table that lists the utterances."""
        return next((name for name in ("segments", "wav.scp") if name in self.tables), "utt2spk")

    @property
    def utterances(self) -> list[str]:
        return sorted(self[self.listing])

    def recording_of(self, utterance: str) -> str:
        return self["segments"][utterance].split()[0] if "segments" in self.tables else utterance

    def complete_utterances(self) -> set[str]:
        lists = (set(self[name]) for name in REQUIRED_FOR_EACH_UTTERANCE if name in self.tables)
        listed = set(self.utterances).intersection(*lists)
        return {each for each in listed if "wav.scp" not in self.tables or self.recording_of(each) in self["wav.scp"]}

    def require_agreement(self, name: str, advice: str = "") -> None:
        """Stop unless the table `name`, if it is there, has the same utterances as the directory."""
        if not self[self.listing]:
            raise AffectmapError(f"{self.folder / self.listing} lists no utterances. Add some.")
        if name in self.tables and (odd := self[name].keys() ^ self[self.listing].keys()):
            raise AffectmapError(
                f"{self.folder}: {len(odd)} utterance(s), such as '{min(odd)}', are in only one of {self.listing} and "
                f"{name}. {advice}'affectmap data fix {self.folder}' drops them from every table."
            )

    def only(self, utterances: Collection[str]) -> "DataDir":
        wanted = {
            "utterance": set(utterances),
            "recording": set(map(self.recording_of, utterances)),
            "speaker": {self["utt2spk"][utterance] for utterance in utterances},
        }
        tables = {
            name: {key: table[key] for key in wanted[str(keyed_by(name))] if key in table}
            for name, table in self.tables.items()
        }
        return DataDir(tables, self.folder)

    def write(self, folder: Path) -> None:
        for name, table in (self.tables | {"spk2utt": spk2utt_of(self["utt2spk"])}).items():
            write_table(folder / name, table)
