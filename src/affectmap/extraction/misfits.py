"""Refusing features that an extractor was not trained on. Kaldi takes any of the right width, and gives nonsense."""

from contextlib import suppress
from pathlib import Path

from affectmap.audio.source import SAMPLE_RATE
from affectmap.corpora.datadir import audio_of
from affectmap.errors import AffectmapError, say
from affectmap.extraction.conditioning import is_normalised
from affectmap.extraction.features import require_features, stale_vad
from affectmap.extractors.protocol import Extractor
from affectmap.kaldi.datadir import DataDir
from affectmap.kaldi.frontend import FrontEnd, MfccOptions, VadOptions, read_conf
from affectmap.store import look_up

SPOT_CHECKS = 3
# Dither and compression move the loud frames' cepstra by a few hundredths of their spread; other bands by far more.
MOST_DEVIATION = 0.15


def _misfit(data: DataDir, extractor: Extractor, cause: str) -> AffectmapError:
    return AffectmapError(
        f"the features of {data.folder} do not fit the extractor '{extractor.name}': {cause}. Run steps/condition.sh "
        f"with that extractor on {data.folder}, and make the features of the new directory, with its own conf/."
    )


def _confs_behind(data: DataDir, table: str) -> set[Path]:
    return {stored.conf for location in data[table].values() if (stored := look_up(location))}


def _foreign_misfit(data: DataDir, front_end: FrontEnd, keys: list[str]) -> str | None:
    """Features from elsewhere carry no settings, so a few are computed again and compared."""
    import numpy as np

    from affectmap.audio.condition import FULL_SCALE
    from affectmap.audio.cutting import Piece, cut_spans
    from affectmap.extractors.xvector.features import Features
    from affectmap.kaldi.ark import read_entries

    chosen = keys[:: -(-len(keys) // SPOT_CHECKS)]
    audio = {each.id: each for each in audio_of(data)} if "wav.scp" in data.tables else {}
    for key, given in zip(chosen, read_entries(data["feats.scp"][key] for key in chosen), strict=True):
        if given.shape[1:] != (front_end.feature_count,):
            return f"'{key}' has {given.shape[-1]} values a frame, and it takes {front_end.feature_count}"
        with suppress(AffectmapError, KeyError):  # options that only Kaldi implements, or no audio at hand
            ((_, piece),) = cut_spans(audio[key].recording, [audio[key].span])
            if not isinstance(piece, Piece):
                continue
            if piece.sample_rate != SAMPLE_RATE:
                return f"'{key}' is at {piece.sample_rate:g} Hz, and it takes {SAMPLE_RATE}"
            samples = piece.samples[:, (audio[key].channel or 1) - 1] * FULL_SCALE
            wanted = Features(front_end).mfcc(samples)
            if abs(len(given) - len(wanted)) > 1:
                return f"'{key}' has {len(given)} frames, where the extractor's mfcc.conf gives {len(wanted)}"
            count = min(len(given), len(wanted))
            loud = np.flatnonzero(wanted[:count, 0] >= np.percentile(wanted[:count, 0], 75))
            if np.median(np.abs(given[loud] - wanted[loud])) > MOST_DEVIATION * np.median(wanted.std(axis=0)):
                return f"those of '{key}' are not what the extractor's mfcc.conf gives for its audio"
    return None


def require_fit(data: DataDir, extractor: Extractor) -> None:
    front_end = extractor.front_end
    assert front_end
    require_features(data)
    if "vad.scp" not in data.tables or stale_vad(data):
        raise AffectmapError(f"{data.folder} has no vad.scp for its feats.scp. Run steps/compute_vad.sh {data.folder}.")
    data.require_agreement("vad.scp", "Run steps/compute_vad.sh again, or ")

    ways = {bool(is_normalised(wav)) for wav in data["wav.scp"].values()} or {False}
    if extractor.normalise and (ways != {True} or "segments" in data.tables):
        raise _misfit(data, extractor, "it needs conditioned audio, and not all in wav.scp is")
    if not extractor.normalise and True in ways:
        raise _misfit(data, extractor, "the audio was conditioned for another extractor, and has lost its own level")
    for conf in _confs_behind(data, "feats.scp"):
        if differences := MfccOptions.differences(read_conf(conf / "mfcc.conf"), front_end.mfcc):
            raise _misfit(data, extractor, f"they were made with {differences}")
    foreign = [key for key, location in data["feats.scp"].items() if not look_up(location)]
    if foreign and (cause := _foreign_misfit(data, front_end, foreign)):
        raise _misfit(data, extractor, cause)
    for conf in _confs_behind(data, "vad.scp"):
        if differences := VadOptions.differences(read_conf(conf / "vad.conf"), front_end.vad):
            say(f"  {data.folder / 'vad.scp'} is used, although it was made with {differences}")
