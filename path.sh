# shellcheck shell=bash
# Source this file to put affectmap and Kaldi on PATH. Set KALDI_ROOT to use your own build of Kaldi.
affectmap_root=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)

# 'affectmap run' names its own interpreter. A checkout uses the .venv that run.sh made.
affectmap_python=${AFFECTMAP_PYTHON:-$affectmap_root/.venv/bin/python}
affectmap_kaldi=$("$affectmap_python" "$affectmap_root/utils/kaldi_path.py")

export PATH="${affectmap_python%/*}:${affectmap_kaldi:+$affectmap_kaldi:}$PATH"
export LC_ALL=C # Kaldi's tables are sorted by byte
export PYTHONUTF8=1
