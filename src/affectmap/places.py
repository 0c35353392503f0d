"""Where the recipe tree, the bundled models and the user's cache are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
BUNDLED_MODELS = PACKAGE / "models"
IS_CHECKOUT = not (PACKAGE / "recipe_tree").is_dir()
RECIPE_TREE = PACKAGE.parents[1] if IS_CHECKOUT else PACKAGE / "recipe_tree"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("AFFECTMAP_CACHE") or user_cache_path("affectmap")).absolute()


def usable_cores() -> int:
    """The cores that this process was given, which under a scheduler is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
