"""Writing files so that a crash never leaves half of one, and telling whether files have changed."""

import ast
import errno
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from affectmap.errors import AffectmapError, say
from affectmap.places import PACKAGE


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".draft-{secrets.token_hex(4)}-{path.name}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block ends well."""
    if path.is_char_device() or path.is_block_device() or path.is_fifo():
        raise AffectmapError(f"{path} is a device or a pipe, and would be replaced. Name a file.")
    draft = _draft_of(path)
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. It takes the place of `path` only if the block ends well."""
    draft, outgoing = _draft_of(path), _draft_of(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            path.rename(outgoing)
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(outgoing, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write atomically. A file that already holds this text is left alone, so that nothing looks changed."""
    data = text.encode(errors="surrogateescape")
    if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data):
        with atomic_file(path) as draft:
            draft.write_bytes(data)


def read_text(path: Path) -> str:
    """Read a user's text file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise AffectmapError(f"{path} is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet: 'CSV UTF-8').")
    return text


def write_json(path: Path, value: Any, *, indent: int | None = 1) -> None:
    write_text(path, json.dumps(value, indent=indent) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise AffectmapError(f"{path} is not valid JSON ({error}). Restore it, or make it again.") from None


def digest(*values: Any) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest_of_files(paths: Iterable[Path]) -> str:
    return digest([(path.name, checksum(path)) for path in sorted(paths)])


def source_digest(*packages: str) -> str:
    """A fingerprint of every byte of the packages' source. It is quicker than `code_digest`, and changes more often."""
    return digest_of_files(
        path
        for package in packages
        for path in (PACKAGE / package).rglob("*")
        if path.suffix in (".py", ".html", ".js")
    )


@cache
def _meaning_of(path: Path) -> str:
    """A module's code without its comments, docstrings and layout."""
    tree = ast.parse(path.read_bytes())
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        if ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        pending += [each for each in node.body if isinstance(each, ast.ClassDef | ast.FunctionDef)]
    return ast.dump(tree)


def code_digest(*names: str) -> str:
    """A fingerprint of what the library's modules and packages do, such as "audio" or "extractors.whisper".

    Editing them makes the results that they stored stale, as editing a script in steps/job/ does.
    """
    paths = [PACKAGE.joinpath(*name.removeprefix("affectmap.").split(".")) for name in names]
    modules = {module for path in paths for module in (path.with_suffix(".py"), *path.rglob("*.py"))}
    return digest(names, [_meaning_of(module) for module in sorted(modules) if module.is_file()])


def file_state(path: str | Path) -> tuple[int, int, int] | None:
    """What changes when a file does, without opening it. The ctime catches copies that keep their mtime."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of a million files costs more than the call)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def try_lock(stream: IO[Any] | int, path: Path) -> bool:
    """Lock an open file unless another process has. The system frees the lock when its holder dies."""
    import fcntl

    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        raise AffectmapError(
            f"{path.parent} is on a file system without file locks (flock), which keep two runs apart. Use a folder "
            "on another one (--work, AFFECTMAP_CACHE), or ask for it to be mounted with locks (Lustre: -o flock)."
        ) from None
    return True


@contextmanager
def locked(path: Path, purpose: str) -> Iterator[None]:
    """Take turns with other processes."""
    import fcntl

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as stream:
        if not try_lock(stream, path):
            say(f"  waiting for another run ({purpose})")
            fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def is_litter(name: str) -> bool:
    """Hidden files and what archivers and file managers leave behind."""
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def walk(root: Path) -> Iterator[str]:
    """Every file below `root` but litter, in a fixed order. Links to folders are followed, loops are not."""

    def below(folder: str, ancestors: frozenset[str]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in ancestors:
            return
        with os.scandir(folder) as scan:
            entries = sorted((entry for entry in scan if not is_litter(entry.name)), key=lambda entry: entry.name)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path)):  # noqa: PTH112
                yield from below(entry.path, ancestors | {real})
            else:
                yield entry.path

    return below(str(root), frozenset())
