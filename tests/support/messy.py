"""Corpora as people really label them, drawn from a seed, with the truth that their labels hide."""

import unicodedata
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from affectmap.corpora.corpus import Corpus, Utterance
from affectmap.evaluation.utterances import utterance_table


@dataclass(frozen=True)
class Truth:
    tape: int
    start: float
    end: float
    channel: int
    person: int
    dialogue: int | None
    sentence: int


def _spelt(number, style, random):
    spellings = {
        "number": [f"{number}", f"{number:03}", f"{number}.0", f" {number}"],
        "name": [f"Zoë {number}", f"ZOË_{number:02}", unicodedata.normalize("NFD", f"zoë{number}")],
    }[style]
    return spellings[random.integers(len(spellings))]


def _recorded(random, people, has_dialogues):
    """Each person's clips: whole tapes, and segments of tapes that may overlap, also with a partner's."""
    truths = []
    for person in people:
        for _ in range(random.integers(2, 6)):
            dialogue = person // 2 if has_dialogues else None
            if has_dialogues and random.random() < 0.03:
                dialogue = int(random.choice(people)) // 2
            tape, start, channel = 10**6 + len(truths) + 1000 * person, 0.0, 1
            if random.random() < 0.4:
                tape, start, channel = person // 2, float(random.integers(12)), int(random.integers(1, 3))
            if not any((each.tape, each.start, each.channel) == (tape, start, channel) for each in truths):
                truths.append(Truth(tape, start, start + 2, channel, person, dialogue, int(random.integers(6))))
    return truths


def _labelled(truth, name, number, random, style, renamed):
    checksum = f"{truth.tape}/{truth.start}/{truth.channel}"
    return Utterance(
        f"/{name}/{truth.tape}-{random.integers(2)}.wav",  # a tape may lie in two containers
        _spelt(truth.person + renamed, style, random),
        valence=3.0,
        start=truth.start,
        end=truth.end,
        channel=truth.channel,
        text=f"Sentence {truth.sentence}" + "." * random.integers(2),
        group="" if truth.dialogue is None else _spelt(truth.dialogue + renamed, style, random),
        id=f"u{number}",
        checksum=checksum,
        recording_checksum=str(truth.tape),
    )


def draw(seed):
    """A table of up to three corpora that train together, and the truth of each row.

    A person is in two corpora only where that can be told: by an id spelt alike, or by a clip that both hold.
    """
    random, corpora, truths = np.random.default_rng(seed), [], []
    style, has_dialogues = random.choice(["number", "name"]), random.random() < 0.5
    for index, name in enumerate("abc"[: random.integers(1, 4)]):
        people = list(range(100 * index, 100 * index + random.choice([1, 3, 6, 8, 26])))
        own, renamed = _recorded(random, people, has_dialogues), 0
        own += [own[pick] for pick in random.integers(len(own), size=random.integers(3))]
        if index and random.random() < 0.7:
            guests = [each for each in truths if each.person < 2]
            fresh = [replace(each, tape=each.tape + index * 10**7) for each in guests]
            renamed = 5000 * index * int(random.integers(2))
            own += guests + fresh if renamed else fresh
        utterances = [_labelled(truth, name, number, random, style, renamed) for number, truth in enumerate(own)]
        fault = random.choice(["none", "some unknown", "all unknown", "each its own"], p=[0.6, 0.25, 0.1, 0.05])
        split = random.choice(["none", "by person", "by row"], p=[0.6, 0.2, 0.2])
        for utterance, truth in zip(utterances, own, strict=True):
            is_hidden = fault == "all unknown" or (fault == "some unknown" and random.random() < 0.2)
            if is_hidden and truth.person >= 2:
                utterance.speaker = random.choice(["unknown", "NA", ""])
            elif fault == "each its own" and truth.person >= 2:
                utterance.speaker = utterance.id
            if split != "none":
                is_test = truth.person % 4 < 2 if split == "by person" else random.random() < 0.3
                utterance.split = "test" if is_test else "train"
        corpora.append(Corpus(name, utterances=utterances))
        truths += own
    return utterance_table(corpora), truths


def shared_kinds(truths, train, test):
    """What the two sides truly have in common."""
    kinds = set()
    for kind, field in (("speaker", "person"), ("group", "dialogue"), ("sentence", "sentence")):
        if set.intersection(*({getattr(truths[row], field) for row in side} for side in (train, test))) - {None}:
            kinds.add(kind)
    tapes = {}
    for side, rows in enumerate((train, test)):
        for row in rows:
            tapes.setdefault((truths[row].tape, truths[row].channel), []).append((side, truths[row]))
    for clips in tapes.values():
        if any(i != j and a.start < b.end and b.start < a.end for (i, a), (j, b) in combinations(clips, 2)):
            kinds.add("recording")
    return kinds
