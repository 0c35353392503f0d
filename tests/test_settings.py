"""A recipe is a folder, and its settings are typed."""

import re
import shutil

import pytest

from affectmap.errors import AffectmapError
from affectmap.recipes.options import check_options
from affectmap.recipes.settings import load_recipe, load_settings
from tests.support import trees
from tests.support.commands import ROOT, recipe

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("egs/*/recipe.toml")))
def test_a_copy_of_any_recipe_is_the_same_recipe(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "egs" / name, "egs/mine")
    original, copy = load_recipe(name), load_recipe("mine")
    assert (copy.name, copy.kind, copy.settings) == ("mine", original.kind, original.settings)
    assert copy.stages == (original.stages and tmp_path / "egs/mine/stages.sh")


def test_a_copy_of_lui_runs_with_a_stage_of_the_users(tmp_path):
    mine = shutil.copytree(ROOT / "egs/lui", tmp_path / "mine")
    stages = (mine / "stages.sh").read_text()
    (mine / "stages.sh").write_text(stages.replace("list_data\n", 'list_data\nstage 0 "mine" touch "$exp/mine"\n'))
    trees.build(tmp_path / "corpora", "emodb")
    recipe(tmp_path, "--recipe", mine, "--corpora", tmp_path / "corpora", "--extractor", "lfpc", "--stop-stage", "0")
    (tmp_path / "exp/mine/mine").unlink()
    assert "Run stage 1 first" in recipe(tmp_path, "--recipe", mine, "--stage", "2", status=1).stderr
    assert not (tmp_path / "exp/mine/mine").exists()


@pytest.mark.parametrize(
    ("base", "text", "message"),
    [
        ("tuned", "[training]\ndropout = -3", "training.dropout cannot be -3. Input should be greater than or equal"),
        ("open", "[regression]\ntuen = true", "unknown setting 'regression.tuen'. Did you mean 'regression.tune'?"),
        ("open", "[regresion]\ntune = true", "unknown setting 'regresion'"),
        ("open", "[regression]\ntune = 1", "regression.tune cannot be 1"),
        ("open", "[regression]\ncosts = [nan]", "regression.costs cannot be nan"),
        ("open", "[regression]\ncosts = []", "regression.costs cannot be []"),
        ("open", '[experiment]\nprotocols = ["speakers"]', "experiment.protocols cannot be 'speakers'"),
        ("open", "regression = 3", "regression cannot be 3"),
        ("lui", "[classifiers]\nfolds = 2.5", "classifiers.folds cannot be 2.5"),
    ],
)
def test_a_bad_setting_is_named_with_its_file_in_a_config_and_in_a_derived_recipe(tmp_path, base, text, message):
    (config := tmp_path / "config.toml").write_text(text)
    (tmp_path / "recipe.toml").write_text(f'base = "{base}"\n{text}')
    for path, arguments in ((config, (base, config)), (tmp_path / "recipe.toml", (str(tmp_path),))):
        with pytest.raises(AffectmapError, match=re.escape(f"{path}: {message}")):
            load_settings(*arguments)


def test_a_derived_recipe_has_its_bases_kind_and_stages(tmp_path):
    (tmp_path / "recipe.toml").write_text('base = "lui"\n[classifiers]\ncost = 2')
    derived = load_recipe(str(tmp_path))
    assert (derived.stages, derived.settings["classifiers"]["cost"]) == (ROOT / "egs/lui/stages.sh", 2)
    with pytest.raises(AffectmapError, match="does not take --train"):
        check_options({"recipe": str(tmp_path), "train": "emotale", "work": str(tmp_path)})


def test_another_checkouts_recipe_of_the_same_name_is_used_only_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "egs/open").mkdir(parents=True)
    (tmp_path / "egs/open/recipe.toml").write_text('base = "open"\n[experiment]\nseed = 7\n')
    assert [load_settings(name)["experiment"]["seed"] for name in ("open", "demo", "egs/open")] == [0, 0, 7]
