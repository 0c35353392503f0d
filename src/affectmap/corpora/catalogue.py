"""Every corpus that affectmap knows by its folder's name. To add one, add a line here."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from affectmap.corpora import rated
from affectmap.corpora.corpus import Corpus
from affectmap.corpora.emotions import codes
from affectmap.corpora.named import NamedLayout


class Download(NamedTuple):
    url: str
    checksum: str | None = None


@dataclass(frozen=True)
class KnownCorpus:
    title: str
    read: Callable[[Path], Corpus]
    expected: int | None
    language: str
    home: str  # where to get it, or to apply for it
    download: Download | None = None
    has_ratings: bool = False
    names_speakers: bool = True  # if not, what its reader gives as the speaker only stands for one


def _women(*speakers: str) -> Callable[[str], str]:
    return lambda speaker: "f" if speaker in speakers else "m"


def _odd_is_male(speaker: str) -> str:
    return "fm"[int(speaker) % 2]


def _first_letter(speaker: str) -> str:
    return speaker[0].lower()


EMODB = NamedLayout(
    r"(?P<speaker>\d\d)(?P<text>[ab]\d\d)(?P<emotion>[A-Z])[a-z]",
    codes("W=angry L=bored N=neutral F=happy A=fearful T=sad E=disgusted"),
    _women("08", "09", "13", "14", "16"),
)
RAVDESS = NamedLayout(
    r"03-01-(?P<emotion>\d\d)-\d\d-(?P<text>\d\d)-\d\d-(?P<speaker>\d\d)",
    codes("01=neutral 02=calm 03=happy 04=sad 05=angry 06=fearful 07=disgusted 08=surprised"),
    _odd_is_male,
)
CREMA_D = NamedLayout(r"(?P<speaker>\d{4})_(?P<text>[A-Z]{3})_(?P<emotion>[A-Z]{3})_[A-Z]+", main_folder="AudioWAV")
EMOVO = NamedLayout(
    r"(?P<emotion>[a-z]{3})-(?P<speaker>[fm]\d)-(?P<text>[a-z]\d)",
    codes("dis=disgusted gio=happy neu=neutral pau=fearful rab=angry sor=surprised tri=sad"),
    _first_letter,
)
TESS = NamedLayout(
    r"(?P<speaker>OAF?|YAF)_(?P<text>[a-z]+)_(?P<emotion>[a-z]+)",
    codes("ps=surprised"),
    lambda speaker: "f",
    speaker_aliases={"OA": "OAF"},
)
SAVEE = NamedLayout(
    r"(?P<speaker>DC|JE|JK|KL)[/_](?P<emotion>[a-z]+)\d+",
    codes("a=angry d=disgusted f=fearful h=happy n=neutral sa=sad su=surprised"),
    lambda speaker: "m",
)
VESUS = NamedLayout(r"(?P<speaker>\d+)/(?P<emotion>[a-z]+)/(?P<text>[^/ ]+) *", sex=_women("1", "2", "3", "4", "5"))
# File names lie here (subject 11's say 12), so only the folders count.
ENTERFACE = NamedLayout(
    r"subject (?P<speaker>\d+)/(?P<emotion>[a-z]+)/(?:sentence \d/)?[^/]+",
    sex=_women("4", "5", "7", "26", "28", "29", "31", "33", "44"),
)
JL = NamedLayout(
    r"(?P<speaker>(?:fe)?male\d)_(?P<emotion>[a-z]+)_(?P<text>\d+)[ab]_\d",
    sex=_first_letter,
    main_folder="JL(wav+txt)",
)
NEMO = NamedLayout(r"(?P<speaker>[A-Z]{2}\d)_(?P<emotion>[a-z]+)_(?P<text>\d+)")
BANGLASER = NamedLayout(
    r"0[13]-01-(?P<emotion>\d\d)-\d\d-(?P<text>\d\d)-\d\d-(?P<speaker>\d\d)",
    codes("01=happy 02=sad 03=angry 04=surprised 05=neutral"),
    _odd_is_male,
)
ASED = NamedLayout(r"\d\d(?P<emotion>[a-z]+)/[^/]*-(?P<speaker>\d+)", left_out={"sad": "they are loud weeping"})
SPEECHOCEAN = NamedLayout(r"SPEAKER(?P<speaker>\d+)/\d+", only_emotion="neutral")
LIBRISPEECH = NamedLayout(
    r"train-clean-100/(?:\d+/)*(?P<speaker>\d+)-\d+-\d+", only_emotion="neutral", main_folder="train-clean-100"
)

EMOTALE_HOME = "https://github.com/snehadas/EmoTale"
MSP_HOME = "https://www.lab-msp.com (signed licence)"

CORPORA = {
    "emotale": KnownCorpus(
        "EmoTale", rated.read_emotale, 800, "", EMOTALE_HOME,
        Download(f"{EMOTALE_HOME}/archive/41e7d00f0949d4e7c8d1ae5101a344037ae056de.zip"), has_ratings=True,
    ),
    "emodb": KnownCorpus(
        "EmoDB", EMODB, 535, "de", "https://zenodo.org/record/7447302",
        Download("https://zenodo.org/records/7447302/files/emodb.zip", "md5:9d21362dbc5676ef3ab4745d83ced0db"),
    ),
    "ravdess": KnownCorpus(
        "RAVDESS", RAVDESS, 1440, "en", "https://zenodo.org/records/1188976",
        Download(
            "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
            "md5:bc696df654c87fed845eb13823edef8a",
        ),
    ),
    "crema-d": KnownCorpus("CREMA-D", CREMA_D, 7442, "en", "https://github.com/CheyneyComputerScience/CREMA-D"),
    "emovo": KnownCorpus("EMOVO", EMOVO, 588, "it", "Fondazione Ugo Bordoni, Rome"),
    "tess": KnownCorpus("TESS", TESS, 2800, "en", "the University of Toronto's data repository"),
    "savee": KnownCorpus("SAVEE", SAVEE, 480, "en", "the University of Surrey (registration)"),
    "vesus": KnownCorpus("VESUS", VESUS, 15041, "en", "Johns Hopkins University's NSA lab (request form)"),
    "enterface": KnownCorpus("eNTERFACE", ENTERFACE, 1293, "en", "the eNTERFACE'05 workshop's results page"),
    "jl": KnownCorpus("JL Corpus", JL, 2400, "en", "https://github.com/tli725/JL-Corpus"),
    "gees": KnownCorpus("GEES", rated.needs_manifest, 2790, "sr", "ELRA, catalogue number S0385 (licence)"),
    "nemo": KnownCorpus("nEMO", NEMO, 4481, "pl", "https://github.com/amu-cai/nEMO"),
    "banglaser": KnownCorpus("BanglaSER", BANGLASER, 1467, "bn", "https://data.mendeley.com/datasets/t9h6p943xy/5"),
    "ased": KnownCorpus("ASED", ASED, None, "am", "https://github.com/Ethio2021/ASED_V1"),
    "speechocean": KnownCorpus("speechocean762", SPEECHOCEAN, None, "en", "https://github.com/jimbozhang/speechocean762"),
    "librispeech": KnownCorpus("LibriSpeech", LIBRISPEECH, None, "en", "https://www.openslr.org/12"),
    "iemocap": KnownCorpus(
        "IEMOCAP", rated.read_iemocap, 10039, "en", "https://sail.usc.edu/iemocap (signed licence)", has_ratings=True
    ),
    "msp-improv": KnownCorpus("MSP-IMPROV", rated.read_msp_improv, 8438, "en", MSP_HOME, has_ratings=True),
    "msp-podcast": KnownCorpus("MSP-Podcast", rated.read_msp_podcast, None, "en", MSP_HOME, has_ratings=True),
    "vam": KnownCorpus(
        "VAM", rated.read_vam, 947, "de", "its authors, Grimm, Kroschel and Narayanan (licence)", has_ratings=True
    ),
    "omg": KnownCorpus(
        "OMG-Emotion", rated.read_omg, None, "en",
        "https://github.com/knowledgetechnologyuhh/OMGEmotionChallenge", has_ratings=True, names_speakers=False,
    ),
}  # fmt: skip

# No bundled extractor trained on these, but their scores guided its design.
DEVELOPMENT_CORPORA = ("emotale", "emodb", "ravdess", "ased")


def title_of(name: str) -> str:
    return CORPORA[name].title if name in CORPORA else name


# The demo's corpora, which stage 0 generates, and whether each is rated.
SYNTHETIC = {"synthetic-rated": True, "synthetic-acted": False}
