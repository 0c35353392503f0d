#!/usr/bin/env bash
# Sets up as run.sh does, then runs the tests. Arguments go to pytest.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"$root/utils/setup.sh"
. "$root/path.sh"
python -m pip install --quiet --disable-pip-version-check -r "$root/tests/requirements.txt"
cd "$root"
exec python -m pytest "$@"
