"""The package as users install it, and the shape of its source."""

import ast
import sys
from graphlib import TopologicalSorter

import pytest

from affectmap import __version__, files
from tests.support.commands import ROOT, result_tables, rows_of, run
from tests.support.speech import speech, write

# Each may import only those before it. Modules directly in the package are plumbing that any may use.
LAYERS = (
    "audio kaldi corpora jobs extractors extraction regression evaluation prediction report training recipes cli"
).split()


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_flow_one_way(layer):
    package = ROOT / "src/affectmap"
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set(LAYERS)
    for path in (package / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0)
                for name in (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names):
                    if name.startswith("affectmap."):
                        assert name.split(".")[1] not in LAYERS[LAYERS.index(layer) + 1 :], f"{path} imports {name}"


def test_no_import_cycle_is_left():
    """Imports inside functions count. The package's own __init__ only names the public classes, late."""
    source = ROOT / "src"
    paths = {".".join(path.relative_to(source).with_suffix("").parts): path for path in source.rglob("[a-z]*.py")}
    needs = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                needs[name] |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)} & paths.keys()
    assert "affectmap.outputs" in needs["affectmap.recipes.experiment"]
    TopologicalSorter(needs).prepare()


def test_a_comment_does_not_outdate_stored_results_but_code_does(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "PACKAGE", tmp_path)
    digests = []
    for text in ('def f():\n    "One."\n    return 1', "def f():  # two\n\n    return 1", "def f():\n    return 2"):
        (tmp_path / "loss.py").write_text(text)
        files._meaning_of.cache_clear()
        digests.append(files.code_digest("loss"))
    assert digests[0] == digests[1] != digests[2]


def test_the_wheel_works_outside_the_checkout_without_torch(tmp_path, demo):
    run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT])
    run([sys.executable, "-m", "venv", tmp_path / "env"])
    run([tmp_path / "env/bin/pip", "install", "--no-compile", "-c", ROOT / "requirements.txt", *tmp_path.glob("*.whl")])
    (folder := tmp_path / "anywhere").mkdir()

    def installed(*arguments, **options):
        return run([tmp_path / "env/bin/affectmap", *arguments], cwd=folder, env={"PATH": "/usr/bin:/bin"}, **options)

    clip = write(folder / "a.wav", speech())
    assert __version__ in installed("--version").stdout
    assert "missing  torch extra" in installed("doctor").stdout
    assert rows_of(installed("predict", clip))["status"].tolist() == ["ok"]
    installed("run")
    assert result_tables(folder, "demo") == result_tables(demo, "demo")
