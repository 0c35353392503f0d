"""Getting one file over HTTP, through refusals and dropped connections."""

import hashlib
import time
from itertools import count
from pathlib import Path
from typing import BinaryIO

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from affectmap import __version__
from affectmap.errors import AffectmapError, say
from affectmap.files import atomic_file
from affectmap.progress import Advance, progress_bar

# Zenodo refuses the default agents of HTTP libraries. A byte range only makes sense in an uncompressed answer.
HEADERS = {"User-Agent": f"affectmap/{__version__}", "Accept-Encoding": "identity"}
TIMEOUT_SECONDS = (30, 300)  # to connect, and to wait for data: a mirror may first have to fetch the file itself
PAUSE_SECONDS = (1, 2, 4, 8, 16)  # between tries that get no further
LONGEST_PAUSE_SECONDS = 300
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
TRANSIENT_FAULTS = {
    requests.Timeout: "the server did not answer in time",
    requests.exceptions.ChunkedEncodingError: "the connection was dropped",
    requests.ConnectionError: "the connection failed",
}


class _Transfer:
    def __init__(self, url: str, span: range | None, stream: BinaryIO, advance: Advance) -> None:
        self.url, self.span, self.stream, self.advance = url, span, stream, advance
        self.version: str | None = None  # of the file that the bytes so far belong to

    def _rest(self) -> dict[str, str]:
        if self.span:
            return {"Range": f"bytes={self.span.start + self.stream.tell()}-{self.span[-1]}"}
        return {"Range": f"bytes={self.stream.tell()}-", "If-Range": self.version} if self.version else {}

    def proceed(self) -> None:
        """Get the rest of the file, or all of it if it has changed or the server takes no ranges."""
        with requests.get(self.url, headers=HEADERS | self._rest(), stream=True, timeout=TIMEOUT_SECONDS) as answer:
            answer.raise_for_status()
            if answer.status_code != requests.codes.partial_content:
                if self.span:
                    raise AffectmapError("the server takes no byte ranges")
                self.stream.seek(0)
                self.stream.truncate()
                self.version = answer.headers.get("ETag") or answer.headers.get("Last-Modified")
                self.advance(0, int(answer.headers.get("Content-Length", 0)) or None)
            for block in answer.iter_content(1 << 16):
                self.stream.write(block)
                self.advance(self.stream.tell())


def _asked_pause(answer: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _diagnose(error: requests.RequestException) -> tuple[str, float | None]:
    """The cause, and the least pause before another try; None if no try would help."""
    if isinstance(error, requests.HTTPError) and (answer := error.response) is not None:
        cause = f"the server answered {answer.status_code} {answer.reason}"
        if answer.status_code not in TRANSIENT_STATUSES:
            return cause, None
        if (pause := _asked_pause(answer)) > LONGEST_PAUSE_SECONDS:
            return f"{cause}, and asks to wait {pause / 60:.0f} minutes", None
        return cause, pause
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted; behind a proxy, set REQUESTS_CA_BUNDLE", None
    for kind, cause in TRANSIENT_FAULTS.items():
        if isinstance(error, kind):
            return cause, 0
    return str(error), None


def _persist(transfer: _Transfer) -> None:
    furthest, fruitless = 0, count()
    while True:
        try:
            return transfer.proceed()
        except requests.RequestException as error:
            cause, least = _diagnose(error)
        if transfer.stream.tell() > furthest:
            furthest, fruitless = transfer.stream.tell(), count()
        if least is None or (tries := next(fruitless)) == len(PAUSE_SECONDS):
            raise AffectmapError(cause)
        pause = max(PAUSE_SECONDS[tries], least)
        say(f"  {cause}; trying again in {pause:.0f} s")
        time.sleep(pause)


def retrieve(url: str, checksum: str | None, path: Path, span: range | None = None) -> None:
    """Save a file, or a span of its bytes. An error gives the bare cause, for the caller to add the way out.

    `path` appears only if it is whole and matches `checksum`, such as 'md5:9d21…'.
    """
    progress = progress_bar(len(span) if span else None, counts_bytes=True)
    with atomic_file(path) as draft, draft.open("w+b") as stream, progress as advance:
        _persist(_Transfer(url, span, stream, advance))
        if checksum:
            algorithm, _, wanted = checksum.partition(":")
            stream.seek(0)
            # A cluster in FIPS mode refuses MD5 unless it is told that no secret rests on it.
            found = hashlib.file_digest(stream, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
            if found != wanted:
                raise AffectmapError(f"its checksum is wrong: {algorithm} {found}, not {wanted}")
