#!/usr/bin/env bash
# Set-up, mypy, the quick tests and those that need torch, on the oldest Python that we claim, in a copy of the tree.
# Torch is installed only here, so the main run shows that all else works without it. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

oldest=/usr/bin/python3 # Debian 12's own is 3.11.2
if [[ ! -x $oldest || $("$oldest" --version) != "Python 3.11".* ]]; then
  .venv/bin/python utils/conda_forge.py "$scratch/python" python=3.11 pip
  oldest=$scratch/python/bin/python
fi
mkdir "$scratch/tree"
git ls-files -z | tar --null --files-from - --create | tar --extract --directory "$scratch/tree"
cd "$scratch/tree"

PYTHON=$oldest utils/setup.sh
[[ $(.venv/bin/python --version) == "$("$oldest" --version)" ]]
pip=(.venv/bin/python -m pip install --quiet --disable-pip-version-check)
"${pip[@]}" -r .ci/requirements.txt -r .ci/torch-requirements.txt
"${pip[@]}" --no-deps silero-vad==6.3 # only its ONNX files are read
.venv/bin/mypy
tests/run.sh --numprocesses 0 -m "quick or torch" --basetemp "$scratch/tmp" "$@"
