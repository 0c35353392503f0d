import numpy as np
import pytest

from affectmap.corpora.catalogue import CORPORA
from affectmap.corpora.reading import read_corpus
from affectmap.errors import AffectmapError
from tests.support import trees
from tests.support.speech import speech, write


def ratings_of(utterance):
    return np.array([utterance.activation, utterance.valence, utterance.dominance], float)


@pytest.mark.parametrize("name", CORPORA)
def test_reader_finds_every_speaker_emotion_and_rating(tmp_path, name):
    tree = trees.build(tmp_path, name)
    corpus = read_corpus(name, tree.root)
    assert corpus.skipped == []
    assert {each.file for each in corpus.utterances} == set(tree.truth)
    assert len({each.id for each in corpus.utterances}) == len(tree.truth)
    for each in corpus.utterances:
        speaker, emotion, ratings = tree.truth[each.file]
        assert (each.speaker, each.emotion) == (speaker, emotion)
        assert each.is_rated == CORPORA[name].has_ratings
        if each.is_rated:
            np.testing.assert_allclose(ratings_of(each), ratings, atol=2e-3)


def test_nothing_is_dropped_silently(tmp_path):
    tree = trees.build(tmp_path, "emotale")
    (tree.root / "wav/DK_001_A_1.wav").rename(tree.root / "wav/stray.wav")
    reasons = {each.utterance: each.reason for each in read_corpus("emotale", tree.root).skipped}
    assert "no audio" in reasons.pop("DK_001_A_1")
    assert reasons == {"stray": "it has no label"}


def test_iemocap_clips_stray_averages_and_keeps_partners_together(tmp_path):
    tree = trees.Tree(tmp_path)
    for turn in ("F000", "M000"):
        write(tmp_path / f"Session1/sentences/wav/Ses01F_impro01/Ses01F_impro01_{turn}.wav", speech())
    lines = [f"[1.0 - 2.0]\tSes01F_impro01_{turn}\txxx\t[5.5000, 0.5000, 2.5000]" for turn in ("F000", "M000")]
    tree.text("Session1/dialog/EmoEvaluation/Ses01F_impro01.txt", lines)
    woman, man = read_corpus("iemocap", tmp_path).utterances
    assert ratings_of(man).tolist() == [1, 5, 2.5]
    assert (woman.speaker, man.speaker, man.emotion, man.group) == ("Ses01F", "Ses01M", "", woman.group)


def test_a_release_with_a_reversed_scale_is_refused(tmp_path):
    tree = trees.build(tmp_path, "msp-podcast")
    labels = tree.root / "Labels/labels_concensus.csv"
    labels.write_text(labels.read_text().replace(",A,", ",x,").replace(",S,", ",A,").replace(",x,", ",S,"))
    with pytest.raises(AffectmapError, match="angry is rated below sad in activation"):
        read_corpus("msp-podcast", tree.root)


@pytest.mark.parametrize(
    ("name", "file", "speaker", "emotion"),
    [
        ("tess", "OA_bite_neutral.wav", "OAF", "neutral"),
        ("tess", "YAF_pleasant_surprised/YAF_back_ps.wav", "YAF", "surprised"),
        ("savee", "ALL/DC_su01.wav", "DC", "surprised"),
        ("crema-d", "AudioWAV/1040_ITH_SAD_X.wav", "1040", "sad"),
        ("vesus", "Audio/4/Monotone/x.wav", "4", "monotone"),
        ("enterface", "subject 6/anger/s6_an.wav", "6", "angry"),
        ("banglaser", "01-01-04-01-01-01-15.wav", "15", "surprised"),
    ],
)
def test_known_odd_names(tmp_path, name, file, speaker, emotion):
    write(tmp_path / file, speech())
    (found,) = read_corpus(name, tmp_path).utterances
    assert (found.speaker, found.emotion) == (speaker, emotion)


@pytest.mark.parametrize(("name", "speakers"), [("emotale", 18), ("emodb", 10), ("ravdess", 24)])
def test_real_corpora_are_whole(shared, name, speakers):
    corpus = read_corpus(name, shared / "corpora" / name)
    assert (len(corpus.utterances), corpus.skipped) == (corpus.expected, [])
    assert len({each.speaker for each in corpus.utterances}) == speakers


def test_a_video_beside_its_audio_is_not_another_utterance(tmp_path):
    for name in ("AudioData/DC/a01.wav", "AudioData/DC/a10.wav", "AV/DC/a1.avi", "AV/DC/a10.avi", "AV/DC/h1.avi"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    corpus = read_corpus("savee", tmp_path)
    assert [each.file.rpartition("/")[2] for each in corpus.utterances] == ["a01.wav", "a10.wav", "h1.avi"]
    assert [each.status for each in corpus.skipped] == ["duplicate"] * 2


def test_labels_take_the_audio_over_a_video_of_the_same_name(tmp_path):
    tree = trees.build(tmp_path, "msp-improv")
    for file in list(tree.root.rglob("*.wav")):
        tree.text(f"AV/{file.stem}.avi", ["a video"])
    assert {each.file for each in read_corpus("msp-improv", tree.root).utterances} == set(tree.truth)
