"""No fold shares what its protocol claims to keep apart."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.folds import plan_fits, training_corpora, with_fewer_speakers
from affectmap.evaluation.protocols import assert_disjoint
from affectmap.evaluation.splits import with_splits
from affectmap.evaluation.utterances import utterance_table
from affectmap.recipes.mapping.extra import ANCHORED, ExtraRows
from tests.support import messy

pytestmark = pytest.mark.quick
ALL = ["speaker", "speaker-text", "cross-corpus", "random", "kfold"]
PROMISED = {
    "speaker": {"recording", "speaker", "group"},
    "speaker-text": {"recording", "speaker", "group", "sentence"},
    "cross-corpus": {"recording", "speaker", "group"},
    "group": {"recording", "group"},
}


def planned(table, training, seed=0, vectors=None):
    sets = {name: [name] for name in training} | {"+".join(training): list(training)}
    table = with_splits(table, training_corpora(sets), seed, vectors)
    return table, plan_fits(table, sets, "+".join(training), ALL, np.ones(len(table), bool))


def corpus(name, speakers=6, takes=4, **labels):
    """Each label is a function of the speaker's and the take's number."""
    usual = {
        "file": lambda s, t: f"/{name}/{s}-{t}.wav",
        "speaker": lambda s, t: f"{name}{s}",
        "text": lambda s, t: str(t),
    }
    utterances = [
        Utterance(id=f"{s}-{t}", **{field: label(s, t) for field, label in (usual | labels).items()})
        for s in range(speakers)
        for t in range(takes)
    ]
    return Corpus(name, utterances=utterances)


def claims(*corpora, training=None, vectors=None):
    _, plan = planned(utterance_table(corpora), training or [each.name for each in corpora], vectors=vectors)
    return {(claim.train, claim.test, claim.protocol): claim for claim in plan.claims}


def check_messy_corpora(seed):
    table, truths = messy.draw(seed)
    table, plan = planned(table, list(table["corpus"].unique()), seed)
    for fit in plan.fits:
        assert not messy.shared_kinds(truths, fit.train, fit.test) & PROMISED.get(fit.protocol, {"recording"})
        assert not messy.shared_kinds(truths, fit.train, np.flatnonzero(table["split"] == "test")) & {"recording"}
        for claim in plan.claims:
            if fit.protocol == "own-split" and claim[:4] == (fit.train_set, claim.test, "own-split", True):
                test = fit.test[table["corpus"].iloc[fit.test].isin(claim.test.split("+"))]
                assert not any(f"no {kind}" in claim.claim for kind in messy.shared_kinds(truths, fit.train, test))
    assert all(claim.note for claim in plan.claims if not claim.given)
    return plan


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_no_fold_of_messy_corpora_shares_what_it_claims_to_keep_apart(seed):
    check_messy_corpora(seed)


@pytest.mark.parametrize(("speakers", "folds"), [(2, 2), (20, 20), (21, 10)])
def test_a_clean_corpus_gets_every_protocol_and_each_row_is_tested_once(speakers, folds):
    table, plan = planned(utterance_table([corpus("a", speakers, 5)]), ["a"])
    for protocol in ("speaker", "speaker-text", "kfold"):
        tests = [fit.test for fit in plan.fits if fit.protocol == protocol]
        assert sorted(np.concatenate(tests)) == list(table.index)
    assert sum(fit.protocol == "speaker" for fit in plan.fits) == folds
    assert [len(fit.test) for fit in plan.fits if fit.protocol == "random"] == [round(len(table) / 10)]


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        ({"speaker": lambda s, t: f"x{s}y{t}"}, "every utterance of a is its own speaker"),
        ({"speaker": lambda s, t: "unknown"}, "a does not say who speaks"),
        ({"speaker": lambda s, t: "0" * s + "1"}, "a has only one speaker once ids"),
        ({"group": lambda s, t: str(t)}, "its groups link all the speakers"),
        (
            {"file": lambda s, t: "/a.wav", "start": lambda s, t: 6 * t + s, "end": lambda s, t: 6 * t + s + 1.5},
            "overlapping segments link all",
        ),
    ],
)
def test_a_claim_that_cannot_be_kept_is_withheld_with_its_reason(labels, reason):
    found = claims(corpus("a", **labels))
    for protocol in ("speaker", "speaker-text"):
        assert not found["a", "a", protocol].given
        assert reason in found["a", "a", protocol].note
    assert (("a", "a", "group") in found) == ("group" in labels)


def test_segments_that_only_meet_or_lie_on_other_channels_are_not_the_same_audio():
    meeting = {"file": lambda s, t: "/a.wav", "start": lambda s, t: 6 * t + s, "end": lambda s, t: 6 * t + s + 1}
    call = {"file": lambda s, t: f"/{t}.wav", "channel": lambda s, t: s + 1}
    assert all(claims(corpus("a", **labels))["a", "a", "speaker"].given for labels in (meeting, call))


def test_an_id_belongs_to_its_corpus_unless_own_corpora_train_together():
    def cross(first, second, training):
        numbered = {"speaker": lambda s, t: f"{s:02}"}
        return claims(corpus(first, **numbered), corpus(second, **numbered), training=training)[
            first, second, "cross-corpus"
        ]

    assert cross("emodb", "ravdess", ["emodb", "ravdess"]).given
    assert cross("emodb", "mine", ["emodb", "mine"]).given
    assert cross("mine", "other", ["mine"]).given
    assert cross("mine", "other", ["mine", "other"])[3:] == (
        False,
        "",
        "24 of 24 test rows share a speaker with training",
    )


def test_one_shared_clip_takes_its_whole_speaker_out_of_a_test_corpus(tmp_path):
    (tmp_path / "clip.wav").touch()
    (tmp_path / "link.wav").symlink_to(tmp_path / "clip.wav")
    vectors = np.random.default_rng(0).standard_normal((48, 16))
    for field, values in (("checksum", "xx"), ("file", [f"{tmp_path}/clip.wav", f"{tmp_path}/link.wav"]), ("", "")):
        both = corpus("a"), corpus("b")
        for each, value in zip(both, values, strict=False):
            setattr(each.utterances[0], field, value)
        vectors[24] = vectors[0] + bool(field)
        claim = claims(*both, training=["a"], vectors=vectors)["a", "b", "cross-corpus"]
        assert "1 of 24 test rows share a recording" in claim.note
        assert "only 20 are scored" in claim.note
        assert "whole" not in claim.claim


def test_an_own_split_is_called_that_with_what_it_keeps_apart():
    split = {"split": lambda s, t: "test" if s < 2 else "train"}
    found = claims(corpus("a", **split))
    assert ("a", "a", "random") not in found
    assert found["a", "a", "own-split"].claim == found["a", "a", "speaker"].claim
    assert found["a", "a", "speaker"].claim == "the corpus's own split: no speaker on both sides"

    found = claims(corpus("omg", **split, group=lambda s, t: str((s + 1) // 2)))
    assert found["omg", "omg", "own-split"][4:] == (
        "the corpus's own split: speakers unknown, groups on both sides",
        "4 of 8 test rows share a group with training",
    )
    assert (found["omg", "omg", "speaker"].given, found["omg", "omg", "group"].given) == (False, True)


@pytest.mark.parametrize(
    ("protocol", "train", "kind"),
    [("kfold", 0, "recording"), ("speaker", 1, "speaker"), ("speaker-text", 4, "sentence")],
)
def test_the_check_stops_a_leak(protocol, train, kind):
    table, _ = planned(utterance_table([corpus("a")]), ["a"])
    assert_disjoint(table, np.array([5]), np.array([0]), protocol)
    with pytest.raises(AssertionError, match=f"has the {kind} of 0-0 on both sides"):
        assert_disjoint(table, np.array([5, train]), np.array([0]), protocol)


def test_a_learning_curve_thins_only_the_training_side():
    table, plan = planned(utterance_table([corpus("a")]), ["a"])
    fits = [fit for fit in plan.fits if fit.protocol == "speaker"]
    for whole, two, four in zip(fits, *(with_fewer_speakers(table, fits, count, 0) for count in (2, 4)), strict=True):
        assert set(two.train) < set(four.train) < set(whole.train)
        assert (table["speaker"][two.train].nunique(), list(two.test)) == (2, list(whole.test))


def test_copies_follow_their_originals_and_no_anchor_is_scored():
    def rows(each, kind):
        return utterance_table([each]).assign(kind=kind, original=lambda table: table["utterance"])

    own = pd.concat([rows(corpus("a"), "rated"), rows(corpus("b"), "rated")], ignore_index=True)
    own, plan = planned(own, ["a"])
    guest = corpus("c", 1, 2, file=lambda s, t: f"/a/0-{t}.wav")  # two clips of a's first speaker
    anchors = pd.concat([rows(corpus("b", takes=1), "anchor"), rows(guest, "anchor")])
    extra = ExtraRows(own, pd.concat([rows(corpus("a"), "copy").assign(utterance="copy"), anchors]), {"a": ["a"]})
    plan = extra.amended(plan)
    for fit in (fit for fit in plan.fits if fit.protocol == "speaker"):
        added = extra.table.iloc[extra.added_to(fit).train[len(fit.train) :]]
        copies = added[added["kind"] == "copy"]
        assert (
            copies[["original", "unit"]].to_numpy().tolist()
            == own.loc[fit.train, ["utterance", "unit"]].to_numpy().tolist()
        )
        assert list(added["corpus"][len(copies) :]) == ["b"] * 6 + ["c"] * 2 * (fit.fold > 0)
    (whole,) = (fit for fit in plan.fits if fit.protocol == "cross-corpus")
    assert (len(whole.test), len(extra.added_to(whole).train)) == (18, 24 + 24 + 8)
    assert ("a", "b", "cross-corpus", True, ANCHORED) in [claim[:5] for claim in plan.claims]
