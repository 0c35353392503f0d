"""Stage 7: the write-up of a mapping experiment."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.corpora.corpus import corpora_of
from affectmap.corpora.emotions import PAPER_EMOTIONS
from affectmap.errors import say
from affectmap.evaluation.centroids import placements
from affectmap.evaluation.folds import in_set
from affectmap.evaluation.scores import PROTOCOLS
from affectmap.evaluation.tables import read_csv
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.mapping.scores import compared_sets
from affectmap.recipes.provenance import describe_run
from affectmap.report import figures, paper_tables
from affectmap.report.document import Document
from affectmap.report.page import explorer

PLANE = ["activation", "valence"]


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

    def answer(self) -> None:
        experiment, document = self.experiment, self.document
        if experiment.is_synthetic:
            document.paragraph(
                "This run used synthetic speech. It shows that every stage works; its numbers are not results.",
                is_warning=True,
            )
        regressor = "svr" if experiment.regressor == "all" else experiment.regressor
        document.paragraph(
            f"Embeddings from the extractor '{experiment.extractor_name}', and {regressor} trained on "
            f"{self.main}. Each "
            "utterance is placed by a regressor that never trained on it. Scores run from 1 to 5."
        )
        if self.placed:
            points = pd.concat(self.placed.values())
            points = points.assign(label=points["utterance"], speaker=points["corpus"] + "/" + points["speaker"])
            embed_audio = experiment.settings["report"]["embed_audio"]
            document.blocks.append(
                explorer(points, ["corpus", "emotion", "speaker"], experiment.results, embed_audio=embed_audio)
            )
            titled = {f"{title_of(name)} ({rows['protocol'].iloc[0]})": rows for name, rows in self.placed.items()}
            caption = "Every utterance, with each emotion's centroid. The protocol is in brackets."
            document.picture("map", caption, figures.scatter_map(titled), in_page=False)

    def agreement(self) -> None:
        document, scores = self.document, self.scores
        document.heading("Agreement with the raters")
        is_own = (scores["train"] == self.main) & (scores["test"] == self.main)
        caption = "CCC, pooled over folds, with 95% intervals over speakers; MAE in the same order of dimensions."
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
            "speaker_scores", "With fewer than five speakers there is no interval, so here is each speaker.", by_speaker
        )
        held_out = scores[is_own & (scores["protocol"] == "speaker")].dropna(subset="coverage")
        if len(held_out):
            shares = ", ".join(f"{row.coverage:.1%} in {row.dimension}" for row in held_out.itertuples())
            document.paragraph(f"Each score's 90% interval covers the ratings of held-out speakers: {shares}.")
        groups = self.table("group_scores").query("train == @self.main and protocol == 'speaker'")
        document.table(
            "group_scores",
            "The speaker protocol, by sex and by language.",
            groups[["group", "dimension", "n", "ccc", "mae"]],
        )
        if (self.experiment.results / "regressors.csv").exists():
            document.table(
                "regressors",
                "The regressors, on the same folds.",
                paper_tables.score_rows(self.table("regressors"), ["protocol", "regressor"]),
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
        distances = self.table("distances")
        distances = distances[distances["train"].isin(compared_sets(self.experiment))]
        document.table(
            "table3",
            "Table 3: distances between centroids, with 95% intervals over speakers. Stretching "
            "scores inflates a distance but "
            "not d′, the distance over the pooled standard deviation. Seen means that the extractor "
            "or a regressor trained on it.",
            paper_tables.table3(distances, self.main),
            decimals=2,
        )
        document.table(
            "table3_means",
            "Table 3's means over the unseen corpora, and the number of them on which each training "
            "set has the largest distance.",
            paper_tables.table3_means(self.table("mean_distances"), distances),
        )
        by_speaker = self.table("speaker_distances").query("train == @self.main")
        document.table(
            "speaker_distances",
            "Each speaker of the corpora with fewer than five.",
            by_speaker[["corpus", "dimension", "speaker", "distance", "d_prime"]],
            2,
        )
        if len(hypothesis := self.table("hypothesis").query("train == @self.main")):
            caption = (
                f"The paper's hypothesis, trained on {self.main}. In brackets: the distance in the expected direction."
            )
            document.table("hypothesis", caption, paper_tables.verdicts(hypothesis))
        document.table(
            "table2", f"Table 2: the random protocol ({PROTOCOLS['random']}).", paper_tables.table2(self.scores)
        )
        if len(folds := self.table("folds")):
            document.table("table4", f"Table 4: the kfold protocol ({PROTOCOLS['kfold']}).", paper_tables.table4(folds))

    def clouds(self) -> None:
        """The counterparts of the paper's Figures 3 to 6."""
        sets, everything = self.experiment.sets, self.all_predictions.drop_duplicates(["corpus", "utterance"])
        parts = {name: parts for name, parts in sets.items() if len(parts) == 1}
        rated = everything.assign(**{name: everything[f"rated_{name}"] for name in PLANE})
        test_side = self.predictions[self.predictions["protocol"] == "random"]
        centroids = self.table("centroids").query("train == @self.main")
        centroids = centroids[centroids["emotion"].isin(PAPER_EMOTIONS)]
        unseen = {
            title_of(name)
            + (" (seen by the extractor)" if name in self.experiment.extractor.training_corpora else ""): rows
            for name, rows in self.placed.items()
            if rows["protocol"].iloc[0] == "cross-corpus"
        }
        drawings = {
            "figure3_ratings": (
                "Figure 3: where the raters put each emotion.",
                {title_of(name): rated[in_set(rated, each)] for name, each in parts.items()},
            ),
            "figure4_test_set": (
                f"Figure 4: predictions for the random split's test side, trained on {self.main}.",
                {title_of(name): test_side[in_set(test_side, each)] for name, each in parts.items()},
            ),
            "figure5_unseen": (f"Figure 5: predictions for other corpora, trained on {self.main}.", unseen),
        }
        self.document.heading("Clouds and centroids")
        for name, (caption, groups) in drawings.items():
            classed = {title: rows[rows["emotion"] != ""].dropna(subset=PLANE) for title, rows in groups.items()}
            if classed := {title: rows for title, rows in classed.items() if len(rows)}:
                self.document.picture(
                    name, f"{caption} The outermost contour leaves out 30% of the density.", figures.clouds(classed)
                )
        if len(centroids := centroids.dropna(subset=PLANE)):
            self.document.picture(
                "figure6_centroids", "Figure 6: the centroids of all corpora together.", figures.centroid_map(centroids)
            )


def report(experiment: Experiment) -> list[Path]:
    write_up = WriteUp(experiment)
    write_up.answer()
    write_up.agreement()
    write_up.beside_the_paper()
    write_up.clouds()
    describe_run(write_up.document, experiment, write_up.table("skipped"))
    paths = write_up.document.save(experiment.results)
    say(f"  see {experiment.results / 'report.html'}")
    return paths
