"""The subcommands that look after the installation: fetch and doctor."""

import platform
import shutil
import sys
from collections.abc import Iterator

import click

from affectmap import __version__
from affectmap.errors import AffectmapError, say


@click.command()
@click.option("--recipe", default="open", help="Default: open.")
@click.option("--extractor", help="Default: the recipe's.")
@click.option("--engine", type=click.Choice(["kaldi", "native"]), default="kaldi", help="native skips Kaldi.")
@click.option("--corpora", help="Say that you hold the corpora in this folder, so that none is downloaded.")
@click.option("--cuda", is_flag=True, help="Also Kaldi's CUDA build (4 GB), with which the voxceleb recipe trains.")
def fetch(recipe: str, extractor: str | None, engine: str, corpora: str | None, cuda: bool) -> None:
    """Download all that a recipe needs, so that it can then run with no network."""
    from affectmap.kaldi.binaries import install_kaldi
    from affectmap.recipes.fetching import fetch_for

    fetch_for(recipe, extractor, engine, with_corpora=corpora is None)
    if cuda:
        install_kaldi("cuda")
    say(f"The {recipe} recipe now needs no network.")


def _findings() -> Iterator[tuple[str, bool, str]]:
    from affectmap.corpora.catalogue import CORPORA
    from affectmap.corpora.download import downloaded_root
    from affectmap.extractors.catalogue import find_extractor
    from affectmap.extractors.extras import has_torch, install_advice
    from affectmap.extractors.whisper.weights import has_weights
    from affectmap.extractors.xvector.public_model import cached_folder
    from affectmap.kaldi.binaries import cuda_kaldi, installed_kaldi
    from affectmap.prediction.model import load

    try:
        load()
        yield "bundled model", True, "affectmap predict is ready"
    except (AffectmapError, ImportError, OSError) as error:
        yield "bundled model", False, f"{error} Install affectmap again."
    try:
        kaldi = installed_kaldi()
        yield "Kaldi", bool(kaldi), kaldi or "a recipe installs it on first use, and so does 'affectmap fetch'"
        yield (
            "Kaldi for a GPU",
            bool(cuda_kaldi()),
            "to train the voxceleb recipe: affectmap fetch --recipe voxceleb --cuda",
        )
    except AffectmapError as error:
        yield "Kaldi", False, str(error)
    yield "torch extra", has_torch(), f"for training, and hf: extractors. {install_advice()}"
    cached = has_weights(find_extractor("whisper").settings)
    yield "Whisper's weights", cached, "affectmap fetch --recipe demo --extractor whisper"
    yield "VoxCeleb extractor", cached_folder().is_dir(), "affectmap fetch --recipe demo --extractor voxceleb"
    for name in (name for name, known in CORPORA.items() if known.download):
        yield name, downloaded_root(name).is_dir(), "affectmap fetch --recipe open, or hold it under --corpora"
    uses = {"bash": "the recipes", "ffmpeg": "VoxCeleb 2's m4a files", "sbatch": "--cmd slurm", "qsub": "--cmd sge"}
    for program, use in uses.items():
        yield program, bool(shutil.which(program)), f"for {use}"


@click.command()
def doctor() -> None:
    """Say what is installed and what is missing."""
    from affectmap.places import cache_folder, usable_cores

    print(f"affectmap {__version__}, Python {platform.python_version()}, {platform.platform()}, {usable_cores()} cores")
    print(f"cache: {cache_folder()}")
    findings = list(_findings())
    for name, is_present, remark in findings:
        print(f"{'ok' if is_present else 'missing':8} {name:20} {remark}")
    sys.exit(0 if findings[0][1] else 1)  # everything else is optional
