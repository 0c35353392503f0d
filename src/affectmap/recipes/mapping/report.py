"""The write-up of a mapping experiment: its summary, its rows, and the order of its other sections."""

from pathlib import Path

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.corpus import corpora_of
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping import report_paper, report_scores
from affectmap.recipes.mapping.scores import development_corpora
from affectmap.recipes.mapping.write_up import WriteUp
from affectmap.recipes.provenance import describe_run, left_out_facts
from affectmap.report import figures
from affectmap.report.blocks import Headline
from affectmap.report.document import PAGE
from affectmap.report.explorer import explorer, scores_in

LABELS = "corpus emotion predicted speaker sex language channel text protocol utterance".split()
SENTENCE_CODE = r"^\w{0,4}\d\w{0,4}$"  # such as a01, which some corpora give in place of the words


def _headline(name: str, score: float, low: float, high: float, ceiling: float = float("nan")) -> Headline:
    if pd.isna(score):
        return Headline(name, "none", "the ratings do not vary")
    notes = [f"[{low:z.2f}, {high:z.2f}]"] * pd.notna(low) + [f"raters: {ceiling:z.2f}"] * pd.notna(ceiling)
    mark = max(ceiling, 0) if pd.notna(ceiling) else None
    return Headline(name, f"{score:z.2f}", "\n".join(notes), max(score, 0), mark)


def _leading_scores(write_up: WriteUp) -> tuple[str, list[Headline]]:
    if write_up.has("classification") and len(rows := write_up.leading(write_up.table("classification"))):
        row = rows.iloc[0]
        what = f"Telling the {row['classes']} classes of {write_up.main} apart"
        headlines = [
            _headline(name, *row[[column, f"{column}_low", f"{column}_high"]])
            for name, column in (("unweighted recall", "uar"), ("F1", "f1"))
        ]
    elif len(rows := write_up.leading(write_up.scores)):
        what = f"Agreement (CCC) with the ratings of {write_up.main}"
        columns = ["dimension", "ccc", "ccc_low", "ccc_high", "rater_ccc"]
        headlines = [_headline(*score) for score in rows[columns].itertuples(index=False)]
    else:
        return f"No protocol gives a score on {write_up.main}.", []
    first = rows.iloc[0]
    caption = f"{what}, by the {first['protocol']} protocol: {first['claim']}."
    if any("[" in headline.note for headline in headlines):
        caption += " Brackets hold 95% intervals."
    if any(headline.ceiling is not None for headline in headlines):
        caption += " The mark is one rater against the others."
    return caption, headlines


def _titles(corpora: list[str]) -> str:
    return ", ".join(map(title_of, corpora))


def _summary(write_up: WriteUp) -> None:
    experiment, extractor = write_up.experiment, write_up.experiment.extractor
    if experiment.is_synthetic:
        warning = "This run used synthetic speech. It shows that every stage works; its numbers are not results."
        write_up.document.paragraph(warning, is_warning=True)
    learner = "svr" if experiment.regressor == "all" else experiment.regressor
    role, learner = ("Classifier", "ridge") if write_up.has("classification") else ("Regressor", learner)
    trained_on = _titles(list(extractor.training_corpora))
    seen = _titles([name for name in experiment.corpora if name in extractor.training_corpora])
    guides = _titles([name for name in experiment.corpora if name in development_corpora(experiment)])
    withheld = write_up.table("protocols").pipe(lambda cells: cells[write_up.is_own(cells) & ~cells["given"]])
    cautions = [
        seen and f"The speakers of {seen} are not new to the extractor.",
        guides and f"{guides} guided the extractor's design, so scores there are development scores.",
        experiment.settings["experiment"]["normalise_speakers"]
        and "Embeddings are normalised for each speaker, which takes a test speaker's other speech.",
        len(withheld) and f"There is no {' or '.join(withheld['protocol'])} score; the reason is given below.",
    ]
    facts = {
        role: f"{learner}, trained on {_titles(list(corpora_of(experiment.sets[write_up.main])))}.",
        "Extractor": experiment.extractor_name + (f", trained on {trained_on}." if trained_on else "."),
        "Utterances": ", ".join(f"{len(rows):,} of {title_of(name)}" for name, rows in write_up.placed.items()) + ".",
        **left_out_facts(experiment, write_up.table("skipped")),
        "Caution": " ".join(str(caution) for caution in cautions if caution),
    }
    write_up.document.summary(*_leading_scores(write_up), facts)


def _explore(write_up: WriteUp) -> None:
    experiment, document, placed = write_up.experiment, write_up.document, write_up.placed
    rows = pd.concat(placed.values())
    if len(placed) > 1:
        rows["speaker"] = rows["corpus"] + "/" + rows["speaker"]
    rows["text"] = rows["text"].replace(SENTENCE_CODE, "", regex=True)
    if "predicted_emotion" in rows:
        rows["predicted"] = rows["predicted_emotion"]
        rows["emotion"] = rows["target_emotion"].where(rows["target_emotion"] != "", rows["emotion"])
    page, embed_audio = experiment.results / PAGE, experiment.settings["report"]["embed_audio"]
    document.heading("Explore")
    document.add(explorer(rows, measures := scores_in(rows), LABELS, page, embed_audio=embed_audio))
    if {"activation", "valence"} <= {measure.column for measure in measures}:
        titled = {f"{title_of(name)} ({own['protocol'].iloc[0]})": own for name, own in placed.items()}
        caption = (
            "Every utterance, placed by a regressor that never trained on it, with each emotion's centroid. "
            "Scores run from 1 to 5."
        )
        document.picture("map", caption, figures.scatter_map(titled), in_page=False)


def report(experiment: Experiment, out: Path) -> None:
    write_up = WriteUp(experiment)
    _summary(write_up)
    if write_up.placed:
        _explore(write_up)
    report_scores.add_to(write_up)
    if not write_up.has("classification"):
        report_paper.add_to(write_up)
    describe_run(write_up.document, experiment, write_up.table("skipped"))
    write_up.document.save(out)
