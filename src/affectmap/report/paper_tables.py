"""An experiment's numbers in the shape of the tables of Trnka et al., beside the published values."""

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.evaluation.centroids import comparable
from affectmap.places import RECIPE_TREE

PAPER_DIMENSIONS = ("valence", "activation", "dominance")


def published(table: str) -> pd.DataFrame:
    return pd.read_csv(RECIPE_TREE / "egs" / "paper" / "published" / f"{table}.csv", comment="#")


def with_interval(value: float, low: float, high: float, decimals: int = 3) -> str:
    return f"{value:z.{decimals}f}" + ("" if pd.isna(low) else f" [{low:z.{decimals}f}, {high:z.{decimals}f}]")


def _beside_published(
    ours: pd.DataFrame, theirs: pd.DataFrame, keys: list[str], measures: dict[str, str]
) -> pd.DataFrame:
    """The published columns appear only if the paper has any of these rows."""
    both = ours.merge(theirs, on=keys, how="left", suffixes=("", "_paper"))
    table = both[keys].copy()
    for measure, heading in measures.items():
        table[heading] = both[measure]
        if both[f"{measure}_paper"].notna().any():
            table[f"{heading}, paper"] = both[f"{measure}_paper"]
            table[f"{heading}, difference"] = both[measure] - both[f"{measure}_paper"]
    return table


def score_rows(scores: pd.DataFrame, leading: list[str]) -> pd.DataFrame:
    """One row for each value of the `leading` columns, with a CCC and an MAE for each dimension."""
    rows = []
    scores = scores if "ccc_low" in scores else scores.assign(ccc_low=float("nan"), ccc_high=float("nan"))
    for key, part in scores.groupby(leading, sort=False):
        row: dict[tuple[str, str], object] = {("", name): value for name, value in zip(leading, key, strict=True)}
        if "claim" in part:
            row["", "protocol"] = f"{row['', 'protocol']} ({part['claim'].iloc[0]})"
        row["", "n"] = part["n"].max()
        for each in part.itertuples():
            row[each.dimension, "CCC"] = with_interval(each.ccc, each.ccc_low, each.ccc_high)
            row[each.dimension, "MAE"] = f"{each.mae:.2f}"
        rows.append(row)
    return pd.DataFrame(rows)


def _matrix(cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each training set and dimension, and a CCC and an MAE for each test set."""
    sets = list(dict.fromkeys([*published("table2")["train"], *cells["train"], *cells["test"]]))
    rows: dict[tuple[str, str], dict[tuple[str, str], object]] = {}
    for cell in cells.itertuples():
        row = rows.setdefault(
            (cell.train, cell.dimension), {("", "train"): cell.train, ("", "dim."): cell.dimension[:3]}
        )
        row |= {(cell.test, "CCC"): cell.ccc, (cell.test, "MAE"): cell.mae}
    order = sorted(rows, key=lambda key: (sets.index(key[0]), PAPER_DIMENSIONS.index(key[1])))
    tests = [(test, measure) for test in sets if test in set(cells["test"]) for measure in ("CCC", "MAE")]
    return pd.DataFrame([rows[key] for key in order], columns=[("", "train"), ("", "dim."), *tests])


def table2(scores: pd.DataFrame, protocol: str = "random") -> pd.DataFrame:
    return _matrix(scores[scores["protocol"] == protocol])


def table2_beside_published(scores: pd.DataFrame) -> pd.DataFrame:
    """The paper's value of each cell that this run has too, and in brackets how far above it ours lies."""
    ours = scores[scores["protocol"] == "random"]
    both = ours.merge(published("table2"), on=["train", "test", "dimension"], suffixes=("", "_paper"))
    for measure in ("ccc", "mae"):
        pairs = zip(both[measure], both[f"{measure}_paper"], strict=True)
        both[measure] = [f"{theirs:.3f} ({own - theirs:+z.3f})" for own, theirs in pairs]
    return _matrix(both)


def corpus_label(corpus: str, rows: pd.DataFrame) -> str:
    return title_of(corpus) + (
        " (seen)" if rows["seen"].any() else " (development)" if rows["development"].any() else ""
    )


def table3(distances: pd.DataFrame, main: str) -> pd.DataFrame:
    """A training set that the paper lacks is shown beside the paper's MIX2, as context."""
    theirs = published("table3").set_index(["train", "corpus", "dimension"])["distance"]
    rows = []
    for corpus, own in distances.groupby("corpus", sort=False):
        for dimension, part in own.groupby("dimension", sort=False):
            row = {("", "corpus"): corpus_label(corpus, own), ("", "between"): f"{part['pair'].iloc[0]} {dimension}"}
            for each in part.itertuples():
                row[each.train, "distance"] = with_interval(each.distance, each.low, each.high, 2)
                row[each.train, "d′"] = each.d_prime
                if (paper := theirs.get((each.train, corpus, dimension))) is not None:
                    row |= {(each.train, "paper"): paper, (each.train, "diff."): each.distance - paper}
            if main not in theirs.index and (paper := theirs.get(("mix2", corpus, dimension))) is not None:
                row["paper", "mix2"] = paper
            rows.append(row)
    table = pd.DataFrame(rows)
    groups = ["", *distances["train"].unique(), "paper"]
    return table[sorted(table, key=lambda column: groups.index(column[0]))]


def table3_means(means: pd.DataFrame, distances: pd.DataFrame) -> pd.DataFrame:
    """The paper's mean is taken over the same corpora as ours, or not at all."""
    covered = comparable(distances)[["train", "corpus", "dimension"]]
    theirs = covered.merge(published("table3"), how="left").groupby(["train", "dimension"])["distance"]
    paper = theirs.agg(lambda values: values.mean(skipna=False)).reset_index()
    table = _beside_published(means, paper, ["train", "dimension"], {"distance": "mean distance"})
    return table.assign(**{"mean d′": means["d_prime"], "corpora": means["corpora"], "wins": means["wins"]})


def table4(folds: pd.DataFrame) -> pd.DataFrame:
    summary = folds.groupby(["train", "dimension"], sort=False)[["ccc", "mae"]].agg(["mean", "std"])
    ours = summary.stack().rename_axis(["train", "dimension", "statistic"]).reset_index()
    return _beside_published(
        ours, published("table4"), ["train", "dimension", "statistic"], {"ccc": "CCC", "mae": "MAE"}
    )


def verdicts(hypothesis: pd.DataFrame) -> pd.DataFrame:
    def cell(row: pd.Series) -> str:
        return row["verdict"] + ("" if pd.isna(row["distance"]) else f" ({row['distance']:+z.2f})")

    named = hypothesis.assign(
        cell=[cell(row) for _, row in hypothesis.iterrows()],
        corpus=hypothesis["corpus"].map(
            {name: corpus_label(name, rows) for name, rows in hypothesis.groupby("corpus")}
        ),
    )
    return named.pivot_table("cell", "corpus", "rule", aggfunc="first", sort=False).reset_index()
