"""Lengths, times and tracks, against the `ffmpeg` command."""

import io
import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from affectmap.audio.decode import open_sound
from affectmap.audio.source import Held, Recording, UnusableAudio

pytestmark = [pytest.mark.quick, pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg command")]

SECONDS = 6
CODECS = {
    "wav": "pcm_s16le pcm_mulaw adpcm_ima_wav adpcm_ms libmp3lame",
    "w64": "pcm_s24le",
    "aiff": "pcm_s16be",
    "au": "pcm_alaw",
    "caf": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "mp2": "mp2",
    "aac": "aac",
    "ogg": "libvorbis libopus flac",
    "webm": "libopus libvorbis",
    "mkv": "flac aac libmp3lame pcm_s16le",
    "mp4": "aac libmp3lame",
    "mov": "pcm_s16le alac",
    "ts": "aac mp2",
    "flv": "aac",
    "wmv": "wmav2",
    "avi": "pcm_s16le",
}
VIDEO = {"mkv": "mpeg4", "mp4": "mpeg4", "mov": "mpeg4", "webm": "libvpx", "ts": "mpeg2video", "flv": "flv"}
JOINABLE = ["mp3", "mp2", "aac", "ogg", "flac", "ts"]
STATE_NO_LENGTH = ["mp2", "aac", "ogg", "ts"]
ON_THE_CLOCK = "aresample=async=1:first_pts=0"


def ffmpeg(*arguments):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def beeps(path, rng, rate):
    """Three beeps at random times, over hiss that keeps a variable bit rate even."""
    time = np.arange(SECONDS * rate) / rate
    sounding = sum((start < time) & (time < start + 0.3) for start in rng.uniform(0.2, 1.4, 3) + np.array([0, 2, 4]))
    soundfile.write(path, 0.5 * sounding * np.sin(2 * np.pi * 500 * time) + rng.normal(0, 0.01, len(time)), rate)
    return path


def encode(source, folder, containers, *options, video=False):
    folder.mkdir()
    paths, outputs = [], []
    for container in containers:
        for codec in CODECS[container].split():
            paths.append(folder / f"{codec}.{container}")
            pictures = ["-map", "1", "-c:v", VIDEO[container]] if video else []
            index_first = ["-movflags", "faststart"] if container in ("mp4", "mov") else []
            outputs += ["-map", "0", "-c:a", codec, *pictures, *index_first, *options, paths[-1]]
    ffmpeg("-i", source, "-f", "lavfi", "-i", f"color=s=16x16:r=25:d={SECONDS}", *outputs)
    return paths


def decoded(recording):
    """The first channel's samples as far as they go, their rate, and the fault that ended them."""
    blocks, rate = [np.zeros((0, 1))], 1
    try:
        with open_sound(recording if isinstance(recording, Recording) else Recording(str(recording))) as sound:
            rate = sound.sample_rate
            for block in sound.blocks:
                assert block.dtype == np.float32
                blocks.append(block[:, :1])
    except UnusableAudio as fault:
        return np.concatenate(blocks)[:, 0], rate, str(fault)
    return np.concatenate(blocks)[:, 0], rate, ""


def onsets(samples, rate):
    loud = np.flatnonzero(np.abs(samples) > 0.25)
    return loud[np.diff(loud, prepend=-rate) > 0.2 * rate] / rate


def compare(paths, filters="anull", within=0.07):
    """The command is another release of FFmpeg, and releases differ by a frame in the padding that they trim."""
    inputs = [word for path in paths for word in ("-i", path)]
    outputs = [("-map", f"{n}:a", "-af", filters, "-ac", 1, f"{path}.wav") for n, path in enumerate(paths)]
    ffmpeg(*inputs, *(word for output in outputs for word in output))
    faults = {}
    for path in paths:
        samples, rate, faults[path] = decoded(path)
        wanted, wanted_rate = soundfile.read(f"{path}.wav")
        assert len(samples) / rate == pytest.approx(len(wanted) / wanted_rate, abs=2 * within), path.name
        assert onsets(samples, rate) == pytest.approx(onsets(wanted, wanted_rate), abs=within), path.name
    return faults


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("containers")
    return encode(beeps(folder / "a.wav", np.random.default_rng(0), 48000), folder / "whole", CODECS)


def test_whole_files(whole):
    assert not any(compare(whole).values())


def test_cut_files_are_an_error_after_what_there_is(whole, tmp_path):
    rng = np.random.default_rng(1)
    for path in whole:
        data = path.read_bytes()
        (tmp_path / path.name).write_bytes(data[: int(len(data) * rng.uniform(0.45, 0.85))])
    for path, fault in compare([tmp_path / path.name for path in whole]).items():
        assert ("cut off" in fault) == (path.suffix[1:] not in STATE_NO_LENGTH), (path.name, fault)


@pytest.mark.parametrize("second_rate", [48000, 24000])
def test_joined_files(whole, tmp_path, second_rate):
    containers = JOINABLE if second_rate == 48000 else JOINABLE[:-1]
    paths = encode(beeps(tmp_path / "b.wav", np.random.default_rng(2), second_rate), tmp_path / "joined", containers)
    for path in paths:
        path.write_bytes((whole[0].parent / path.name).read_bytes() + path.read_bytes())
    first, second = (onsets(*soundfile.read(path)) for path in (whole[0], tmp_path / "b.wav"))
    for path in paths:
        samples, rate, fault = decoded(path)
        assert (onsets(samples, rate), fault) == (pytest.approx([*first, *(SECONDS + second)], abs=0.2), ""), path.name
    compare([path for path in paths if path.stem != "flac"], within=0.15)  # of FLAC, the command loses frames there


@pytest.mark.parametrize("kind", ["late start", "gap", "both"])
def test_times_are_on_the_container_s_clock(tmp_path, kind):
    rng = np.random.default_rng(len(kind))
    source = beeps(tmp_path / "a.wav", rng, 48000)
    late, gap = rng.uniform(0.5, 4, 2) * [kind != "gap", kind != "late start"]
    containers = VIDEO if kind == "late start" else ["mkv", "webm", "flv"]
    shift = f"asetpts=PTS+({late}+{gap}*gte(T\\,1.9))/TB"
    paths = encode(source, tmp_path / "shifted", containers, "-af", shift, video=True)
    wanted = onsets(*soundfile.read(source)) + late + [0, gap, gap]
    for path in paths:
        assert onsets(*decoded(path)[:2]) == pytest.approx(wanted, abs=0.1), path.name
    # In a transport stream the command starts its clock at the first track that it uses, and a player does not.
    assert not any(compare([path for path in paths if path.suffix != ".ts"], ON_THE_CLOCK).values())


@pytest.mark.parametrize("container", ["mkv", "mp4"])
def test_the_default_track_is_read(tmp_path, container):
    source = beeps(tmp_path / "a.wav", np.random.default_rng(3), 16000)
    tracks = ["-map", "0", "-map", "1", "-disposition:0", "0", "-disposition:1", "default", "-c:a", "aac"]
    ffmpeg("-f", "lavfi", "-i", "anullsrc=d=6", "-i", source, *tracks, path := tmp_path / f"two.{container}")
    assert onsets(*decoded(path)[:2]) == pytest.approx(onsets(*soundfile.read(source)), abs=0.1)


@pytest.mark.parametrize("container", ["wav", "aiff", "w64", "au", "caf", "flac", "mp3", "webm"])
def test_a_file_from_a_pipe_is_whole(whole, container):
    piped = ffmpeg("-i", whole[0], "-f", container, *(["-q:a", "2"] if container == "mp3" else []), "-")
    samples, rate, fault = decoded(Recording("", held=Held(piped)))
    assert (len(samples) / rate, fault) == (pytest.approx(SECONDS, abs=0.06), "")


def in_memory(samples, **options):
    soundfile.write(stream := io.BytesIO(), samples, 16000, **options)
    return stream.getvalue()


NOISE = np.random.default_rng(4).normal(0, 0.1, 32000)


def test_an_mp3_whose_download_stopped_in_a_file_of_full_size(whole):
    data = whole[0].with_name("libmp3lame.mp3").read_bytes()
    assert "cut off" in decoded(Recording("", held=Held(data[: len(data) // 2].ljust(len(data), b"\0"))))[2]


def test_an_rf64_file_that_was_never_finished(whole):
    piped = ffmpeg("-i", whole[0], "-rf64", "always", "-f", "wav", "-")
    np.testing.assert_array_equal(decoded(Recording("", held=Held(piped)))[0], decoded(whole[0])[0])


@pytest.mark.parametrize("container", ["NIST", "RF64", "W64", "CAF", "AU", "AIFF"])
def test_uncompressed_containers_give_libsndfile_s_samples_and_are_cut_by_a_fifth(container):
    data = in_memory(NOISE, format=container, subtype="PCM_16")
    samples, _, fault = decoded(Recording("", held=Held(data)))
    np.testing.assert_array_equal(samples, soundfile.read(io.BytesIO(data))[0])
    assert not fault
    assert "cut off" in decoded(Recording("", held=Held(data[: len(data) * 4 // 5])))[2]


@given(
    st.sampled_from(["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW", "ALAW"]),
    st.integers(0, 2000).map(lambda frames: frames * 12) | st.sampled_from(["too large", "trailer", "padding"]),
)
def test_a_wrong_size_in_a_wav_header_changes_no_sample(coding, size):
    data = in_memory(NOISE, format="WAV", subtype=coding)
    wanted, field = soundfile.read(io.BytesIO(data))[0], data.index(b"data") + 4
    if isinstance(size, int) or size == "too large":
        data = data[:field] + struct.pack("<I", len(data) if size == "too large" else size) + data[field + 4 :]
    else:
        data += b"abcd" + struct.pack("<I", 20) + b"x" * 20 if size == "trailer" else bytes(5000)
    samples, _, fault = decoded(Recording("", held=Held(data)))
    np.testing.assert_array_equal(samples, wanted)
    assert not fault


def test_24_bit_samples_in_frames_of_four_bytes():
    data = in_memory(np.round(NOISE * 2**23) / 2**23, format="WAV", subtype="PCM_32")
    data = data[:34] + struct.pack("<H", 24) + data[36:]
    np.testing.assert_array_equal(decoded(Recording("", held=Held(data)))[0], soundfile.read(io.BytesIO(data))[0])


def test_an_entry_of_a_kaldi_archive(tmp_path):
    first, second = (in_memory(part, format="WAV") for part in (NOISE, NOISE[:8000]))
    (tmp_path / "w.ark").write_bytes(b"a " + first + b"b " + second)
    assert len(decoded(f"{tmp_path}/w.ark:2")[0]) == len(NOISE)
    assert len(decoded(f"{tmp_path}/w.ark:{len(first) + 4}")[0]) == 8000
    assert "no WAV data at that offset" in decoded(f"{tmp_path}/w.ark:3")[2]


def test_a_playlist_opens_no_other_file(whole):
    (playlist := whole[0].with_name("playlist.wav")).write_text(f"ffconcat version 1.0\nfile {whole[0].name}\n")
    assert "not audio" in decoded(playlist)[2]


def test_damage_ends_in_samples_or_a_fault(whole, capfd):
    rng = np.random.default_rng(5)
    for path in whole:
        data = np.frombuffer(path.read_bytes()[:20_000], np.uint8).copy()
        data[rng.integers(0, 600, 4)] = rng.integers(0, 256, 4)
        samples, _, fault = decoded(Recording("", held=Held(data.tobytes())))
        assert len(samples) or fault
    assert not capfd.readouterr().err
