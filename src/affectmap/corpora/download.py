"""Downloading an archive into the user's cache, and unpacking it safely."""

import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

from affectmap.corpora.catalogue import CORPORA, Download
from affectmap.errors import AffectmapError, say
from affectmap.files import atomic_folder, locked
from affectmap.places import cache_folder

MOST_UNPACKED_BYTES = 20 * 10**9
TIMEOUT_SECONDS = 60


class _Progress:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self) -> None:
        self.total = self._done = 0

    def update(self, count: int) -> None:
        if sys.stderr.isatty() and self._done >> 20 != (self._done + count) >> 20:
            print(f"\r  {self._done >> 20} MB", end="", file=sys.stderr)
        self._done += count

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        say(f"\r  {self._done >> 20} MB")


def _retrieve(download: Download, archive: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    say(f"Downloading {download.url}")
    try:
        downloader = pooch.HTTPDownloader(progressbar=_Progress(), chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
        pooch.retrieve(download.url, download.checksum, archive.name, archive.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if str(error).startswith(("MD5", "SHA")) else type(error).__name__
        raise AffectmapError(
            f"could not download {download.url} ({cause}). Try again, or get the file yourself and put it at {archive}."
        ) from None


def _unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > MOST_UNPACKED_BYTES:
                raise zipfile.BadZipFile("it is far larger than expected")
            zipped.extractall(folder)
        return
    with tarfile.open(archive) as tar:
        # Links are left out: Kaldi's archives link to scripts elsewhere in its tree.
        files = [member for member in tar if member.isfile()]
        if sum(member.size for member in files) > MOST_UNPACKED_BYTES:
            raise tarfile.TarError("it is far larger than expected")
        tar.extractall(folder, files, filter="data")


def fetch_archive(download: Download, folder: Path, check: Callable[[Path], object]) -> Path:
    """Fill `folder` unless it exists. It appears only once `check` has accepted its contents."""
    archive = cache_folder() / "downloads" / f"{download.url.rpartition('/')[2]}"
    if folder.is_dir():
        return folder
    with locked(archive.with_name(f".{archive.name}.lock"), f"downloading {archive.name}"):
        if not folder.is_dir():
            was_there = archive.exists()
            if not was_there:
                _retrieve(download, archive)
            try:
                with atomic_folder(folder) as draft:
                    _unpack(archive, draft)
                    check(draft)
            except (AffectmapError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
                aside = shutil.move(archive, archive.with_name(f"{archive.name}.bad"))
                raise AffectmapError(
                    f"the archive from {download.url} is cut off or damaged ({error}). "
                    f"It is now {aside}. Try again, or put a whole copy at {archive}."
                ) from None
            if not was_there:
                archive.unlink()
    return folder


def downloaded_root(name: str) -> Path:
    return cache_folder() / "corpora" / name


def fetch_corpus(name: str) -> Path:
    known = CORPORA[name]
    if not known.download:
        raise AffectmapError(f"{known.title} cannot be downloaded. Get it from {known.home}, and use --corpora.")

    def check(folder: Path) -> None:
        if (found := len(known.read(folder).utterances)) != known.expected:
            raise AffectmapError(f"it holds {found} recordings, not {known.expected}")

    return fetch_archive(known.download, downloaded_root(name), check)
