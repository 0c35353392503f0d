#!/usr/bin/env python3
from pathlib import Path

import click

from affectmap.extraction.importing import import_vectors
from affectmap.extractors.given.extractor import GivenVectors
from affectmap.recipes.scripts import AnyPath, run_script


@click.command()
@click.argument("file", type=AnyPath)
@click.argument("pairs", type=AnyPath, nargs=-1, required=True, metavar="DATA OUT [DATA OUT]...")
def main(file: Path, pairs: tuple[Path, ...]) -> None:
    """Write OUT/xvector.scp for the utterances of DATA, from your own vectors in FILE.

    FILE is an scp, an ark, an .npz or a CSV file, keyed by utterance, by file or by the file's stem.
    """
    if len(pairs) % 2:
        raise click.UsageError(f"{pairs[-1]} has no OUT after it.")
    GivenVectors.in_file(file)
    import_vectors(file, dict(zip(pairs[::2], pairs[1::2], strict=True)))


run_script(main)
