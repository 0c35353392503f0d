"""The inside of a Python job: `python -m affectmap.jobs.worker module:function CONF JOB`.

The function takes the two folders and yields a key and a JSON value for each of its items.
"""

import json
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from affectmap.errors import reported

OUTPUT = "out.scp"


def read_lines(path: Path) -> dict[str, str]:
    """A table that a job or its runner wrote."""
    lines = path.read_text(encoding="utf-8", errors="surrogateescape").split("\n")[:-1]
    return {key: value.strip() for key, _, value in (line.partition(" ") for line in lines)}


def read_results(path: Path) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in read_lines(path).items()}


def main(program: str, conf: str, job: str) -> None:
    with reported(), Path(job, OUTPUT).open("w", encoding="utf-8", buffering=1) as output:
        for key, value in resolve_name(program)(Path(conf), Path(job)):
            output.write(f"{key} {json.dumps(value)}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
