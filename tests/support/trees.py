"""Small corpora of synthetic speech, each in its publisher's layout, with that layout's traps."""

from itertools import count, product

import numpy as np

from affectmap.corpora.synthetic import PLACES
from tests.support.speech import speech, write, write_coded

EMOTIONS = list(PLACES)  # angry, happy, neutral, sad


class Tree:
    """`truth` has each file's speaker, emotion and ratings on 1..5."""

    def __init__(self, root):
        self.root, self.truth, self._seeds = root, {}, count(sum(root.name.encode()) * 1000)

    def clip(self, name, speaker, emotion, *, labelled=None):
        seed, path = next(self._seeds), self.root / name
        samples = speech(seed, emotion, speaker=sum(str(speaker).encode()), syllables=5)
        if path.suffix in (".avi", ".mp4"):
            write_coded(path, samples, "pcm_s16le" if path.suffix == ".avi" else "aac", video=True)
        else:
            write(path, samples)
        ratings = np.clip(PLACES[emotion] + np.random.default_rng(seed).normal(0, 0.3, 3), 1, 5).round(1)
        self.truth[str(path)] = (str(speaker), emotion if labelled is None else labelled, ratings)
        return ratings

    def text(self, name, lines):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text("\n".join(lines) + "\n")


def iemocap(tree):
    for session in range(1, 6):
        base, dialogue = f"IEMOCAP_full_release/Session{session}", f"Ses0{session}F_impro0{session}a"
        lines = ["% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]", ""]
        for sex, (number, emotion) in product("FM", enumerate(EMOTIONS)):
            turn = f"{dialogue}_{sex}00{number}"
            a, v, d = tree.clip(f"{base}/sentences/wav/{dialogue}/{turn}.wav", f"Ses0{session}{sex}", emotion)
            lines += [f"[1.2300 - 4.5600]\t{turn}\t{emotion[:3]}\t[{v:.4f}, {a:.4f}, {d:.4f}]"]
            lines += ["C-E1:\tNeutral;\t()", "A-E3:\tval 3; act 2; dom  2;\t(calm)", ""]
        tree.text(f"{base}/dialog/EmoEvaluation/{dialogue}.txt", lines)
        tree.text(f"{base}/dialog/EmoEvaluation/Attribute/{dialogue}_e1_atr.txt", ["[other syntax]"])
        write(tree.root / f"{base}/dialog/wav/{dialogue}.wav", speech())


def msp_improv(tree):
    lines = []
    for session, sex, (number, emotion) in product(range(1, 6), "FM", enumerate(EMOTIONS)):
        code, speaker = emotion[0].upper(), f"{sex}0{session}"
        name = f"IMPROV-S0{number + 1}N-{speaker}-S-{sex}M0{number}"
        a, v, d = tree.clip(f"Audio/session{session}/S0{number + 1}N/S/MSP-{name}.wav", speaker, emotion)
        lines += [f"UTD-{name}.avi; {code}; A:{6 - a:.6f}; V:{v:.6f}; D:{d:.6f} ; N:NaN;"]
        lines += ["WORKER-p1; Neutral; Neutral,Other(a; b); A:3.000000; V:3.000000; D:3.000000; N:4.000000;", ""]
    tree.text("Evalution.txt", lines)


def vam(tree):
    for speaker, (number, emotion) in product(range(1, 9), enumerate(EMOTIONS)):
        stem = f"data/Sprecher0{speaker}/Satz0{speaker}00{number}"
        a, v, d = (tree.clip(f"{stem}.wav", f"0{speaker}", emotion, labelled="") - 3) / 2
        tree.text(f"{stem}.eva", [f"{v:.3f}\t{a:.3f}\t{d:.3f}"] * 2)
        tree.text(f"{stem}.ewe", ["0.0\t0.0\t0.0"])


def msp_podcast(tree):
    lines = ["FileName,EmoClass,EmoAct,EmoVal,EmoDom,SpkrID,Gender,Split_Set"]
    for speaker, (number, emotion) in product((11, 12), enumerate(EMOTIONS)):
        name = f"MSP-PODCAST_00{speaker}_000{number}.wav"
        ratings = ",".join(f"{value:.4f}" for value in 1 + (tree.clip(f"Audios/{name}", speaker, emotion) - 1) * 1.5)
        lines.append(f"{name},{emotion[0].upper()},{ratings},{speaker},Female,{'Train' if speaker == 11 else 'Test1'}")
    tree.text("Labels/labels_concensus.csv", lines)


def omg(tree):
    for video, table in (("5b44", "Train"), ("9c01", "Validation")):
        lines = ["link,start,end,video,utterance,arousal,valence,EmotionMaxVote"]
        for number, (emotion, code) in enumerate(zip(EMOTIONS, "0345", strict=True)):
            ratings = tree.clip(f"{video}/utterance_{number}.mp4", video, emotion)
            ratings[2] = np.nan
            lines.append(
                f"{video},0,1,{video},utterance_{number}.mp4,{(ratings[0] - 1) / 4},{(ratings[1] - 3) / 2},{code}"
            )
        tree.text(f"omg_{table}Videos.csv", lines)


def emotale(tree):
    lines = [
        "file," + ",".join(f"a{rater}_{name}" for rater in "123" for name in ("A", "V", "D", "cat")) + ",gt_emotion"
    ]
    for language, speaker, emotion in product(("DK", "EN"), ("001", "003", "004"), EMOTIONS):
        name = f"{language}_{speaker}_{emotion[0].upper()}_1.wav"
        ratings = tree.clip(f"wav/{name}", speaker, emotion)
        spread = np.minimum(ratings - 1, 5 - ratings) / 2
        raters = (",".join(f"{value:.3f}" for value in ratings + side * spread) + ",N" for side in (-1, 0, 1))
        lines.append(f"{name},{','.join(raters)},{emotion[0].upper()}")
    tree.text("annotations.csv", lines)
    tree.text("speaker_info.csv", ["speaker,gender,age", "001,F,25", "003,M,30", "004,F,22"])


def gees(tree):
    lines = ["file;speaker;emotion"]
    for speaker, emotion in product(("ms", "sz"), EMOTIONS):
        tree.clip(f"{speaker} {emotion}.wav", speaker, emotion)
        lines.append(f"{speaker} {emotion}.wav;{speaker};{emotion.title()}")
    tree.text("manifest.csv", lines)


def named(pattern, speakers, codes):
    def build(tree):
        for speaker, (emotion, code) in product(speakers.split(), zip(EMOTIONS, codes.split(), strict=True)):
            if code != "-":
                tree.clip(pattern.format(s=speaker, e=code), speaker, emotion)

    return build


BUILDERS = {
    "iemocap": iemocap,
    "msp-improv": msp_improv,
    "vam": vam,
    "msp-podcast": msp_podcast,
    "omg": omg,
    "emotale": emotale,
    "gees": gees,
    "emodb": named("wav/{s}a01{e}a.wav", "03 08", "W F N T"),
    "ravdess": named("Actor_{s}/03-01-{e}-01-01-01-{s}.wav", "01 02", "05 03 01 04"),
    "crema-d": named("AudioWAV/{s}_DFA_{e}_XX.wav", "1001 1002", "ANG HAP NEU SAD"),
    "emovo": named("{s}/{e}-{s}-b1.wav", "f1 m3", "rab gio neu tri"),
    "tess": named("{s}_back_{e}.wav", "OAF YAF", "angry happy neutral sad"),
    "savee": named("AudioData/{s}/{e}01.wav", "DC JE", "a h n sa"),
    "vesus": named("Audio/{s}/{e}/152 .wav", "1 10", "Angry Happy Neutral Sad"),
    "enterface": named("subject {s}/{e}/sentence 1/s12_an_1.avi", "11 12", "anger happiness - sadness"),
    "jl": named("Raw JL corpus (unchecked)/JL(wav+txt)/{s}_{e}_10a_1.wav", "female1 male1", "angry happy neutral sad"),
    "nemo": named("samples/{s}_{e}_1.wav", "EB0 IS0", "anger happiness neutral sadness"),
    "ased": named("0{e}/x1-03-02-02-{s}.wav", "05 65", "5Angry 3Happy 1Neutral -"),
    "speechocean": named("WAVE/SPEAKER{s}/0{s}0135.WAV", "3007 0054", "- - n -"),
    "librispeech": named("LibriSpeech/train-clean-100/{s}/198/{s}-198-0000.flac", "19 26", "- - n -"),
    "banglaser": named("Actor {s}/03-01-{e}-01-01-01-{s}.wav", "01 02", "03 01 05 02"),
}


def build(parent, name):
    tree = Tree(parent / name)
    BUILDERS[name](tree)
    tree.text("__MACOSX/._clip.wav", ["litter"])
    return tree
