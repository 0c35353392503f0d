"""Kaldi's public VoxCeleb x-vector model."""

from pathlib import Path

from affectmap.corpora.catalogue import Download
from affectmap.corpora.download import fetch_archive
from affectmap.errors import AffectmapError
from affectmap.extractors.xvector.extractor import XvectorExtractor
from affectmap.places import cache_folder

# No checksum is published, so the contents are checked instead.
ARCHIVE = Download("https://kaldi-asr.org/models/7/0007_voxceleb_v2_1a.tar.gz")


def _network_folder(unpacked: Path) -> Path:
    if not (found := sorted(unpacked.rglob("final.raw"))):
        raise AffectmapError("it has no final.raw")
    return found[0].parent


def _check(unpacked: Path) -> None:
    folder = _network_folder(unpacked)
    if not (folder / "extract.config").exists():
        (folder / "extract.config").write_text("output-node name=output input=tdnn6.affine\n")
    XvectorExtractor(folder, "voxceleb").prepare("native")


def cached_folder() -> Path:
    return cache_folder() / "extractors" / "voxceleb"


def fetch_public_model() -> Path:
    return _network_folder(fetch_archive(ARCHIVE, cached_folder(), _check))
