"""Faults that a user can fix, and the one place that turns them into a message and an exit status."""

import difflib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class AffectmapError(Exception):
    """Bad input. The message names the file, the cause and the fix."""


def unknown(kind: str, given: str, allowed: Iterable[str]) -> AffectmapError:
    """The error for a name outside a fixed list."""
    names = sorted(allowed)
    close = difflib.get_close_matches(given, names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return AffectmapError(f"unknown {kind} '{given}'.{hint} Choose from: {', '.join(names)}.")


def describe_os_error(error: OSError) -> str:
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}" if error.filename else cause


def say(message: str) -> None:
    """Tell the user something without touching standard output, which may be carrying a table."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def reported() -> Iterator[None]:
    """End the program with one message in place of a traceback."""
    try:
        yield
    except AffectmapError as error:
        sys.exit(f"affectmap: error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        sys.exit(141)
    except OSError as error:
        sys.exit(f"affectmap: error: {describe_os_error(error)}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        say("affectmap: interrupted.")
        sys.exit(130)
