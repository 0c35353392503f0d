"""The write-up's counterparts of the tables and figures of Trnka et al., in the paper's order."""

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.emotions import PAPER_EMOTIONS
from affectmap.evaluation.folds import in_set
from affectmap.recipes.mapping.scores import compared_sets
from affectmap.recipes.mapping.write_up import WriteUp
from affectmap.report import figures, paper_tables

PLANE = ["activation", "valence"]


def _claims(scores: pd.DataFrame, protocol: str) -> str:
    return "; or ".join(scores.loc[scores["protocol"] == protocol, "claim"].unique())


def _matrices(write_up: WriteUp) -> None:
    document, scores = write_up.document, write_up.scores
    for name, protocol in (("table2", "random"), ("table2_own_split", "own-split")):
        caption = (
            f"Training sets down, and test sets across, by the {protocol} protocol ({_claims(scores, protocol)}). "
            "val is valence, act activation and dom dominance."
        )
        document.table(name, caption, paper_tables.table2(scores, protocol), number="Table 2")
    caption = "The published values of the random protocol. In brackets: this run minus the paper."
    document.table("table2_published", caption, paper_tables.table2_beside_published(scores))


def _clouds(write_up: WriteUp, name: str, number: str, caption: str, groups: dict[str, pd.DataFrame]) -> None:
    classed = {title: rows[rows["emotion"] != ""].dropna(subset=PLANE) for title, rows in groups.items()}
    if classed := {title: rows for title, rows in classed.items() if len(rows)}:
        caption += " The outermost contour leaves out 30% of the density."
        write_up.document.picture(name, caption, figures.clouds(classed), number=number)


def _clouds_of_rated_corpora(write_up: WriteUp) -> None:
    def by_set(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        sets = write_up.experiment.sets.items()
        return {title_of(name): rows[in_set(rows, parts)] for name, parts in sets if len(parts) == 1}

    everything = write_up.all_predictions.drop_duplicates(["corpus", "utterance"])
    rated = everything.assign(**{name: everything[f"rated_{name}"] for name in PLANE})
    _clouds(write_up, "figure3_ratings", "Figure 3", "Where the raters put each emotion.", by_set(rated))
    caption = f"Predictions for the random split's test side, trained on {write_up.main}."
    _clouds(
        write_up, "figure4_test_set", "Figure 4", caption, by_set(write_up.predictions.query("protocol == 'random'"))
    )


def _other_corpora(write_up: WriteUp) -> None:
    document, extractor_corpora = write_up.document, write_up.experiment.extractor.training_corpora
    others = {
        title_of(name) + (" (seen by the extractor)" if name in extractor_corpora else ""): rows
        for name, rows in write_up.placed.items()
        if rows["protocol"].iloc[0] == "cross-corpus"
    }
    _clouds(
        write_up, "figure5_unseen", "Figure 5", f"Predictions for other corpora, trained on {write_up.main}.", others
    )
    distances = write_up.table("distances")
    distances = distances[distances["train"].isin(compared_sets(write_up.experiment))]
    caption = (
        "Distances between centroids for each training set, with 95% intervals over speakers. Stretching scores "
        "inflates a distance but not d′, the distance over the pooled standard deviation. Seen means that the "
        "extractor or a regressor trained on the corpus, and development that it guided the extractor's design."
    )
    document.table("table3", caption, paper_tables.table3(distances, write_up.main), 2, number="Table 3")
    caption = (
        "Mean distances over the corpora that trained nothing, development corpora among them, and the number of "
        "them on which each training set has the largest distance."
    )
    document.table("table3_means", caption, paper_tables.table3_means(write_up.table("mean_distances"), distances))
    by_speaker = write_up.table("speaker_distances").query("train == @write_up.main")
    by_speaker = by_speaker[["corpus", "dimension", "speaker", "distance", "d_prime"]]
    caption = "The distances of each speaker, in the corpora with fewer than five."
    document.table("speaker_distances", caption, by_speaker.rename(columns={"d_prime": "d′"}), 2)


def _centroids(write_up: WriteUp) -> None:
    centroids = write_up.table("centroids").query("train == @write_up.main").dropna(subset=PLANE)
    if len(centroids := centroids[centroids["emotion"].isin(PAPER_EMOTIONS)]):
        caption = "The centroids of all corpora together."
        write_up.document.picture("figure6_centroids", caption, figures.centroid_map(centroids), number="Figure 6")
    if len(hypothesis := write_up.table("hypothesis").query("train == @write_up.main")):
        caption = (
            f"The paper's hypothesis, trained on {write_up.main}. In brackets: the distance in the expected direction. "
            "A rule is inconclusive where that distance's 95% interval spans zero, or it has none."
        )
        write_up.document.table("hypothesis", caption, paper_tables.verdicts(hypothesis))


def add_to(write_up: WriteUp) -> None:
    document = write_up.document
    document.heading("Beside Trnka et al.")
    paper = paper_tables.published("table2").query("train == 'mix2' and test == 'mix2'").set_index("dimension")["ccc"]
    is_as_published = write_up.main == "mix2" and write_up.experiment.extractor_name == "voxceleb"
    document.paragraph(
        "The paper trains on IEMOCAP and MSP-IMPROV (mix2), and reports a CCC of "
        f"{paper['activation']} for activation and "
        f"{paper['valence']} for valence with speakers on both sides of its split. "
        + (
            ""
            if is_as_published
            else "This run has another extractor or other ratings, so those values are context, not a contest."
        )
    )
    _clouds_of_rated_corpora(write_up)
    _matrices(write_up)
    _other_corpora(write_up)
    if len(folds := write_up.table("folds")):
        caption = f"The kfold protocol ({_claims(write_up.scores, 'kfold')})."
        document.table("table4", caption, paper_tables.table4(folds), number="Table 4")
    _centroids(write_up)
