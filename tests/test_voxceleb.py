import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from affectmap.files import file_state
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.binaries import find_kaldi
from affectmap.kaldi.tables import read_table
from affectmap.recipes.settings import load_settings
from affectmap.recipes.voxceleb.augmentation import Augmenter
from affectmap.recipes.voxceleb.device import Device, Workload, in_words, training_seconds
from affectmap.recipes.voxceleb.examples import draw_chunks, set_aside
from affectmap.recipes.voxceleb.features import Selected
from affectmap.recipes.voxceleb.schedule import iterations
from affectmap.recipes.voxceleb.sources import Sources, find_sources
from affectmap.recipes.voxceleb.trials import error_rates
from tests.support.commands import ROOT, affectmap, recipe, result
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


@pytest.fixture(scope="module")
def finished(corpora, tmp_path_factory):
    """A tiny run of every stage: its work folder, its options, and what it said."""
    (config := tmp_path_factory.mktemp("settings") / "tiny.toml").write_text(TINY)
    work, options = config.parent / "a $JOB, too", ["--recipe", "voxceleb", "--corpora", corpora, "--config", config]
    return work, options, recipe(work, *options).stderr


@pytest.fixture
def again(finished, tmp_path):
    """Runs the recipe in the finished work folder, which is restored afterwards, and gives the steps that had jobs."""
    work, options, _ = finished
    shutil.copytree(work, tmp_path / "saved", symlinks=True)

    def run(*more, **keywords):
        said = recipe(work, *options, *more, **keywords).stderr
        return [line.split(":")[0].strip() for line in said.splitlines() if "to do" in line], said

    yield run
    shutil.rmtree(work)
    shutil.move(tmp_path / "saved", work)


def test_a_tiny_run_says_what_it_needs_and_gives_an_extractor(corpora, finished, tmp_path):
    work, _, said = finished
    before_any_work = said.partition("Stage 1")[0]
    for statement in ("Disk space: ", "Memory: ", "on the CPU (", " minutes", "fetch --recipe voxceleb --cuda"):
        assert statement in before_any_work
    assert result(work, "voxceleb", "verification").iloc[0]["speakers"] == 3
    assert result(work, "voxceleb", "skipped")["file"].str.endswith("broken.wav").tolist() == [True]
    curves = result(work, "voxceleb", "curves")
    assert curves["training_log_likelihood"].iloc[-1] > curves["training_log_likelihood"].iloc[0]
    trained = read_table(work / "exp/voxceleb/data/no_silence/utt2spk")
    assert set(trained.values()) == {f"id{speaker:05}" for speaker in range(9)}
    assert {"reverb", "noise", "music", "babble"} < {key.rpartition("-")[2] for key in trained}
    affectmap(
        "embed", corpora / "voxceleb1/test", "--extractor", work / "exp/voxceleb/extractor", "--out", tmp_path / "out"
    )


def test_training_resumes_and_moves_to_a_gpu_that_only_its_jobs_can_see(finished, again, tmp_path):
    """The CPU build stands in for a CUDA build, which does not load on a login node. It ignores --use-gpu."""
    work, network = finished[0], finished[0] / "exp/voxceleb/extractor/final.raw"
    (binaries := tmp_path / "kaldi/bin").mkdir(parents=True)
    for path in (path for folder in find_kaldi().split(":") for path in Path(folder).iterdir()):
        if path.name.startswith(("nnet3-", "compute-", "select-")):
            (binaries / path.name).symlink_to(path)
    launch = shlex.join([sys.executable, str(ROOT / "utils/launch.py")])
    scripts = {
        binaries / "cuda-compiled": "exit 127",
        binaries / "cuda-gpu-available": "[[ $HAS_GPU ]]",
        tmp_path / "queue.sh": f'[[ $* != *"--gpu 1"* ]] || export HAS_GPU=1; exec {launch} local "$@"',
    }
    for path, body in scripts.items():
        path.write_text(f"#!/bin/bash\n{body}\n")
        path.chmod(0o755)
    before = network.read_bytes()
    max(work.glob("store/train-*/*/1/done")).unlink()
    only_training = ["--stage", "5", "--stop-stage", "5", "--cmd", tmp_path / "queue.sh"]
    steps, said = again(*only_training, env={"KALDI_ROOT": binaries.parent})
    assert steps == ["time_training", "train", "average", "combine"]
    assert "Training: 1 iteration(s) on a GPU" in said
    assert "use_gpu=wait" in max(work.glob("store/train-*/*/1/task.sh")).read_text()
    assert network.read_bytes() == before


def test_later_stages_need_only_the_extractor_and_leave_it_alone(finished, again):
    work, exp = finished[0], finished[0] / "exp/voxceleb"
    scores = (exp / "backend/scores").read_text()
    for step in ("copies", "select", "get_egs", "init", "train", "average", "combine", "xvector"):
        shutil.rmtree(*work.glob(f"store/{step}-*"))
    states = {path: file_state(path) for path in (exp / "extractor").rglob("*")}
    assert again("--stage", "6", "--stop-stage", "7")[0] == ["xvector", "score_trials"]
    assert {path: file_state(path) for path in states} == states
    assert (exp / "backend/scores").read_text() == scores


def test_an_edit_names_the_stage_to_go_back_to_and_then_counts(finished, again):
    work = finished[0]
    for table in (work / "data/voxceleb1_train" / name for name in ("wav.scp", "utt2spk")):
        table.write_text("".join(line for line in table.read_text().splitlines(True) if not line.startswith("id00008")))
    assert "Run stage 1 first" in again("--stage", "6", status=1)[1]
    assert again("--stage", "1", "--stop-stage", "1")[0] == []
    assert "id00008" not in (work / "exp/voxceleb/data/train/spk2utt").read_text()
    assert not (work / "exp/voxceleb/results").exists()


def test_the_forecast_counts_rounds_of_jobs(tmp_path):
    workload, plan = Workload(30, 7323, SETTINGS), iterations(80, SETTINGS["training"])
    device = Device(is_gpu=True, name="it", start_seconds=2, seconds_a_frame=1e-5)
    a_job = 2 + 7323 * 50 * 300 * 1e-5
    assert training_seconds(Jobs(tmp_path, ["slurm"], 8), device, workload, plan) == pytest.approx(len(plan) * a_job)
    one_at_a_time = training_seconds(Jobs(tmp_path, ["slurm"], 1), device, workload, plan)
    assert one_at_a_time == pytest.approx(sum(len(each.archives) for each in plan) * a_job)
    assert [in_words(seconds) for seconds in (60, 600, 9 * 3600, 3e6)] == [
        "under 2 minutes",
        "about 10 minutes",
        "about 9 hours",
        "about 35 days",
    ]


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
