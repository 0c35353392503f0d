"""The recipes that train what is bundled, at a tiny size."""

from importlib.util import find_spec

import numpy as np
import pytest

from affectmap.audio import degrade, detector
from affectmap.audio.condition import levelled
from affectmap.audio.textures import texture
from affectmap.extractors.catalogue import find_extractor
from affectmap.extractors.xvector.features import Features, cepstral_matrix
from affectmap.recipes.settings import load_settings
from tests.support import trees
from tests.support.commands import affectmap, recipe
from tests.support.speech import speech, write

pytestmark = pytest.mark.torch
torch = pytest.importorskip("torch", reason="needs the torch extra")
TINY_STUDENT = """
[data]
corpora = ["crema-d", "nemo"]
hold_out_every = 2
speeds = [[1.0, 0.9]]
copies = 1
[teacher]
layers = [1]
frame_size = 8
[projection]
size = 4
[damage]
voices = ["nemo"]
[network]
widths = [8, 8, 8, 8, 8, 8, 8]
[training]
start_from = ""
steps = 6
steps_between_checkpoints = 4
batch_frames = 1024
bfloat16 = false
"""
TINY_DETECTOR = """
[speech]
patterns = ["voices"]
strained_clips = 1
synthetic_clips = 1
[music]
patterns = ["sounds/0.wav"]
[noise]
patterns = ["sounds"]
generated_textures = 2
[rooms]
patterns = ["room.wav"]
[training]
steps = 40
batch_frames = 3072
bfloat16 = false
"""


def test_the_tuned_recipe_resumes_to_the_same_network(tmp_path):
    for name in ("crema-d", "nemo"):
        trees.build(tmp_path / "corpora", name)
    (tmp_path / "tiny.toml").write_text(TINY_STUDENT)
    options = ["--recipe", "tuned", "--corpora", tmp_path / "corpora", "--config", tmp_path / "tiny.toml", "--nj", "1"]
    recipe(tmp_path, *options)
    network = tmp_path / "exp/tuned/extractor/final.raw"
    unbroken = network.read_bytes()
    next(tmp_path.glob("store/student-*/*/*/done")).unlink()
    recipe(tmp_path, *options, "--stage", "4")
    assert "resuming after step 4" in (tmp_path / "exp/tuned/log/student.1.log").read_text()
    assert network.read_bytes() == unbroken
    extraction = ["--extractor", network.parent, "--engine", "kaldi", "--out", tmp_path / "out"]
    affectmap("embed", tmp_path / "corpora/nemo", *extraction)


def test_read_speech_alone_cannot_shape_the_projection(tmp_path):
    trees.build(tmp_path / "corpora", "speechocean")
    (tmp_path / "tiny.toml").write_text(TINY_STUDENT.replace('"crema-d", "nemo"', '"speechocean"'))
    options = ["--recipe", "tuned", "--corpora", tmp_path / "corpora", "--config", tmp_path / "tiny.toml"]
    assert "no corpus has two emotions" in recipe(tmp_path, *options, status=1).stderr


def test_a_student_that_starts_from_a_network_computes_what_that_one_does(tmp_path):
    from affectmap.extractors.xvector.network import Network
    from affectmap.training.tuned.inheritance import inherit
    from affectmap.training.tuned.network import Student, export

    settings, forebear = load_settings("tuned")["network"] | {"widths": [12] * 7}, find_extractor("tuned")
    features, clips = Features(forebear.front_end), [levelled(speech(seed)) for seed in range(6)]
    cepstra = torch.from_numpy(features.mfcc(clips[0]))
    torch.manual_seed(0)
    old, new = (Student(settings, cepstra.shape[1], 4) for _ in range(2))
    for student in (old, new):
        student.to_bands.copy_(torch.from_numpy(np.linalg.pinv(cepstral_matrix(features.options))))
        student.band_variance.copy_(student.above_floor(cepstra).var(dim=0))
    for _ in range(300):
        old(cepstra)  # gathers batch-norm statistics
    forebear.copy_to(tmp_path)
    (tmp_path / "extract.config").unlink()
    export(old.eval(), tmp_path / "final.raw")
    assert len(Network(tmp_path, forebear.front_end).layers().frame) == 8

    def likeness():
        with torch.no_grad():
            ours, theirs = (each.eval().frames(each.standardised(cepstra)).numpy() for each in (new, old))
        return np.nanmedian(
            [np.corrcoef(a, b)[0, 1] for a, b in zip(ours.T, theirs.T, strict=True) if a.std() * b.std()]
        )

    assert not likeness() > 0.6
    inherit(new, features, find_extractor(tmp_path), clips)
    assert likeness() > 0.95


def test_the_runtime_gives_the_probabilities_of_the_detector_in_torch(tmp_path):
    from affectmap.training.speech.network import Network, export

    torch.manual_seed(0)
    network, power = Network(), detector.band_power(speech(syllables=30))[:200]
    for _ in range(50):
        network(torch.from_numpy(power)[None])
    export(network, tmp_path / "detector.npz")
    wanted = network(torch.from_numpy(power)[None]).sigmoid().detach().numpy()[0]
    assert wanted.std() > 0.01
    np.testing.assert_allclose(detector.Detector(tmp_path / "detector.npz").of_power(power), wanted, atol=1e-4)


@pytest.mark.skipif(not find_spec("silero_vad"), reason="needs silero-vad, the teacher")
def test_the_speech_recipe_learns_to_tell_speech_from_noise(tmp_path):
    random = np.random.default_rng(0)
    for number in range(4):
        write(tmp_path / f"corpora/voices/{number}.wav", np.pad(speech(number), 8000))
        write(tmp_path / f"corpora/sounds/{number}.wav", texture(random) / 30)
    write(tmp_path / "corpora/room.wav", degrade.room_response(0.3, 5, random) / 2)
    (tmp_path / "tiny.toml").write_text(TINY_DETECTOR)
    options = ["--recipe", "speech", "--corpora", tmp_path / "corpora", "--config", tmp_path / "tiny.toml"]
    recipe(tmp_path, *options, "--nj", "1")
    trained = detector.Detector(tmp_path / "exp/speech/detector.npz")
    assert trained(speech(9)).mean() > trained(degrade.coloured_noise(32000, 1, random)).mean() + 0.1
