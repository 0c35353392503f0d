"""affectmap predict with both bundled models, against openSMILE's eGeMAPS features alone; start-up; memory."""

import statistics

from affectmap.extractors.catalogue import find_extractor
from benchmarks.inputs import clip_files, conditioned, long_files, stereo_48k
from benchmarks.limit import limits, rates
from benchmarks.measure import Ratio, benchmark, parser, row, timed
from benchmarks.peers import opensmile
from tests.support.commands import AFFECTMAP

MODELS = ("tuned", "whisper")

parser.add_argument("--corpora-only", action="store_true", help="leave out the stereo and the long files")
parser.add_argument("--every", type=int, default=1, help="take only every Nth clip of the corpora")
parser.add_argument("--hours", type=float, default=1, help="of each long file")
parser.add_argument("--fp32", action="store_true", help="also time --precision fp32")
with benchmark() as (corpora, scratch):
    options = parser.parse_args()
    files = clip_files(corpora)[:: options.every]
    variants = [[], ["--precision", "fp32"]] if options.fp32 else [[]]
    row("one clip from a cold start", "s", "CPU s")
    for arguments in (["--help"], *(["predict", "--model", model, files[0]] for model in MODELS)):
        costs = [timed(*AFFECTMAP, *arguments) for _ in range(4)][1:]  # the first may download
        row(" ".join(arguments[:3]), *(statistics.median(cost[field] for cost in costs) for field in (0, 2)))

    inputs = {"the three corpora": (files, files)}
    if not options.corpora_only:
        stereo, long = stereo_48k(corpora, scratch / "a"), long_files(corpora, scratch / "b", hours=options.hours)
        for shape, folder in {"48 kHz stereo": stereo, "two long files": long}.items():
            inputs[shape] = [folder], list(map(str, folder.iterdir()))
    row("input", "model", "openSMILE's CPU s", "our CPU s", "ratio", "peak MB")
    for shape, (paths, listed) in inputs.items():
        peer = opensmile(listed, scratch)
        for arguments in ([model, *variant] for model in MODELS for variant in variants):
            ours = timed(*AFFECTMAP, "predict", "--model", *arguments, *paths)
            row(
                shape,
                " ".join(arguments),
                peer.cpu_seconds,
                ours.cpu_seconds,
                Ratio.of(peer, ours),
                round(ours.megabytes),
            )

    print(rates())
    row("the limit on the three corpora, CPU s", "fp32", "fast")
    clips = list(conditioned(files, normalise=True))
    for model in MODELS:
        row(model, *limits(find_extractor(model), clips).values())
