"""One rule for every command: in a folder, affectmap replaces only what it wrote."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectmap.errors import AffectmapError
from affectmap.files import write_text
from affectmap.outputs import Owned, refuse_overwriting
from tests.support.commands import AFFECTMAP, ROOT, RUN_SH, affectmap, run
from tests.support.speech import speech, write

NAMES = st.sampled_from(["a", "b", "sub/c"])
FILES = st.dictionaries(NAMES, st.sampled_from(["one", "two"]))


def publish(folder, files, **options):
    with Owned(folder).publishing("group", **options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".affectmap" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes().decode(errors="replace") for path in paths}


@given(st.lists(NAMES | FILES, max_size=8), st.booleans())
def test_no_sequence_of_runs_and_edits_loses_a_users_file(tmp_path_factory, actions, whole):
    folder, theirs = tmp_path_factory.mktemp("owned"), {}
    for action in actions:
        before = contents(folder)
        if isinstance(action, str):
            (folder / action).parent.mkdir(exist_ok=True)
            (folder / action).write_text(theirs.setdefault(action, "theirs"))
            continue
        try:
            publish(folder, action, whole=whole)
            assert contents(folder) == action | theirs
        except AffectmapError:
            assert action.keys() & theirs
            assert contents(folder) == before


def test_a_kill_while_moving_in_leaves_nothing_that_looks_like_the_users(tmp_path, monkeypatch):
    publish(tmp_path, {"a": "one", "b": "one"}, stamp=1)
    moves = [shutil.move]
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(shutil, "move", lambda *paths: moves.pop()(*paths))
        publish(tmp_path, {"a": "two", "b": "two"}, stamp=2)
    assert (contents(tmp_path), Owned(tmp_path).stamps()) == ({"a": "two", "b": "one"}, {})
    publish(tmp_path, {"a": "three", "b": "three"})
    assert contents(tmp_path) == {"a": "three", "b": "three"}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_any_name(tmp_path, link):
    (tmp_path / "in").write_text("")
    link(tmp_path / "in", tmp_path / "out")
    with pytest.raises(AffectmapError, match="is also an input"):
        refuse_overwriting(tmp_path / "out", [None, "absent", tmp_path / "in"])


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "a.wav", speech())
    (tmp_path / "list.csv").write_text("file\na.wav\n")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/wav.scp").write_text("a a.wav\n")
    (tmp_path / "in/utt2spk").write_text("a a\n")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "in_the_way"),
    [
        ([*AFFECTMAP, "embed", "a.wav", "--out", "out"], "out/xvector.ark"),
        ([*AFFECTMAP, "data", "split", "in", "1"], "in/split1utt/1/wav.scp"),
        ([*AFFECTMAP, "data", "subset", "in", "out"], "out/wav.scp"),
        ([*AFFECTMAP, "data", "combine", "out", "in"], "out/wav.scp"),
        ([ROOT / "steps/condition.sh", "lfpc", "in", "out"], "out/utt2spk"),
        ([ROOT / "steps/extract_xvectors.sh", "lfpc", "in", "out"], "out/xvector.scp"),
        ([RUN_SH, "--engine", "native"], "exp/demo/experiment.json"),
        ([RUN_SH, "--engine", "native"], "data/synthetic-rated/wav.scp"),
        ([ROOT / "steps/condition.sh", "lfpc", "in", "in"], None),
        ([*AFFECTMAP, "predict", "list.csv", "--out", "list.csv"], None),
        ([*AFFECTMAP, "adapt", "list.csv", "--out", "out"], "out/model.json"),
    ],
)
def test_a_command_stops_rather_than_replace_an_input_or_a_users_file(folder, command, in_the_way):
    if in_the_way:
        (folder / in_the_way).parent.mkdir(parents=True)
        (folder / in_the_way).write_text('{"a": "mine"}\n')
    before = contents(folder)
    assert "affectmap: error: " in run(command, cwd=folder, status=1).stderr
    assert before.items() <= contents(folder).items()


def test_embed_keeps_its_input_an_earlier_result_and_a_users_folder(folder):
    (folder / "e/.work").mkdir(parents=True)
    (folder / "e/.work/mine").write_text("mine")
    affectmap("embed", "a.wav", "--engine", "kaldi", "--out", "e", cwd=folder)
    before = contents(folder / "e")
    assert before[".work/mine"] == "mine"
    assert "is also an input" in affectmap("embed", "--out", "e", "e/utterances.csv", cwd=folder, status=1).stderr
    assert "earlier ones in e are kept" in affectmap("embed", "--out", "e", "in/utt2spk", cwd=folder, status=1).stderr
    assert contents(folder / "e") == before

    shutil.rmtree(folder / "e/.affectmap")  # as the first release left it
    affectmap("embed", "a.wav", "--extractor", "lfpc", "--out", "e", cwd=folder)
    assert len(contents(folder / "e")["xvector.ark"]) < len(before["xvector.ark"])


def test_a_pipe_that_is_named_as_an_output_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "out.csv")
    with pytest.raises(AffectmapError, match="device or a pipe"):
        write_text(tmp_path / "out.csv", "text")
    assert (tmp_path / "out.csv").is_fifo()
