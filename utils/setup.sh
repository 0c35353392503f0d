#!/usr/bin/env bash
# Makes a checkout's .venv, unless it is up to date or an installed affectmap is running the recipe.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

[[ -z ${AFFECTMAP_PYTHON:-} ]] || exit 0
if [[ -x $root/.venv/bin/python && -f $root/.venv/installed ]]; then
  [[ $(<"$root/.venv/installed") != "$root"$'\n'"$(<"$root/requirements.txt")" ]] || exit 0
fi

for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11; do
  if [[ $("$python" --version 2>&1) =~ ^Python\ 3\.(1[1-9]|[2-9][0-9]) ]]; then
    exec "$python" "$root/utils/make_venv.py"
  fi
done
echo "affectmap: error: found no Python 3.11 or newer. Install one, or name it in the variable PYTHON." >&2
exit 1
