"""The package as users install it, and the shape of its source."""

import ast
import sys

import pytest

from affectmap import __version__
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
