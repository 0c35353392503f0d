#!/usr/bin/env bash
# Makes a checkout's .venv, unless it is up to date or an installed affectmap is running the recipe.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

[[ -z ${AFFECTMAP_PYTHON:-} ]] || exit 0
if [[ -x $root/.venv/bin/python && -f $root/.venv/installed ]]; then
  [[ $(<"$root/.venv/installed") != "$root"$'\n'"$(<"$root/requirements.txt")" ]] || exit 0
fi

# First a Python for which the pinned wheels exist: ONNX Runtime has none for 3.15 yet. Failing that, any Python 3 can
# get one from conda-forge.
for minor in '1[1-4]' '([89]|[1-9][0-9])' '[67]'; do
  for python in ${PYTHON:+"$PYTHON"} python3.14 python3 python3.{13..6} python /usr/libexec/platform-python; do
    if [[ $("$python" --version 2>&1) =~ ^Python\ 3\.$minor\. ]]; then
      exec "$python" "$root/utils/make_venv.py"
    fi
  done
done
echo "affectmap: error: found no Python 3. Install one from 3.11 to 3.14, or name it in the variable PYTHON." >&2
exit 1
