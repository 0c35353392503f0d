"""The write-up's sections on how well the predictions agree with the labels."""

from affectmap.evaluation.protocols import HOLD_OUT
from affectmap.recipes.mapping.write_up import WriteUp
from affectmap.report import figures
from affectmap.report.paper_tables import score_rows, with_interval
from affectmap.report.style import in_usual_order

INTERVALS = "with 95% intervals over speakers"


def _protocol_notes(write_up: WriteUp) -> None:
    """Why a protocol was withheld, or what it left out."""
    noted = write_up.table("protocols").query("note != ''")
    for (given, train, test, note), cells in noted.groupby(["given", "train", "test", "note"], sort=False):
        opening = f"The {' and '.join(cells['protocol'])}" if given else f"There is no {' or '.join(cells['protocol'])}"
        trained = f", trained on {train}" if train != test else ""
        write_up.document.paragraph(f"{opening} score on {test}{trained}: {note}.")


def _ratings(write_up: WriteUp) -> None:
    document, scores, main = write_up.document, write_up.scores, write_up.main
    is_own, leading = write_up.is_own(scores), write_up.leading(scores)
    document.heading("Agreement with the raters")
    caption = f"Trained and tested on {main}: CCC, pooled over folds, {INTERVALS}, and the mean absolute error."
    document.table("scores", caption, score_rows(scores[is_own], ["protocol"]))
    _protocol_notes(write_up)
    if len(covered := leading.dropna(subset="coverage")):
        shares = ", ".join(f"{row.coverage:.1%} in {row.dimension}" for row in covered.itertuples())
        protocol = covered["protocol"].iloc[0]
        document.paragraph(f"Under the {protocol} protocol, each score's 90% interval covers the ratings: {shares}.")

    raters = write_up.table("raters").rename(columns={"alpha": "α", "ccc": "CCC"})
    caption = "How far the raters agree: Krippendorff's α, and the CCC of one rater against the mean of the others."
    document.table("raters", caption, raters)
    others = scores[~is_own & ~scores["protocol"].isin(HOLD_OUT)]
    caption = "The other training sets and test corpora."
    document.table("other_scores", caption, score_rows(others, ["train", "test", "protocol"]))
    speakers = write_up.table("speaker_scores").query("train == @main and protocol in ('speaker', 'cross-corpus')")
    caption = "With fewer than five speakers there is no interval, so here is each speaker."
    document.table("speaker_scores", caption, score_rows(speakers, ["test", "protocol", "speaker"]))
    groups = write_up.table("group_scores").query("train == @main and protocol == 'speaker'")
    document.table("group_scores", "The speaker protocol, by sex and by language.", score_rows(groups, ["group"]))
    if write_up.has("regressors"):
        regressors = score_rows(write_up.table("regressors"), ["regressor", "protocol"])
        document.table("regressors", "The regressors, on the same folds.", regressors)


def _classes(write_up: WriteUp) -> None:
    document, scores = write_up.document, write_up.table("classification")
    document.heading("Agreement with the classes")
    table = scores[["train", "test"]].assign(
        protocol=scores["protocol"] + " (" + scores["claim"] + ")", n=scores["n"], classes=scores["classes"]
    )
    for name in ("uar", "f1"):
        table[name.upper()] = list(map(with_interval, scores[name], scores[f"{name}_low"], scores[f"{name}_high"]))
    caption = f"Unweighted average recall and F1, pooled over folds, {INTERVALS}."
    document.table("classification", caption, table.assign(accuracy=scores["accuracy"]))
    _protocol_notes(write_up)

    counts, matrices = write_up.table("confusion").query("train == @write_up.main"), {}
    for test, cells in counts.groupby("test", sort=False):
        protocol, order = cells["protocol"].iloc[0], in_usual_order(cells["emotion"])
        matrix = cells[cells["protocol"] == protocol].pivot(index="emotion", columns="predicted", values="n")
        matrices[f"{test} ({protocol})"] = matrix.reindex(index=order, columns=order, fill_value=0)
    if matrices:
        caption = f"How often each class was taken for each, trained on {write_up.main}."
        document.picture("confusion", caption, figures.confusions(matrices))
        title, first = next(iter(matrices.items()))
        document.table(
            "confusion", f"The counts for {title}. Rows are labels, and columns answers.", first.reset_index()
        )


def _variations(write_up: WriteUp) -> None:
    document, measure = write_up.document, "uar" if write_up.has("classification") else "ccc"
    named = {measure: measure.upper()}
    document.heading("What the score depends on")
    if write_up.has("learning_curve"):
        curve = write_up.table("learning_curve")
        caption = f"The speaker protocol on {write_up.main}, by the number of training speakers, {INTERVALS}."
        document.picture("learning_curve", caption, figures.curves(curve, "speakers", measure))
        values = list(map(with_interval, curve[measure], curve["low"], curve["high"]))
        table = curve.assign(value=values).pivot_table("value", "speakers", "dimension", aggfunc="first", sort=False)
        document.table("learning_curve", f"{measure.upper()}. {caption}", table.reset_index())
    if write_up.has("layers"):
        layers = write_up.table("layers")
        caption = (
            f"A linear probe on each of the encoder's layers, on held-out speakers of {write_up.main}. The scores "
            "above do not rest on this: each fold chose its layer from its own training side."
        )
        document.picture("layers", caption, figures.curves(layers, "layer", measure))
        table = layers.pivot_table(measure, ["layer", "chosen"], "dimension", sort=False).reset_index()
        caption = f"The probe's {measure.upper()} by layer, and how many of the speaker folds chose that layer."
        document.table("layers", caption, table)
    if write_up.has("repeats"):
        repeats = write_up.table("repeats").rename(columns=named)
        repeats["protocol"] += " (" + repeats.pop("claim") + ")"
        document.table(
            "repeats", f"Trained on {write_up.main}: the mean and spread over seeds.", repeats.drop(columns="train")
        )


def add_to(write_up: WriteUp) -> None:
    (_classes if write_up.has("classification") else _ratings)(write_up)
    _variations(write_up)
