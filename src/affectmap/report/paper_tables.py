"""An experiment's numbers in the shape of the tables of Trnka et al., beside the published values."""

import pandas as pd

from affectmap.corpora.catalogue import title_of
from affectmap.evaluation.centroids import comparable
from affectmap.evaluation.scores import PROTOCOLS
from affectmap.places import RECIPE_TREE


def published(table: str) -> pd.DataFrame:
    return pd.read_csv(RECIPE_TREE / "egs" / "paper" / "published" / f"{table}.csv", comment="#")


def with_interval(value: float, low: float, high: float, decimals: int = 3) -> str:
    return f"{value:.{decimals}f}" + ("" if pd.isna(low) else f" [{low:.{decimals}f}, {high:.{decimals}f}]")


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
    for key, part in scores.groupby(leading, sort=False):
        row = dict(zip(leading, key, strict=True))
        if "protocol" in row:
            row["protocol"] = f"{row['protocol']} ({PROTOCOLS[row['protocol']]})"
        row["n"] = part["n"].max()
        row |= {
            f"{each.dimension} CCC": with_interval(each.ccc, each.ccc_low, each.ccc_high) for each in part.itertuples()
        }
        rows.append(row | {"MAE": " / ".join(f"{value:.2f}" for value in part["mae"])})
    return pd.DataFrame(rows)


def table2(scores: pd.DataFrame) -> pd.DataFrame:
    random = scores[scores["protocol"] == "random"]
    return _beside_published(random, published("table2"), ["train", "test", "dimension"], {"ccc": "CCC", "mae": "MAE"})


def table3(distances: pd.DataFrame, main: str) -> pd.DataFrame:
    """A training set that the paper lacks is shown beside the paper's MIX2, as context."""
    theirs = published("table3").set_index(["train", "corpus", "dimension"])["distance"]
    rows = []
    for (dimension, corpus), part in distances.groupby(["dimension", "corpus"], sort=False):
        name = title_of(corpus) + (" (seen)" if part["seen"].any() else "")
        row = {"distance": f"{part['pair'].iloc[0]} {dimension}", "corpus": name}
        for each in part.itertuples():
            row[each.train] = with_interval(each.distance, each.low, each.high, 2)
            row[f"{each.train} d′"] = each.d_prime
            if (paper := theirs.get((each.train, corpus, dimension))) is not None:
                row |= {f"{each.train}, paper": paper, f"{each.train}, difference": each.distance - paper}
        if main not in theirs.index and (paper := theirs.get(("mix2", corpus, dimension))) is not None:
            row["paper's mix2"] = paper
        rows.append(row)
    return pd.DataFrame(rows).sort_values("distance", ascending=False, kind="stable") if rows else pd.DataFrame()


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
        return row["verdict"] + ("" if pd.isna(row["distance"]) else f" ({row['distance']:+.2f})")

    named = hypothesis.assign(
        cell=[cell(row) for _, row in hypothesis.iterrows()],
        corpus=[title_of(row.corpus) + (" (seen)" if row.seen else "") for row in hypothesis.itertuples()],
    )
    return named.pivot_table("cell", "corpus", "rule", aggfunc="first", sort=False).reset_index()
