"""Data directories of rows that only ever train: damaged copies of the rated speech, and anchors from acted corpora.

They depend on the experiment's settings and seed, so they lie in its own folder, in data/. utt2kind says what each row
is, and utt2uniq names its original. The later stages take them as they do any other directory.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from affectmap.corpora.corpus import Corpus, Utterance, corpora_of
from affectmap.corpora.datadir import data_dir_of, labelled_utterances
from affectmap.corpora.datadir_tools import evenly_thinned
from affectmap.corpora.reading import read_corpus
from affectmap.errors import AffectmapError, say
from affectmap.extraction.conditioning import Conditioned, condition_data, write_front_end
from affectmap.extraction.damaging import Copy, damaged_clips
from affectmap.extraction.pipeline import Clip, usable
from affectmap.jobs.runner import earlier_stage
from affectmap.kaldi.datadir import DataDir
from affectmap.recipes.data import Needs, obtain
from affectmap.recipes.experiment import Experiment

ExtraClip = tuple[Clip, str, str]  # with its kind, and its original's id


def _utterances_in(experiment: Experiment, corpus: str) -> list[Utterance]:
    return labelled_utterances(DataDir.read(Path(experiment.data[corpus])))


def _anchor_clips(experiment: Experiment, name: str, emotions: set[str], normalise: bool) -> list[Clip]:
    """Only `emotions` have ratings to take a target from. Whether the corpus is also mapped changes nothing."""
    corpus = read_corpus(name, obtain(name, Path(experiment.anchors[name])))
    acted = [each for each in corpus.utterances if each.emotion in emotions]
    if not acted:
        raise AffectmapError(f"{corpus.root} has no emotion that the rated speech has. Take it out of [anchors].")
    chosen = replace(corpus, utterances=evenly_thinned(acted, experiment.settings["anchors"]["clips"]))
    (conditioned,) = condition_data(experiment.jobs, [data_dir_of(chosen)], normalise)
    labelled = {each.id: each for each in labelled_utterances(conditioned.data)}
    return [replace(clip, utterance=labelled[clip.utterance.id]) for clip in usable(conditioned.clips)]


def _copies(originals: list[Utterance], counts: Mapping[str, int]) -> Iterator[Copy]:
    for original in originals:
        for kind, count in counts.items():
            yield from (Copy(original, kind, number) for number in range(1, count + 1))


def _write(experiment: Experiment, folder: Path, corpus: str, rows: list[ExtraClip], needs: Needs) -> None:
    utterances = [clip.utterance for clip, _, _ in rows]
    labels = data_dir_of(Corpus(utterances=utterances)).tables
    labels["utt2kind"] = {clip.utterance.id: kind for clip, kind, _ in rows}
    labels["utt2uniq"] = {clip.utterance.id: original for clip, _, original in rows}
    conditioned = Conditioned.of(labels, [clip for clip, _, _ in rows], experiment.jobs.work, bool(needs.normalise))
    conditioned.write(folder, Corpus(corpus, experiment.corpora.get(corpus) or experiment.anchors[corpus]))
    if needs.front_end:
        write_front_end(folder, needs.front_end)


def extra_data(experiment: Experiment, needs: Needs) -> dict[str, tuple[Path, str]]:
    """Each directory by its name, with the corpus that it was made from."""
    damage, anchors = experiment.settings["damage"], experiment.settings["anchors"]
    counts = {"copy": damage["copies"], "fragment": damage["fragments"]}
    if not any(counts.values()) and not experiment.anchors:
        return {}
    if needs.normalise is None:
        if not earlier_stage():
            say("  no damaged copies and no anchors: your own vectors have none for them")
        return {}

    rows: dict[tuple[str, str], list[ExtraClip]] = {}
    wanted: list[tuple[tuple[str, str], Copy]] = []
    emotions: set[str] = set()
    for corpus in corpora_of([part for parts in experiment.sets.values() for part in parts]):
        rated = [each for each in _utterances_in(experiment, corpus) if each.is_rated]
        emotions |= {each.emotion for each in rated} - {""}
        rows[corpus, "damaged"] = []
        wanted += [((corpus, "damaged"), copy) for copy in _copies(rated, counts)]
    for corpus in experiment.anchors:
        clips = _anchor_clips(experiment, corpus, emotions, needs.normalise)
        rows[corpus, "anchor"] = [(clip, "anchor", clip.utterance.id) for clip in clips]
        copies = _copies([clip.utterance for clip in clips], {"copy": anchors["copies"]})
        wanted += [((corpus, "anchor"), copy) for copy in copies]

    sounds, copied = Path(experiment.options.get("corpora", ".")), [copy for _, copy in wanted]
    made = (
        damaged_clips(experiment.jobs, copied, damage, sounds, normalise=needs.normalise, seed=experiment.seed)
        if copied
        else []
    )
    for (group, copy), clip in zip(wanted, made, strict=True):
        if clip:
            wav = str(experiment.jobs.work / clip.wav)
            clip.utterance = replace(
                copy.original, id=copy.id, file=wav, is_pipe=False, start=0.0, end=None, channel=None
            )
            rows[group].append((clip, "anchor_copy" if group[1] == "anchor" else copy.kind, copy.original.id))
    if made and not earlier_stage():
        say(f"  {len(made) - made.count(None)} damaged copies; {made.count(None)} more had no speech left")

    folders = {}
    for (corpus, role), listed in rows.items():
        if listed:
            folders[f"{corpus}_{role}"] = (folder := experiment.folder / "data" / f"{corpus}_{role}"), corpus
            _write(experiment, folder, corpus, listed, needs)
    return folders
