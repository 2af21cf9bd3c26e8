"""A server on loopback that speaks both providers' protocols, and replays a script of replies and faults."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from builders import settings_with

KEY = "sk-made-up-0123456789"
SUCCESS = '{"reason": "It is on the shelf.", "verdict": "success"}'
FAILURE = '{"reason": "It fell.", "verdict": "failure"}'
_ENDS = {"stop": ("STOP", "stop"), "cut": ("MAX_TOKENS", "length"), "blocked": ("SAFETY", "content_filter")}


def says(text, end="stop"):
    def reply(handler):
        gemini_end, openai_end = _ENDS[end]
        if handler.is_gemini:
            candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": gemini_end}
            usage = {"promptTokenCount": 1000, "candidatesTokenCount": 40, "thoughtsTokenCount": 60}
            handler.send(200, {"candidates": [candidate], "usageMetadata": usage})
        else:
            choice = {
                "index": 0,
                "message": {"role": "assistant", "content": text},
                "finish_reason": openai_end,
            }
            handler.send(
                200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}
            )

    return reply


def fails(status, delay_s=None):
    def reply(handler):
        error, headers = {"code": status, "message": f"no luck with {KEY}", "status": "UNAVAILABLE"}, {}
        if delay_s is not None and handler.is_gemini:
            error["details"] = [
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay_s}s"}
            ]
        elif delay_s is not None:
            headers["Retry-After"] = str(delay_s)
        handler.send(status, {"error": error}, headers)

    return reply


def blocks_the_question(handler):
    refusal = {"choices": [{"message": {"content": None, "refusal": "I cannot."}, "finish_reason": "stop"}]}
    handler.send(200, {"promptFeedback": {"blockReason": "SAFETY"}} if handler.is_gemini else refusal)


def has_no_choice(handler):
    handler.send(200, {"candidates": []} if handler.is_gemini else {"choices": []})


def hangs_up(handler):
    handler.close_connection = True


def sends_a_web_page(handler):
    handler.send(200, b"<html>Sign in to the network</html>", {"Content-Type": "text/html"})


def drips(handler):
    """No single read times out."""
    handler.send(200, b"", {"Content-Length": "1000000"})
    with suppress(OSError):
        while not handler.server.closed.wait(0.02):
            handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.is_gemini = self.path.endswith(":generateContent")
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        script = self.server.script
        (script.pop(0) if len(script) > 1 else script[0])(self)

    def send(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving(*script):
    """The last step of the script is repeated."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests, server.closed = list(script), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closed.set()
            server.shutdown()


def vlm_settings(server, provider="openai", **changes):
    given = {
        "judge": True,
        "provider": provider,
        "model": "tiny",
        "url": server.url,
        "key_variable": "MY_KEY",
    }
    return settings_with(vlm=given | changes).vlm
