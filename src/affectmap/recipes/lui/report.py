"""Stage 4 of the lui recipe: the write-up."""

from pathlib import Path

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.evaluation.tables import read_csv
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.lui import figures
from affectmap.recipes.lui.claims import PRODUCT_ORDER, PUBLISHED_KNN
from affectmap.recipes.lui.measuring import AS_SET
from affectmap.recipes.lui.tables import LUI_AXES
from affectmap.recipes.lui.valence import AXES
from affectmap.recipes.provenance import describe_run, left_out_facts
from affectmap.report.blocks import Headline
from affectmap.report.document import PAGE, Document
from affectmap.report.explorer import Measure, explorer
from affectmap.report.figures import confusions


def _summary(document: Document, experiment: Experiment, tables: dict[str, pd.DataFrame], corpus: str) -> None:
    holds = tables["verdicts"].query("choice == @AS_SET")["holds"]
    headlines = [Headline("claims that hold", f"{holds.sum()} of {len(holds)}", "", holds.mean())]
    knn = tables["classification"].query("features == @LUI_AXES and classifier == 'knn'").set_index("protocol")
    notes = {
        "speaker": "with no speaker on both sides",
        "kfold": f"with speakers on both sides\npaper: {PUBLISHED_KNN:.1%}",
    }
    for protocol, note in notes.items():
        if protocol in knn.index:
            accuracy, published = knn.loc[protocol, "accuracy"], PUBLISHED_KNN if protocol == "kfold" else None
            headlines.append(Headline(f"k-NN, {protocol}", f"{accuracy:.1%}", note, accuracy, published))
    facts = {
        "Clips": f"{len(tables['axes']):,} of {corpus}. The classifiers train and are tested on these.",
        "Method": "The paper's equations and tables are lost, so this is a reconstruction: a claim that fails here "
        "may hold for formulas that we could not recover.",
    }
    caption = "The paper's claims, and the accuracy of its three axes in telling seven emotions apart."
    document.summary(caption, headlines, facts | left_out_facts(experiment, tables["skipped"]))


def _explore(document: Document, experiment: Experiment, clips: pd.DataFrame) -> None:
    measures = [Measure("energy", None, 4), Measure("dominance", None, 3), Measure("valence", None, 0)]
    measures.append(Measure("lfpc_ps", None, 5, leads=False))
    document.heading("Explore")
    labels, embed_audio = ["emotion", "speaker", "utterance"], experiment.settings["report"]["embed_audio"]
    document.add(explorer(clips, measures, labels, experiment.results / PAGE, embed_audio=embed_audio))


def _verdicts(document: Document, verdicts: pd.DataFrame) -> None:
    own = verdicts[verdicts["choice"] == AS_SET].reset_index(drop=True)
    document.heading("The claims")
    document.paragraph(
        "EmoDB's files are all normalised to the same peak, so their energy cannot show how loudly the actors spoke."
    )
    words = own["holds"].map({True: "holds", False: "fails"})
    document.table(
        "verdicts",
        "Each claim, with our test of it in brackets.",
        own[["claim", "published", "measured"]].assign(verdict=words),
    )
    rows = []
    for claim, part in verdicts.groupby("claim", sort=False):
        flipped = part.loc[part["holds"] != part["holds"].iloc[0], "choice"]
        rows.append(
            {
                "claim": claim,
                "holds under": f"{part['holds'].sum()} of {len(part)}",
                "the verdict changes with": "; ".join(flipped),
            }
        )
    document.table(
        "choices",
        "The verdicts when each open choice is changed alone. verdicts.csv has every number.",
        pd.DataFrame(rows),
    )


def _emotion_means(clips: pd.DataFrame, column: str) -> pd.DataFrame:
    return clips.groupby("emotion")[column].agg(["mean", "std"]).sort_values("mean", ascending=False).reset_index()


def _matrix(confusion: pd.DataFrame, features: str, classifier: str, protocol: str) -> pd.DataFrame:
    keys = {"features": features, "classifier": classifier, "protocol": protocol}
    rows = confusion[(confusion[list(keys)] == pd.Series(keys)).all(axis=1)].set_index("emotion")
    return rows[rows.index]


def _paper_tables(document: Document, tables: dict[str, pd.DataFrame]) -> None:
    clips = tables["axes"]
    document.heading("The paper's tables and figures")

    def table(number: int, caption: str, rows: pd.DataFrame, decimals: int = 3) -> None:
        document.table(f"table{number}", caption, rows, decimals, number=f"Table {number}")

    energy = _emotion_means(clips, "energy")
    table(1, "Energy.", energy.assign(**{"relative to the largest": energy["mean"] / energy["mean"].max()}))
    table(2, "The RSD after the first normalisation.", _emotion_means(clips, "rsd"))
    table(3, "The RSD after the second, which bounds each band to 0..1.", _emotion_means(clips, "bounded_rsd"))
    means = clips.groupby("emotion")[[*AXES, "lfpc_ps"]].mean().sort_values("dominance", ascending=False).reset_index()
    table(4, "The emotions from most to least dominant. Dominance is minus the RSD.", means, 4)
    table(5, "Pearson correlations between the axes.", clips[list(AXES)].corr().rename_axis("axis").reset_index())
    tasks = tables["one_against_six"].query(f"features == '{LUI_AXES}' and protocol == 'kfold'")
    table(6, "One-against-six linear SVM, in ten folds.", tasks[["emotion", "accuracy", "uar", "chance"]])
    matrix = _matrix(tables["confusion"], LUI_AXES, "knn", "kfold")
    table(7, "k-NN in ten folds. Rows are the acted emotion, and columns the answer.", matrix.reset_index())
    for number, across in ((1, "valence"), (2, "dominance")):
        caption = f"Each emotion's mean energy and {across}, with one standard deviation."
        figure = figures.mean_axes(clips, across, "energy")
        document.picture(f"figure{number}_energy_{across}", caption, figure, number=f"Figure {number}")
    caption = "LFPC_ps of the negative emotions, with their means. The paper has them falling from left to right."
    document.picture("figure3_lfpc_ps", caption, figures.product_distribution(clips, PRODUCT_ORDER), number="Figure 3")


def report(experiment: Experiment, out: Path) -> None:
    tables = {path.stem: read_csv(path) for path in experiment.results.glob("*.csv")}
    titles = {role: title_of(name) for role, name in experiment.settings["corpora"].items()}
    document = Document(f"Lui's three axes on {titles['main']}")
    _summary(document, experiment, tables, titles["main"])
    _explore(document, experiment, tables["axes"])
    _verdicts(document, tables["verdicts"])
    _paper_tables(document, tables)

    document.heading("Beyond the paper")
    caption = (
        "clips. kfold is the paper's protocol, with speakers on both sides; speaker has none on "
        "both. Chance is the best "
        "constant answer's accuracy. predicted-avd is activation, valence and dominance from an SVR "
        f"trained on {titles['rated']}."
    )
    document.table("classification", f"{titles['main']}, {len(tables['axes'])} {caption}", tables["classification"])
    features = tables["classification"]["features"].unique()
    matrices = {name: _matrix(tables["confusion"], name, "svm", "speaker") for name in features}
    document.picture("confusion", "The seven-class linear SVM on held-out speakers.", confusions(matrices))
    if "ratings" in tables:
        document.table(
            "ratings",
            f"Pearson correlations of each axis with the human ratings of {titles['rated']}.",
            tables["ratings"],
        )
    if "axes_repeat" in tables:
        repeat = tables["axes_repeat"]
        document.table(
            "classification_repeat",
            f"The same on {titles['repeat']}, {len(repeat)} clips.",
            tables["classification_repeat"],
        )
        document.table(
            "axes_repeat",
            f"The axes on {titles['repeat']}.",
            repeat.groupby("emotion")[[*AXES, "lfpc_ps"]].mean().reset_index(),
            4,
        )
    describe_run(document, experiment, tables["skipped"])
    document.save(out)
