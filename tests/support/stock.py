"""A full-size x-vector folder, and Kaldi's stock command lines: the reference for our extraction."""

import os
import subprocess

import kaldi_io

from affectmap.kaldi.binaries import find_kaldi
from affectmap.recipes.settings import load_settings
from affectmap.recipes.voxceleb.network import nnet_config
from tests.support.commands import ROOT
from tests.support.speech import speech, write

EXTRACTION = """
compute-mfcc-feats --config={conf}/mfcc.conf scp:wav.scp ark,scp:feats.ark,feats.scp
compute-vad --config={conf}/vad.conf scp:feats.scp ark,scp:vad.ark,vad.scp
nnet3-xvector-compute --use-gpu=no --min-chunk-size=25 --chunk-size=10000 --cache-capacity=64 \
  "nnet3-copy --nnet-config={model}/extract.config {model}/final.raw - |" \
  "ark:apply-cmvn-sliding --norm-vars=false --center=true --cmn-window=300 scp:feats.scp ark:- |
   select-voiced-frames ark:- scp,s,cs:vad.scp ark:- |" ark,scp:xvector.ark,xvector.scp
"""


def kaldi(script, folder):
    """Run shell lines with Kaldi on PATH and one thread, and return what they print."""
    env = os.environ | {
        "PATH": f"{find_kaldi()}:{os.environ['PATH']}",
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def make_stock_folder(folder):
    """One training step gives batch-norm statistics; without them Kaldi invents random ones."""
    speakers = 8
    for speaker in range(speakers):
        write(folder / f"{speaker}.wav", speech(speaker, syllables=14))
    (folder / "wav.scp").write_text("".join(f"u{speaker} {speaker}.wav\n" for speaker in range(speakers)))
    (folder / "ranges").write_text("".join(f"u{speaker} 0 0 0 200 {speaker}\n" for speaker in range(speakers)))
    (folder / "nnet.config").write_text(nnet_config(load_settings("voxceleb")["network"], 30, speakers))
    kaldi(
        f"""nnet3-init --srand=1 nnet.config 0.raw
        compute-mfcc-feats --config={ROOT}/conf/mfcc.conf scp:wav.scp ark:- |
          apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:- |
          nnet3-xvector-get-egs --num-pdfs={speakers} ranges ark:- ark:- |
          nnet3-merge-egs --minibatch-size=1:64 ark:- ark:- | nnet3-train --use-gpu=no 0.raw ark:- final.raw
        echo 'output-node name=output input=tdnn6.affine' >extract.config
        echo 25 >min_chunk_size; echo 10000 >max_chunk_size
        rm 0.raw ranges wav.scp *.wav""",
        folder,
    )
    return folder


def stock_extraction(model, wavs, folder):
    """`wavs` maps keys to conditioned audio. Returns each key's vector."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "wav.scp").write_text("".join(f"{key} {wavs[key]}\n" for key in sorted(wavs)))
    kaldi(EXTRACTION.format(conf=ROOT / "conf", model=model).replace("|\n   select", "| select"), folder)
    return dict(kaldi_io.read_vec_flt_ark(str(folder / "xvector.ark")))
