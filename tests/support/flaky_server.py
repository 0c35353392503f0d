"""A server on loopback that refuses libraries' default agents, as Zenodo does, and fails in the ways it is told to."""

import hashlib
import http.server
import re
import threading
from contextlib import contextmanager

DROP_AFTER = 1 << 17


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server = self.server
        if re.match(r"python|urllib|pooch|$", self.headers.get("User-Agent", ""), re.IGNORECASE):
            return self.answer(403, {})
        fault = server.faults.pop(0) if server.faults else "none"
        if fault == "hang up":
            return None
        if fault[0].isdigit():
            status, _, pause = fault.partition(" ")
            return self.answer(int(status), {"Retry-After": pause} if pause else {})
        if fault == "change":
            server.payload = server.payload[::-1]
        tag, size = f'"{hashlib.sha1(server.payload).hexdigest()}"', len(server.payload)
        resumes = "Range" in self.headers and self.headers.get("If-Range", tag) == tag and fault != "ignore range"
        first, last = self.headers["Range"].removeprefix("bytes=").split("-") if resumes else (0, "")
        start, stop = int(first), int(last or size - 1) + 1
        server.starts.append(start)
        headers = {"ETag": tag, "Content-Length": stop - start}
        if resumes:
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
        end = min(start + DROP_AFTER, stop - 1) if fault == "drop" else stop
        return self.answer(206 if resumes else 200, headers, server.payload[start:end])

    def log_message(self, *_):
        pass


@contextmanager
def flaky_server(payload, faults):
    """Each request meets the next fault: 'STATUS [RETRY-AFTER]', 'hang up', 'drop', 'ignore range' or 'change'."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.payload, server.faults, server.starts = payload, list(faults), []
        server.url = f"http://127.0.0.1:{server.server_port}/archive.zip"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
