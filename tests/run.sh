#!/usr/bin/env bash
# Sets up as run.sh does, then runs the tests. Arguments go to pytest, such as -m quick.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"$root/utils/setup.sh"
. "$root/path.sh"
cd "$root"
pip=(python -m pip install --quiet --disable-pip-version-check --only-binary :all:)
"${pip[@]}" -r tests/requirements.txt || "${pip[@]}" -e '.[test]' # an old C library needs older wheels
# A file's tests stay in one worker, so its fixtures are made once, and one Slurm serves them all.
exec python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "$@"
