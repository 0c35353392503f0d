import shlex
import shutil

import numpy as np
import pytest
import soundfile

from affectmap.recipes.settings import load_settings
from affectmap.recipes.voxceleb.augmentation import Augmenter
from affectmap.recipes.voxceleb.examples import draw_chunks, set_aside
from affectmap.recipes.voxceleb.features import Selected
from affectmap.recipes.voxceleb.schedule import iterations
from affectmap.recipes.voxceleb.sources import Sources, find_sources
from affectmap.recipes.voxceleb.trials import error_rates
from tests.support.commands import affectmap, recipe, result
from tests.support.speech import RATE, speech, write, write_coded
from tests.support.stock import kaldi
from tests.support.voxceleb import write_noises_and_rooms

SETTINGS = load_settings("voxceleb")
TINY = """
[augmentation]
subset = 60
[filter]
min_frames = 100
min_utterances = 4
[examples]
min_chunk = 50
max_chunk = 100
num_repeats = 200
frames_per_iter = 1300000
[network]
widths = [16, 16, 16, 16, 32]
embedding_size = 8
[training]
epochs = 2
jobs_initial = 2
jobs_final = 2
minibatch = 16
final_rate = 0.001
"""


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    parent = tmp_path_factory.mktemp("voxceleb") / "it's, $JOB"
    for speaker in range(12):
        for clip in range(5):
            samples, name = speech(10 * speaker + clip, speaker=speaker), f"id{speaker:05}/a-b_{clip % 2}/{clip:05}"
            if speaker == 0 and shutil.which("ffmpeg"):
                write_coded(parent / f"voxceleb2/dev/aac/{name}.m4a", samples, "aac")
            else:
                write(parent / f"voxceleb1/{'test' if speaker > 8 else 'dev'}/wav/{name}.wav", samples)
    (parent / "voxceleb1/dev/wav/id00001/a-b_0/broken.wav").write_text("not audio")
    write_noises_and_rooms(parent)
    return parent


def test_a_tiny_run_of_every_stage_resumes_and_gives_an_extractor(corpora, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY)
    work, options = (
        tmp_path / "a $JOB, too",
        ["--recipe", "voxceleb", "--corpora", corpora, "--config", tmp_path / "tiny.toml"],
    )
    assert "Disk space: this run needs about" in recipe(work, *options).stderr
    assert result(work, "voxceleb", "verification").iloc[0]["speakers"] == 3
    assert result(work, "voxceleb", "skipped")["file"].str.endswith("broken.wav").tolist() == [True]
    curves = result(work, "voxceleb", "curves")
    assert curves["training_log_likelihood"].iloc[-1] > curves["training_log_likelihood"].iloc[0]
    trained = dict(line.split() for line in (work / "data/voxceleb_no_silence/utt2spk").read_text().splitlines())
    assert set(trained.values()) == {f"id{speaker:05}" for speaker in range(9)}
    assert {"reverb", "noise", "music", "babble"} < {key.rpartition("-")[2] for key in trained}

    folder = work / "exp/voxceleb/extractor"
    network = (folder / "final.raw").read_bytes()
    max(work.glob("store/train-*/*/1/done")).unlink()
    again = recipe(work, *options, "--stop-stage", "5").stderr
    assert [line.split(":")[0].strip() for line in again.splitlines() if "to do" in line] == [
        "time_training",
        "train",
        "average",
        "combine",
    ]
    assert (folder / "final.raw").read_bytes() == network
    affectmap("embed", corpora / "voxceleb1/test", "--extractor", folder, "--out", tmp_path / "out")


def test_listed_trials_keep_their_speakers_out_of_training(tmp_path):
    for name in ("a/v-1/1", "a/v/2", "a/v/3", "b/v/1", "c/v/1"):
        write(tmp_path / f"voxceleb1/wav/{name}.wav", np.zeros(1))
    (tmp_path / "voxceleb1/veri_test.txt").write_text("1 a/v-1/1.wav a/v/2.wav\n0 a/v/2.wav b/v/1.wav\n")
    sources = Sources.read(find_sources(tmp_path)[0], 0)
    assert [each.id for each in sources.train] == ["c-v-1"]
    assert sources.trials == [("a-v-1-1", "a-v-2", True), ("a-v-2", "b-v-1", False)]


@pytest.mark.parametrize("kind", ["noise", "music", "babble"])
def test_copies_have_the_requested_signal_to_noise_ratio(corpora, tmp_path, kind):
    augmenter = Augmenter(Sources.read(find_sources(corpora)[0], 0).sounds, SETTINGS["augmentation"], 0)
    augmenter.link_sounds(tmp_path)
    clean = speech(syllables=25) / 4
    path, seconds = str(write(tmp_path / "clean one.wav", clean)), len(clean) / RATE
    for key in "abcde":
        kaldi(f"wav-copy {shlex.quote(augmenter.wav_entry(key, kind, path, seconds))} copy.wav", tmp_path)
        copy, _ = soundfile.read(tmp_path / "copy.wav")
        added = augmenter.additions(key, kind, seconds)
        pieces = np.zeros((len(added), len(clean)))
        for piece, each in zip(pieces, added, strict=True):
            start, length = int(each.start * RATE), int(each.seconds * RATE)
            piece[start : start + length] = np.resize(
                soundfile.read(each.sound.file)[0], len(piece[start : start + length])
            )
        gain = np.linalg.lstsq(np.vstack([clean, pieces]).T, copy)[0][0]
        noise = copy / gain - clean
        for each in added if kind == "noise" else added[:1]:
            # A talker may be drawn twice, and then adds up in amplitude.
            together = [other for other in added if other.start == each.start]
            amplitudes = {
                other.sound: sum(10 ** (-o.snr_db / 20) for o in together if o.sound == other.sound)
                for other in together
            }
            wanted = -10 * np.log10(sum(amplitude**2 for amplitude in amplitudes.values()))
            span = noise[int(each.start * RATE) : int((each.start + each.seconds) * RATE)]
            assert 10 * np.log10(np.mean(clean**2) / np.mean(span**2)) == pytest.approx(wanted, abs=1)


def test_the_schedule_is_kaldi_s():
    plan = iterations(80, SETTINGS["training"])
    assert len(plan) == 2 * 240 // 11
    assert plan[0] == ([0, 1, 2], pytest.approx(0.003), pytest.approx(0.97))
    assert plan[1].rate == pytest.approx(3 * 1e-3 * 0.1 ** (3 / 240))
    assert (len(plan[-1].archives), plan[-1].rate) == (8, pytest.approx(8e-4))


def test_the_full_size_network_has_the_published_parameter_count(stock_folder):
    info = kaldi(
        "nnet3-copy --nnet-config=extract.config --edits=remove-orphans final.raw - | nnet3-info -", stock_folder
    )
    assert "num-parameters: 4219868" in info


def test_chunks_are_balanced_and_held_out_speech_is_held_out_with_its_copies():
    pool = [
        Selected(f"{s}-{n}{copy}", f"{s}-{n}", s, "", 300 + 10 * n)
        for s in "abc"
        for n in range(20)
        for copy in ("", "-noise")
    ]
    sets = set_aside(pool, 5, 0)
    assert len(sets["held_out"]) == 5
    assert not {each.original for each in sets["held_out"]} & {each.original for each in sets["training"]}
    chunks = list(draw_chunks(pool, 400, 50, 1000, np.random.default_rng(0)))
    assert sorted(chunk.utterance.speaker for chunk in chunks) == sorted("abc" * 50)
    assert all(0 <= start <= utterance.frames - 400 for utterance, start, _ in chunks)


def test_error_rates_match_kaldi_and_a_literal_loop(tmp_path):
    same = np.arange(2000) % 2 == 0
    scores = np.random.default_rng(0).standard_normal(2000) + 2 * same
    (tmp_path / "scores").write_text(
        "".join(f"{s} {'target' if t else 'nontarget'}\n" for s, t in zip(scores, same, strict=True))
    )
    rates = error_rates(same, scores)
    assert 100 * rates["eer"] == pytest.approx(float(kaldi("compute-eer scores", tmp_path)), abs=0.11)
    costs = (0.01 * np.mean(scores[same] < t) + 0.99 * np.mean(scores[~same] >= t) for t in scores)
    assert rates["min_dcf_0.01"] == pytest.approx(min(costs) / 0.01)
