"""The one rule for every command's output: in a folder, affectmap replaces only what it wrote.

A ledger in the folder holds the checksum of each file as it was written. Any other file is the user's:
it is kept, or the command stops and says why.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from affectmap.errors import AffectmapError, say
from affectmap.files import checksum, locked, read_json, write_json

PRIVATE = ".affectmap"  # holds the ledger, locks and drafts


def refuse_overwriting(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """A file that is named as an output may be replaced, unless it is also an input, by any name or link."""
    if output.exists():
        status = output.stat()
        for path in filter(None, inputs):
            with suppress(OSError, ValueError):
                if os.path.samestat(status, os.stat(path)):  # noqa: PTH116 (there may be a million inputs)
                    raise AffectmapError(f"{output} is also an input, so it is not replaced. Name another output.")


class Owned:
    """A folder that affectmap writes in. Files belong to groups, and a group is replaced as a whole.

    The ledger is {"files": {name: [group, checksum]}, "stamps": {group: anything}}. While a group is being moved in,
    a file has its old and its new checksum, so that a kill never makes it look like the user's.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.private = folder, folder / PRIVATE
        self._path = self.private / "ledger.json"

    @property
    def has_ledger(self) -> bool:
        return self._path.is_file()

    def _read(self) -> dict[str, Any]:
        return read_json(self._path) if self.has_ledger else {"files": {}, "stamps": {}}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        with locked(self.private / "ledger.lock", f"writing in {self.folder}"):
            ledger = self._read()
            yield ledger
            write_json(self._path, ledger)

    def _checksum(self, name: str) -> str | None:
        path = self.folder / name
        return checksum(path) if path.is_file() else "not a file" if os.path.lexists(path) else None

    def stamps(self) -> dict[str, Any]:
        """What each group was last published with."""
        return self._read()["stamps"]

    def files(self, group: str) -> dict[str, str | None]:
        """The checksum that each of the group's files has now, or None if it is gone."""
        return {name: self._checksum(name) for name, (owner, *_) in self._read()["files"].items() if owner == group}

    def is_users(self, name: str) -> bool:
        """Whether there is such a file, and a user made or edited it."""
        return self._checksum(name) not in (None, *self._read()["files"].get(name, [])[1:])

    def require_free(self, names: Iterable[str]) -> None:
        """Stop before any work that could not be published."""
        if taken := [name for name in names if self.is_users(name)]:
            raise self._in_the_way(taken)

    def _in_the_way(self, names: list[str]) -> AffectmapError:
        others = f" (and {len(names) - 1} more: {', '.join(names[1:6])})" if names[1:] else ""
        return AffectmapError(
            f"{self.folder / names[0]}{others} would be replaced, but affectmap did not write it, or it has been "
            "edited since. Move or delete it, or write to another folder."
        )

    def adopt(self, groups: Mapping[str, Mapping[str, str]]) -> None:
        """Take over files from before there were ledgers. Each group gives the checksums of its own."""
        with self._changing() as ledger:
            files = {name: [group, value] for group, checksums in groups.items() for name, value in checksums.items()}
            ledger["files"] = files | ledger["files"]

    @contextmanager
    def publishing(
        self,
        group: str,
        *,
        stamp: Any = None,
        whole: bool = False,
        keep_deletions: bool = False,
        expendable: Callable[[Path], bool] = lambda path: False,
        yielding: Iterable[str] = (),
    ) -> Iterator[Path]:
        """Yield an empty folder. If the block ends well, its files take the place of the group's earlier ones.

        A user's edit stays if its file came out as it did last time. If it did not, nothing is changed and the
        command stops, unless the user's file is `expendable`, or ours is one of those `yielding` to it.
        With `whole`, the old files go before the new ones come, so that a kill never leaves a mix.
        """
        self.private.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(prefix="draft-", dir=self.private))
        try:
            yield draft
            new = {str(path.relative_to(draft)): checksum(path) for path in sorted(draft.rglob("*")) if path.is_file()}
            with self._changing() as ledger:
                moving = self._to_move(ledger["files"], new, keep_deletions, expendable, set(yielding))
                if moving:
                    ledger["stamps"].pop(group, None)
                    for name in moving:
                        ledger["files"][name] = [group, self._checksum(name), new[name]]
                    write_json(self._path, ledger)
                self._remove(ledger, [name for name in _names_in(ledger, group) if name not in new])
                for name in moving if whole else ():
                    (self.folder / name).unlink(missing_ok=True)
                for name in moving:
                    (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(draft / name, self.folder / name)
                ledger["files"] |= {name: [group, value] for name, value in new.items()}
                if stamp is not None:
                    ledger["stamps"][group] = stamp
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _to_move(
        self,
        recorded: dict[str, list[str]],
        new: dict[str, str],
        keep_deletions: bool,
        expendable: Callable[[Path], bool],
        yielding: set[str],
    ) -> list[str]:
        moving, kept, taken = list[str](), list[str](), list[str]()
        for name, value in new.items():
            present, ours = self._checksum(name), recorded.get(name, [])[1:]
            if present == value:
                continue
            if ours == [value] and (present or keep_deletions):
                kept.append(name)
            elif present is None or present in ours or expendable(self.folder / name):
                moving.append(name)
            else:
                (kept if name in yielding else taken).append(name)
        if taken:
            raise self._in_the_way(taken)
        if kept:
            say(f"  keeping your edits in {self.folder}: {', '.join(kept)}")
        return moving

    def withdraw(self, groups: Iterable[str]) -> list[str]:
        """Remove groups that are out of date, and return the names of the files that went."""
        with self._changing() as ledger:
            names = []
            for group in groups:
                ledger["stamps"].pop(group, None)
                names += _names_in(ledger, group)
            return self._remove(ledger, names)

    def _remove(self, ledger: dict[str, Any], names: Iterable[str]) -> list[str]:
        removed = []
        for name in names:
            ours = ledger["files"].pop(name)[1:]
            if (present := self._checksum(name)) is None:
                continue
            if present not in ours:
                say(f"  {self.folder / name} is out of date, but it stays, since you edited it")
                continue
            (self.folder / name).unlink()
            removed.append(name)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.folder / parent).rmdir()
        return removed


def _names_in(ledger: dict[str, Any], group: str) -> list[str]:
    return [name for name, (owner, *_) in ledger["files"].items() if owner == group]
