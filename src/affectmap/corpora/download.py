"""Downloading an archive into the user's cache, and unpacking it safely."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from affectmap.corpora.catalogue import CORPORA, Download
from affectmap.errors import AffectmapError, say
from affectmap.files import atomic_folder, locked
from affectmap.places import cache_folder

MOST_UNPACKED_BYTES = 20 * 10**9
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def _retrieve(download: Download, archive: Path) -> None:
    from affectmap.corpora.transfer import retrieve

    say(f"Downloading {download.url}")
    try:
        retrieve(download.url, download.checksum, archive)
    except AffectmapError as cause:
        raise AffectmapError(
            f"could not download {download.url} ({cause}). Try again, or get the file yourself and put it at {archive}."
        ) from None


def _check_size(sizes: Iterable[int]) -> None:
    if sum(sizes) > MOST_UNPACKED_BYTES:
        raise AffectmapError("it is far larger than expected")


def _unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            _check_size(member.file_size for member in zipped.infolist())
            zipped.extractall(folder)
        return
    # Only plain files are copied out, without their owners and modes: Kaldi's archives link to scripts elsewhere
    # in its tree, and tarfile's own filter needs Python 3.11.4.
    with tarfile.open(archive) as tar:
        _check_size(member.size for member in tar)
        for member in tar:
            if member.isfile() and (contents := tar.extractfile(member)):
                path = (folder / member.name).resolve()
                if not path.is_relative_to(folder.resolve()):
                    raise AffectmapError(f"{member.name} lies outside its folder")
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as stream:
                    shutil.copyfileobj(contents, stream)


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
            except (AffectmapError, *DAMAGE) as error:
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
