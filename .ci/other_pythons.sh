#!/usr/bin/env bash
# Set-up and the quick tests, side by side on the oldest and the newest Python that we claim. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# quick_tests NAME VERSION [PYTHON]: in a copy of the tree, with conda-forge's Python unless PYTHON is that version.
quick_tests() {
  local tree=$scratch/$1 version=$2 python=${3:-}
  if [[ ! -x $python || $("$python" --version) != "Python $version".* ]]; then
    .venv/bin/python utils/conda_forge.py "$tree-python" "python=$version" pip
    python=$tree-python/bin/python
  fi
  mkdir "$tree"
  git ls-files -z | tar --null --files-from - --create | tar --extract --directory "$tree"
  PYTHON=$python "$tree/tests/run.sh" --numprocesses 0 -m quick --basetemp "$tree-tmp" ${pytest_options[@]+"${pytest_options[@]}"}
  [[ $("$tree/.venv/bin/python" --version) == "$("$python" --version)" ]]
}

pytest_options=("$@")
quick_tests oldest 3.11 /usr/bin/python3 &>"$scratch/oldest.log" & # Debian 12's own is 3.11.2
oldest=$!
quick_tests newest 3.14 &>"$scratch/newest.log" &
newest=$!

status=0
wait "$oldest" || status=1
wait "$newest" || status=1
cat "$scratch/oldest.log" "$scratch/newest.log"
exit "$status"
