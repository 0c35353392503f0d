"""Stage 7: the write-up of a mapping experiment."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.corpus import corpora_of
from affectmap.corpora.emotions import PAPER_EMOTIONS
from affectmap.evaluation.centroids import placements
from affectmap.evaluation.folds import in_set
from affectmap.evaluation.scores import PROTOCOLS
from affectmap.evaluation.tables import read_csv
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.scores import compared_sets
from affectmap.recipes.provenance import describe_run, left_out_facts
from affectmap.report import figures, paper_tables
from affectmap.report.blocks import Headline
from affectmap.report.document import PAGE, Document
from affectmap.report.explorer import explorer, scores_in

PLANE = ["activation", "valence"]
LABELS = ["corpus", "emotion", "speaker", "sex", "language", "channel", "text", "protocol", "utterance"]


def _headline(score: pd.Series) -> Headline:
    notes, ceiling = [], score.get("rater_ccc", float("nan"))
    if pd.notna(score["ccc_low"]):
        notes.append(f"[{score['ccc_low']:z.2f}, {score['ccc_high']:z.2f}]")
    if pd.notna(ceiling):
        notes.append(f"raters: {ceiling:z.2f}")
    if pd.isna(score["ccc"]):
        return Headline(score["dimension"], "none", "the ratings do not vary")
    shares = max(score["ccc"], 0), max(ceiling, 0) if pd.notna(ceiling) else None
    return Headline(score["dimension"], f"{score['ccc']:z.2f}", "\n".join(notes), *shares)


class WriteUp:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.main = experiment, experiment.main
        stamp = "Synthetic speech: not a result." if experiment.is_synthetic else ""
        self.document = Document(f"Speech in emotional space: {experiment.name}", stamp=stamp)
        self.all_predictions = self.table("predictions")
        self.predictions = self.all_predictions[self.all_predictions["train"] == self.main]
        self.scores = self.table("scores")

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.experiment.results / f"{name}.csv")

    @cached_property
    def placed(self) -> dict[str, pd.DataFrame]:
        return {corpus: rows for _, corpus, rows in placements(self.predictions)}

    def summary(self) -> None:
        experiment, document = self.experiment, self.document
        if experiment.is_synthetic:
            document.paragraph(
                "This run used synthetic speech. It shows that every stage works; its numbers are not results.",
                is_warning=True,
            )
        own = self.scores[(self.scores["train"] == self.main) & (self.scores["test"] == self.main)]
        leading = own[own["protocol"] == own["protocol"].iloc[0]] if len(own) else own
        caption = "This run has no scores against ratings."
        if len(leading):
            first = leading.iloc[0]
            caption = (
                f"Agreement with the ratings of {self.main} (CCC, with its 95% interval), "
                f"by the {first['protocol']} protocol: {paper_tables.claim_of(first)}."
            )
        regressor = "svr" if experiment.regressor == "all" else experiment.regressor
        trained = ", ".join(map(title_of, corpora_of(experiment.sets[self.main])))
        extractor_corpora = ", ".join(map(title_of, experiment.extractor.training_corpora))
        facts = {
            "Regressor": f"{regressor}, trained on {trained}.",
            "Extractor": experiment.extractor_name
            + (f", trained on {extractor_corpora}." if extractor_corpora else "."),
            "Mapped": "; ".join(f"{title_of(name)}, {len(rows):,}" for name, rows in self.placed.items())
            + " utterances.",
        }
        headlines = [_headline(score) for _, score in leading.iterrows()]
        document.summary(caption, headlines, facts | left_out_facts(experiment, self.table("skipped")))

    def explore(self) -> None:
        if not self.placed:
            return
        experiment, document, rows = self.experiment, self.document, pd.concat(self.placed.values())
        if len(self.placed) > 1:
            rows["speaker"] = rows["corpus"] + "/" + rows["speaker"]
        document.heading("Explore")
        page, embed_audio = experiment.results / PAGE, experiment.settings["report"]["embed_audio"]
        document.add(explorer(rows, scores_in(rows), LABELS, page, embed_audio=embed_audio))
        titled = {f"{title_of(name)} ({rows['protocol'].iloc[0]})": rows for name, rows in self.placed.items()}
        caption = (
            "Every utterance, placed by a regressor that never trained on it, with each emotion's centroid. "
            "Scores run from 1 to 5."
        )
        document.picture("map", caption, figures.scatter_map(titled), in_page=False)

    def agreement(self) -> None:
        document, scores = self.document, self.scores
        document.heading("Agreement with the raters")
        is_own = (scores["train"] == self.main) & (scores["test"] == self.main)
        caption = "CCC, pooled over folds, with 95% intervals over speakers, and the mean absolute error."
        document.table(
            "scores",
            f"Trained and tested on {self.main}. {caption}",
            paper_tables.score_rows(scores[is_own], ["protocol"]),
        )
        needs = {"speaker": "two speakers or more", "speaker-text": "speakers and each utterance's text"}
        for protocol, need in needs.items():
            if protocol in self.experiment.settings["experiment"]["protocols"] and protocol not in set(
                scores[is_own]["protocol"]
            ):
                document.paragraph(f"The {protocol} protocol could not run: it needs {need} in every training corpus.")
        if "emotale" in corpora_of(self.experiment.sets[self.main]) and self.experiment.extractor.training_corpora:
            document.paragraph(
                "This extractor never trained on EmoTale, but it was designed with EmoTale in view, "
                "so these are development scores."
            )
        if trained_on := set(self.experiment.extractor.training_corpora) & set(self.experiment.corpora):
            document.paragraph(
                f"The extractor itself trained on {', '.join(sorted(trained_on))}: those speakers are not new to it."
            )
        others = scores[~is_own & (scores["protocol"] != "random")]
        document.table(
            "other_scores",
            "The other training sets and test corpora.",
            paper_tables.score_rows(others, ["train", "test", "protocol"]),
        )
        by_speaker = self.table("speaker_scores").query(
            "train == @self.main and protocol in ('speaker', 'cross-corpus')"
        )
        document.table(
            "speaker_scores",
            "With fewer than five speakers there is no interval, so here is each speaker.",
            paper_tables.score_rows(by_speaker, ["test", "protocol", "speaker"]),
        )
        held_out = scores[is_own & (scores["protocol"] == "speaker")].dropna(subset="coverage")
        if len(held_out):
            shares = ", ".join(f"{row.coverage:.1%} in {row.dimension}" for row in held_out.itertuples())
            document.paragraph(f"Each score's 90% interval covers the ratings of held-out speakers: {shares}.")
        groups = self.table("group_scores").query("train == @self.main and protocol == 'speaker'")
        document.table(
            "group_scores",
            "The speaker protocol, by sex and by language.",
            paper_tables.score_rows(groups, ["group"]),
        )
        if (self.experiment.results / "regressors.csv").exists():
            document.table(
                "regressors",
                "The regressors, on the same folds.",
                paper_tables.score_rows(self.table("regressors"), ["regressor", "protocol"]),
            )

    def beside_the_paper(self) -> None:
        document = self.document
        document.heading("Beside Trnka et al.")
        paper = (
            paper_tables.published("table2").query("train == 'mix2' and test == 'mix2'").set_index("dimension")["ccc"]
        )
        is_as_published = self.main == "mix2" and self.experiment.extractor_name == "voxceleb"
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
        self.clouds_of_rated_corpora()
        caption = (
            f"Training sets down, and test sets across, by the random protocol ({PROTOCOLS['random']}). "
            "val is valence, act activation and dom dominance."
        )
        document.table("table2", caption, paper_tables.table2(self.scores), number="Table 2")
        caption = "The published values of the random protocol. In brackets: this run minus the paper."
        document.table("table2_published", caption, paper_tables.table2_beside_published(self.scores))
        self.other_corpora()
        if len(folds := self.table("folds")):
            caption = f"The kfold protocol ({PROTOCOLS['kfold']})."
            document.table("table4", caption, paper_tables.table4(folds), number="Table 4")
        self.centroids()

    def clouds(self, name: str, number: str, caption: str, groups: dict[str, pd.DataFrame]) -> None:
        classed = {title: rows[rows["emotion"] != ""].dropna(subset=PLANE) for title, rows in groups.items()}
        if classed := {title: rows for title, rows in classed.items() if len(rows)}:
            caption += " The outermost contour leaves out 30% of the density."
            self.document.picture(name, caption, figures.clouds(classed), number=number)

    def clouds_of_rated_corpora(self) -> None:
        def by_set(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
            sets = self.experiment.sets.items()
            return {title_of(name): rows[in_set(rows, parts)] for name, parts in sets if len(parts) == 1}

        everything = self.all_predictions.drop_duplicates(["corpus", "utterance"])
        rated = everything.assign(**{name: everything[f"rated_{name}"] for name in PLANE})
        self.clouds("figure3_ratings", "Figure 3", "Where the raters put each emotion.", by_set(rated))
        caption = f"Predictions for the random split's test side, trained on {self.main}."
        self.clouds("figure4_test_set", "Figure 4", caption, by_set(self.predictions.query("protocol == 'random'")))

    def other_corpora(self) -> None:
        document, extractor_corpora = self.document, self.experiment.extractor.training_corpora
        others = {
            title_of(name) + (" (seen by the extractor)" if name in extractor_corpora else ""): rows
            for name, rows in self.placed.items()
            if rows["protocol"].iloc[0] == "cross-corpus"
        }
        self.clouds("figure5_unseen", "Figure 5", f"Predictions for other corpora, trained on {self.main}.", others)
        distances = self.table("distances")
        distances = distances[distances["train"].isin(compared_sets(self.experiment))]
        caption = (
            "Distances between centroids for each training set, with 95% intervals over speakers. Stretching scores "
            "inflates a distance but not d′, the distance over the pooled standard deviation. Seen means that the "
            "extractor or a regressor trained on the corpus."
        )
        document.table("table3", caption, paper_tables.table3(distances, self.main), 2, number="Table 3")
        caption = (
            "Mean distances over the corpora that trained nothing, and the number of them on which each training "
            "set has the largest distance."
        )
        document.table("table3_means", caption, paper_tables.table3_means(self.table("mean_distances"), distances))
        by_speaker = self.table("speaker_distances").query("train == @self.main")
        by_speaker = by_speaker[["corpus", "dimension", "speaker", "distance", "d_prime"]]
        caption = "The distances of each speaker, in the corpora with fewer than five."
        document.table("speaker_distances", caption, by_speaker.rename(columns={"d_prime": "d′"}), 2)

    def centroids(self) -> None:
        centroids = self.table("centroids").query("train == @self.main").dropna(subset=PLANE)
        if len(centroids := centroids[centroids["emotion"].isin(PAPER_EMOTIONS)]):
            caption = "The centroids of all corpora together."
            self.document.picture("figure6_centroids", caption, figures.centroid_map(centroids), number="Figure 6")
        if len(hypothesis := self.table("hypothesis").query("train == @self.main")):
            caption = (
                f"The paper's hypothesis, trained on {self.main}. In brackets: the distance in the expected direction."
            )
            self.document.table("hypothesis", caption, paper_tables.verdicts(hypothesis))


def report(experiment: Experiment, out: Path) -> None:
    write_up = WriteUp(experiment)
    write_up.summary()
    write_up.explore()
    write_up.agreement()
    write_up.beside_the_paper()
    describe_run(write_up.document, experiment, write_up.table("skipped"))
    write_up.document.save(out)
