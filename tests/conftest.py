import functools
import http.server
import signal
import threading

import pytest
from hypothesis import settings

import affectmap
from tests.support import gridengine
from tests.support import slurm as real_slurm
from tests.support.commands import SHARED, recipe
from tests.support.stock import make_stock_folder

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=5000, max_examples=1000, database=None)
settings.load_profile("quick")
# A shell's background job ignores Ctrl-C, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def model():
    return affectmap.load()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The work folder of a finished demo. Tests must leave it as it is."""
    work = tmp_path_factory.mktemp("demo")
    recipe(work, "--nj", "4")
    return work


@pytest.fixture(scope="session")
def stock_folder(tmp_path_factory):
    return make_stock_folder(tmp_path_factory.mktemp("stock"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpora").is_dir():
        pytest.skip("needs real speech in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def slurm():
    if not real_slurm.is_installed():
        pytest.skip("needs Slurm's daemons and munge")
    with real_slurm.running_slurm() as env:
        yield env


@pytest.fixture(scope="session")
def sge():
    if not gridengine.is_installed():
        pytest.skip("needs Debian's Grid Engine")
    with gridengine.running_grid_engine() as env:
        yield env


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder that is served on loopback, and its address. The cache starts empty."""
    (folder := tmp_path / "served").mkdir()
    monkeypatch.setenv("AFFECTMAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as served:
        threading.Thread(target=served.serve_forever, args=(0.02,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{served.server_port}"
        served.shutdown()
