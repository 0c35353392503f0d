import sys

import pytest

from tests.support.commands import ROOT, run


def tool(*arguments, **options):
    return run([sys.executable, ROOT / "utils/data_dir.py", *arguments], **options)


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "wav.scp").write_text("r2 b.wav\nr1 sox a.flac -t wav - |\n")
    (folder / "segments").write_text("b-1 r2 0 1\na-1 r1 0 1\na-2 r1 1 2\nc-1 gone 0 1\n")
    (folder / "utt2spk").write_text("a-1 a\na-2 a\nb-1 b\nc-1 c\n")
    return folder


def test_fix_sorts_names_what_it_drops_and_keeps_the_old_tables(data):
    before = (data / "segments").read_text()
    assert "not unique and in byte order" in tool("validate", data, status=1).stderr
    assert "dropped 1 utterance(s): c-1" in tool("fix", data).stderr
    tool("validate", data)
    assert (data / "spk2utt").read_text() == "a a-1 a-2\nb b-1\n"
    assert next(data.glob(".backup/*/segments")).read_text() == before


def test_split_then_combine_gives_the_original(data, tmp_path):
    tool("fix", data)
    parts = tool("split", data, "9").stdout.splitlines()
    assert len(parts) == 3
    tool("combine", tmp_path / "whole", *parts)
    for name in ("wav.scp", "segments", "utt2spk", "spk2utt"):
        assert (tmp_path / "whole" / name).read_text() == (data / name).read_text()


def test_subset_never_overwrites(data, tmp_path):
    tool("fix", data)
    (tmp_path / "list").write_text("b\n")
    tool("subset", data, tmp_path / "b", "--spk-list", tmp_path / "list")
    assert (tmp_path / "b/wav.scp").read_text() == "r2 b.wav\n"
    assert "already has files" in tool("subset", data, tmp_path / "b", "--count", "1", status=1).stderr
