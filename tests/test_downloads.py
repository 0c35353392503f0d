import io
import shutil
import tarfile
from dataclasses import replace

import pytest

from affectmap.corpora.catalogue import CORPORA, Download
from affectmap.corpora.download import downloaded_root, fetch_corpus
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.xvector import public_model
from tests.support import trees
from tests.support.slurm import free_port


def publish(server, monkeypatch, name, checksum=None, extra=0):
    folder, address = server
    tree = trees.build(folder / "tree", name)
    shutil.make_archive(folder / name, "zip", folder / "tree")
    download = Download(f"{address}/{name}.zip", checksum)
    monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], download=download, expected=len(tree.truth) + extra))
    return tree


@pytest.mark.parametrize("name", ["emotale", "emodb", "ravdess"])
def test_a_corpus_is_downloaded_once(server, monkeypatch, name):
    tree = publish(server, monkeypatch, name)
    root = fetch_corpus(name)
    assert len(CORPORA[name].read(root).utterances) == len(tree.truth)
    (server[0] / f"{name}.zip").unlink()
    assert fetch_corpus(name) == root


@pytest.mark.parametrize(("fault", "message"), [({"checksum": "md5:00"}, "checksum is wrong"), ({"extra": 1}, "not 9")])
def test_a_wrong_download_leaves_no_corpus(server, monkeypatch, fault, message):
    publish(server, monkeypatch, "emodb", **fault)
    with pytest.raises(AffectmapError, match=message):
        fetch_corpus("emodb")
    assert not downloaded_root("emodb").exists()


@pytest.fixture
def archive(server, monkeypatch):
    monkeypatch.setattr(public_model, "ARCHIVE", Download(f"{server[1]}/model.tar.gz"))
    return server[0] / "model.tar.gz"


def test_the_public_model_survives_a_cut_off_archive(archive, stock_folder):
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        tar.add(stock_folder, "0007_voxceleb_v2_1a/exp/xvector_nnet_1a")
    whole = archive.read_bytes()
    archive.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(AffectmapError, match="cut off or damaged"):
        find_extractor("voxceleb")
    assert not public_model.cached_folder().exists()
    archive.write_bytes(whole)
    assert find_extractor("voxceleb").checksum == find_extractor(stock_folder).checksum


def test_an_archive_cannot_write_outside_its_folder(archive, tmp_path):
    with tarfile.open(archive, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("../../escaped"), io.BytesIO())
    with pytest.raises(AffectmapError, match="damaged"):
        find_extractor("voxceleb")
    assert not list(tmp_path.rglob("escaped"))


def test_without_a_network_the_error_says_where_the_file_goes(server, monkeypatch, tmp_path):
    address = f"http://127.0.0.1:{free_port()}/model.tar.gz"
    monkeypatch.setattr(public_model, "ARCHIVE", Download(address))
    with pytest.raises(AffectmapError) as error:
        find_extractor("voxceleb")
    assert address in str(error.value)
    assert str(tmp_path / "cache/downloads/model.tar.gz") in str(error.value)
