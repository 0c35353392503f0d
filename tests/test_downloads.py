import hashlib
import io
import random
import shutil
import tarfile
from dataclasses import replace
from types import SimpleNamespace

import pytest
import requests

from affectmap.corpora import transfer
from affectmap.corpora.catalogue import CORPORA, Download
from affectmap.corpora.download import downloaded_root, fetch_corpus
from affectmap.errors import AffectmapError
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.xvector import public_model
from tests.support import trees
from tests.support.flaky_server import DROP_AFTER, flaky_server
from tests.support.slurm import free_port

pytestmark = pytest.mark.quick
PAYLOAD = random.Random(0).randbytes(1 << 20)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses that a download asked for, which take no time here."""
    asked = []
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=asked.append))
    return asked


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


def md5(data):
    return f"md5:{hashlib.md5(data).hexdigest()}"


def test_a_corpus_arrives_through_a_refused_agent_a_dropped_connection_and_a_429(server, monkeypatch, pauses):
    tree = publish(server, monkeypatch, "emodb")
    zipped = (server[0] / "emodb.zip").read_bytes()
    with flaky_server(zipped, ["hang up", "429 7", "drop", "503"]) as flaky:
        assert requests.get(flaky.url, timeout=60).status_code == 403
        monkeypatch.setitem(CORPORA, "emodb", replace(CORPORA["emodb"], download=Download(flaky.url, md5(zipped))))
        assert len(CORPORA["emodb"].read(fetch_corpus("emodb")).utterances) == len(tree.truth)
    assert (len(pauses), pauses[1]) == (4, 7)


def test_a_download_resumes_for_as_long_as_it_gets_further(tmp_path):
    with flaky_server(PAYLOAD, ["drop"] * 7) as flaky:
        transfer.retrieve(flaky.url, md5(PAYLOAD), tmp_path / "file")
    assert flaky.starts == [number * DROP_AFTER for number in range(8)]
    assert (tmp_path / "file").read_bytes() == PAYLOAD


def test_a_span_resumes_within_itself_and_is_never_taken_for_the_whole(tmp_path):
    with flaky_server(PAYLOAD, ["drop", "none", "ignore range"]) as flaky:
        transfer.retrieve(flaky.url, md5(PAYLOAD[9:300_000]), tmp_path / "file", range(9, 300_000))
        assert flaky.starts == [9, 9 + DROP_AFTER]
        with pytest.raises(AffectmapError, match="no byte ranges"):
            transfer.retrieve(flaky.url, None, tmp_path / "file", range(9, 300_000))


@pytest.mark.parametrize("then", ["ignore range", "change"])
def test_a_download_starts_again_where_it_cannot_resume(tmp_path, then):
    with flaky_server(PAYLOAD, ["drop", then]) as flaky:
        transfer.retrieve(flaky.url, None, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == flaky.payload


@pytest.mark.parametrize(
    ("faults", "tries", "message"),
    [
        (["404"], 1, "answered 404 Not Found"),
        (["502"] * 9, 6, "answered 502 Bad Gateway"),
        (["429 soon"] * 9, 6, "answered 429 Too Many Requests"),
        (["429 3600"], 1, "asks to wait 60 minutes"),
        (["hang up"] * 9, 6, "the connection failed"),
    ],
)
def test_a_download_that_cannot_succeed_shows_the_status_and_leaves_nothing(tmp_path, pauses, faults, tries, message):
    with flaky_server(PAYLOAD, faults) as flaky, pytest.raises(AffectmapError, match=message):
        transfer.retrieve(flaky.url, None, tmp_path / "file")
    assert len(pauses) + 1 == tries
    assert not list(tmp_path.iterdir())
