"""The subcommand that writes embeddings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from affectmap.cli.options import channel_option, jobs_option, paths_argument
from affectmap.cli.output import Tally, printable
from affectmap.errors import AffectmapError, say
from affectmap.files import checksum, write_text
from affectmap.outputs import Owned, refuse_overwriting
from affectmap.prediction.results.lines import csv_lines
from affectmap.progress import progress_bar

if TYPE_CHECKING:
    import numpy as np

    from affectmap.audio.source import UnusableAudio
    from affectmap.corpora.corpus import Utterance

ARK, SCP, LISTING = OUTPUTS = ("xvector.ark", "xvector.scp", "utterances.csv")
COLUMNS = ["utterance", "file", "start", "end", "status", "reason"]


def _adopt_output_without_ledger(out: Owned) -> None:
    """The first release kept none. Its output is known by a listing whose keys are those of the scp beside it."""
    if not out.has_ledger and all((out.folder / name).is_file() for name in OUTPUTS):
        listing, scp = ((out.folder / name).read_text(errors="replace").splitlines() for name in (LISTING, SCP))
        listed = {line.partition(",")[0] for line in listing}
        if listing[:1] == [",".join(COLUMNS)] and {line.partition(" ")[0] for line in scp} <= listed:
            out.adopt({"embed": {name: checksum(out.folder / name) for name in OUTPUTS}})


def _write(
    draft: Path, out: Path, utterances: "Sequence[Utterance]", vectors: "Iterable[np.ndarray | UnusableAudio]"
) -> Iterator[dict[str, object]]:
    """Write the ark and its scp, and yield each utterance's row."""
    from affectmap.audio.source import UnusableAudio
    from affectmap.kaldi.ark import append

    lines = []
    with (draft / ARK).open("wb") as ark, progress_bar(len(utterances)) as advance:
        for position, (utterance, vector) in enumerate(zip(utterances, vectors, strict=True)):
            advance(position)
            if isinstance(vector, UnusableAudio):
                outcome = vector.status, str(vector)
            else:
                outcome = "ok", ""
                lines.append(f"{utterance.id} {out.absolute() / ARK}:{append(ark, utterance.id, vector)}\n")
            yield dict(zip(COLUMNS, (utterance.id, utterance.file, *utterance.span, *outcome), strict=True))
    write_text(draft / SCP, "".join(lines))


@click.command()
@paths_argument
@click.option(
    "--extractor", default="tuned", help="tuned (default), voxceleb, whisper, lfpc, egemaps, hf:NAME, or a folder."
)
@click.option("--engine", type=click.Choice(["kaldi", "native"]), default="native", help="Default: native.")
@click.option("--precision", type=click.Choice(["fp32", "fast"]), default="fp32", help="Default: fp32.")
@channel_option
@jobs_option
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder to write.")
def embed(
    paths: tuple[str, ...],
    extractor: str,
    engine: str,
    precision: str,
    channel: int | None,
    jobs: int | None,
    out: Path,
) -> None:
    """Write one vector for each recording to xvector.ark and xvector.scp.

    utterances.csv names the file behind each key, and the reason for each one that got no vector.
    """
    from affectmap.corpora.corpus import Corpus
    from affectmap.corpora.reading import settle
    from affectmap.extraction.loose import embed_with_kaldi
    from affectmap.extractors.catalogue import find_extractor
    from affectmap.prediction.embedding import embed_natively
    from affectmap.prediction.inputs import list_inputs

    opened, owned = find_extractor(extractor), Owned(out)
    if engine not in opened.engines or (engine == "kaldi" and precision != "fp32"):
        raise AffectmapError("--engine kaldi runs x-vector networks at fp32 only. Use --engine native.")
    for name in OUTPUTS:
        refuse_overwriting(out / name, paths)
    _adopt_output_without_ledger(owned)
    owned.require_free(OUTPUTS)
    corpus = Corpus(utterances=[*list_inputs(paths, channel=channel)])
    settle(corpus, by_speaker=False)
    if corpus.skipped:
        say(f"affectmap: {len(corpus.skipped)} listed twice and embedded once, such as {corpus.skipped[0].file}")
    if engine == "kaldi":
        vectors = embed_with_kaldi(corpus, opened, owned.private / "work", jobs)
    else:
        vectors = embed_natively(corpus.utterances, opened, precision, jobs)
    tally, had_vectors = Tally(), (out / ARK).exists()
    with owned.publishing("embed", whole=True) as draft:
        rows = list(tally.watch(_write(draft, out, corpus.utterances, vectors)))
        if had_vectors and not tally.counts["ok"]:
            with suppress(SystemExit):
                tally.finish()
            raise AffectmapError(printable(f"no recording got a vector, so the earlier ones in {out} are kept."))
        write_text(draft / LISTING, "".join(f"{line}\n" for line in csv_lines(rows, COLUMNS)))
    tally.finish()
