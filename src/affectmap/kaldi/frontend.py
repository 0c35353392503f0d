"""Front-end settings, read from the same conf files that Kaldi's binaries get."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

from affectmap.audio.source import SAMPLE_RATE
from affectmap.errors import AffectmapError
from affectmap.files import read_text, write_text
from affectmap.places import RECIPE_TREE

# Dither would make a vector depend on its place in its job. The floor keeps digital silence from swamping the VAD.
NO_DITHER = {"dither": "0", "energy-floor": "1"}
CONF_FILES = ("mfcc", "vad", "cmn")
NO_VOICED_FRAMES = "the VAD found no voiced frames"
Options = dict[str, str]


def read_conf(path: Path) -> Options:
    options = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if setting := line.partition("#")[0].strip():
            if not setting.startswith("--"):
                raise AffectmapError(f"{path}, line {number}: expected --name=value, got '{setting}'.")
            name, equals, value = setting[2:].partition("=")
            options[name.strip().replace("_", "-").lower()] = value.strip() if equals else "true"
    return options


def conf_text(options: Options) -> str:
    return "".join(f"--{name}={value}\n" for name, value in options.items())


class _KaldiOptions:
    """A dataclass whose fields are a Kaldi binary's options, with that binary's defaults."""

    @classmethod
    def parse(cls, options: Options, *, strict: bool) -> Self:
        """With `strict`, refuse an option that has no field, since ignoring it would change the features."""
        types = {field.name: field.type for field in fields(cls)}  # type: ignore[arg-type]
        values: dict[str, Any] = {}
        for option, text in options.items():
            name = option.replace("-", "_")
            if name not in types:
                if strict:
                    raise AffectmapError(f"the native engine does not implement --{option}; use --engine kaldi.")
                continue
            try:
                values[name] = text.lower() in ("true", "t", "1", "") if types[name] is bool else types[name](text)  # type: ignore[operator]
            except ValueError:
                raise AffectmapError(f"--{option}={text} in the front end's conf files is not a valid value.") from None
        return cls(**values)

    @classmethod
    def differences(cls, given: Options, wanted: Options) -> str:
        """The options in which two conf files differ, in words. Spelling out a default is no difference."""
        first, second = (each | _by_option(cls.parse(each, strict=False)) for each in (given, wanted))
        names = sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))
        return ", ".join(f"--{name}={first.get(name, '')} in place of {second.get(name, 'none')}" for name in names)


def _by_option(options: Any) -> Options:
    values = {name.replace("_", "-"): value for name, value in asdict(options).items()}
    return {name: f"{value:g}" if type(value) in (int, float) else str(value).lower() for name, value in values.items()}


@dataclass(frozen=True)
class MfccOptions(_KaldiOptions):
    sample_frequency: float = SAMPLE_RATE
    frame_length: float = 25
    frame_shift: float = 10
    low_freq: float = 20
    high_freq: float = 0
    num_mel_bins: int = 23
    num_ceps: int = 13
    snip_edges: bool = True
    preemphasis_coefficient: float = 0.97
    window_type: str = "povey"
    remove_dc_offset: bool = True
    use_energy: bool = True
    energy_floor: float = 0
    cepstral_lifter: float = 22
    dither: float = 1
    allow_downsample: bool = False
    allow_upsample: bool = False


@dataclass(frozen=True)
class VadOptions(_KaldiOptions):
    vad_energy_threshold: float = 5
    vad_energy_mean_scale: float = 0.5
    vad_proportion_threshold: float = 0.6
    vad_frames_context: int = 0


@dataclass(frozen=True)
class CmnOptions(_KaldiOptions):
    cmn_window: int = 600
    center: bool = False
    norm_vars: bool = False


@dataclass(frozen=True)
class FrontEnd:
    """Options for compute-mfcc-feats, compute-vad and apply-cmvn-sliding. No `cmn` options means no CMN."""

    mfcc: Options
    vad: Options
    cmn: Options

    @classmethod
    def find(cls, *folders: Path) -> Self:
        """Take each conf file from the first of `folders` that has it, else from the recipes' conf/."""
        found = {}
        for name in CONF_FILES:
            candidates = (folder / f"{name}.conf" for folder in (*folders, RECIPE_TREE / "conf"))
            found[name] = read_conf(next(path for path in candidates if path.is_file()))
        front_end = cls(found["mfcc"] | NO_DITHER, found["vad"], found["cmn"])
        rate = MfccOptions.parse(front_end.mfcc, strict=False).sample_frequency
        if rate != SAMPLE_RATE:
            raise AffectmapError(
                f"the mfcc.conf of {folders[0] if folders else 'conf/'} is for {rate:g} Hz audio, "
                f"but extractors are given {SAMPLE_RATE} Hz. Use a 16 kHz model."
            )
        return front_end

    @property
    def feature_count(self) -> int:
        return MfccOptions.parse(self.mfcc, strict=False).num_ceps

    def save(self, folder: Path) -> None:
        for name, options in asdict(self).items():
            write_text(folder / f"{name}.conf", conf_text(options))
