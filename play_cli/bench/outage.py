"""A stand-in for a VLM server, on loopback, that can be made to fail. It always says "unknown"."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

_ANSWER = json.dumps({"reason": "This is a stand-in.", "verdict": "unknown"})


class BlindServer(ThreadingHTTPServer):
    is_down = False

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: BlindServer

    def do_POST(self) -> None:
        body = json.dumps({"choices": [{"message": {"content": _ANSWER}, "finish_reason": "stop"}]}).encode()
        # The client may be killed at any time.
        with suppress(OSError):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(503 if self.server.is_down else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def blind_server() -> Iterator[BlindServer]:
    with BlindServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
