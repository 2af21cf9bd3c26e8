"""Asks a model within a deadline and a budget, tries again when that may help, and records every request."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Generic

import cv2

from play_core.demos.images import encode_jpeg
from play_core.errors import Interrupted, VlmUnavailable
from play_core.extras import require
from play_core.geometry.poses import Array
from play_core.store.queries import Prompt, Query, QueryLog
from play_core.vlm.replies import Filled, one_line, parse
from play_core.vlm.settings import VlmSettings, key_in
from play_core.vlm.transport import Reply, RequestFailed, Transport

_MODULES = {"gemini": "google.genai", "openai": "openai"}
_POLL_S = 0.05
_FIRST_DELAY_S = 1.0
_JPEG_QUALITY = 90
# What a request is taken to cost before it is sent, or if the server does not say. Both err on the high side.
_LETTERS_A_TOKEN, _TOKENS_A_PICTURE = 2, 2000


@dataclass(frozen=True)
class Answer(Generic[Filled]):
    """A reply's content or, if it is of no use, the problem."""

    content: Filled | None
    problem: str


def check_ready(settings: VlmSettings) -> str:
    """The key, which may be empty for a local server. Raises BadInput if that or the library is missing."""
    require("vlm.provider", _MODULES[settings.provider])
    return key_in(settings.key_name, "vlm", settings.provider == "gemini" or bool(settings.key_variable))


class Model:
    """For one thread at a time. The budget is the log's, and so is shared by all who use that.

    Args:
        on_outage: Hears why, when a model that was available no longer is.
    """

    def __init__(
        self,
        settings: VlmSettings,
        log: QueryLog,
        stopping: Callable[[], bool] = lambda: False,
        on_outage: Callable[[str], None] = lambda why: None,
    ) -> None:
        self.settings, self._log, self._stopping, self._on_outage = settings, log, stopping, on_outage
        self._key = check_ready(settings)
        self._transport = _open(settings, self._key)
        self._outage, self._resting_until_s = "", 0.0

    def picture(self, rgb: Array) -> bytes:
        if (scale := self.settings.image_px / max(rgb.shape)) < 1:
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return encode_jpeg(rgb, _JPEG_QUALITY)

    def ask(
        self,
        role: str,
        attempt: int,
        prompt: Prompt,
        form: type[Filled],
        check: Callable[[Filled, str], None] = lambda content, text: None,
    ) -> Answer[Filled]:
        """`check` raises ValueError for content that is of no use. Raises VlmUnavailable and Interrupted."""
        if time.monotonic() < self._resting_until_s:
            raise VlmUnavailable(self._outage)
        settings, end_s = self.settings, time.monotonic() + self.settings.deadline_s
        letters = sum(len(part) for part in prompt if isinstance(part, str))
        read = letters // _LETTERS_A_TOKEN + _TOKENS_A_PICTURE * sum(
            isinstance(part, bytes) for part in prompt
        )
        most_usd = self._cost_usd(read, settings.most_tokens)

        def record(reply: str | None, problem: str, cost_usd: float) -> None:
            seconds = time.monotonic() - began_s
            self._log.add(
                Query(attempt, role, settings.model_name, prompt, reply, problem, seconds, cost_usd)
            )

        tried = 0
        while True:
            if most_usd and self._log.spent_usd() + most_usd > settings.spending_cap_usd:
                raise self._rest(f"the spending cap of {settings.spending_cap_usd:g} USD is reached", 0.0)
            began_s, tried = time.monotonic(), tried + 1
            due_s = min(end_s, began_s + settings.deadline_s / min(settings.tries, 2))
            try:
                reply = self._send(prompt, form.model_json_schema(), due_s)
            except Interrupted:
                record(None, "play was stopped", most_usd)
                raise
            except RequestFailed as failure:
                why = one_line(self._redacted(str(failure)))
                # A request that timed out may have been carried out, and charged for.
                record(None, why, most_usd if time.monotonic() >= due_s else 0.0)
                backoff_s = _FIRST_DELAY_S * 2 ** (tried - 1) * random.uniform(0.5, 1.0)
                delay_s = backoff_s if failure.delay_s is None else failure.delay_s
                if not failure.may_pass or tried == settings.tries or time.monotonic() + delay_s >= end_s:
                    raise self._rest(why, failure.delay_s or 0.0) from None
                self._await(Future(), time.monotonic() + delay_s)
                continue
            self._outage, text = "", self._redacted(reply.text).encode(errors="replace").decode()
            answer = _read(form, text, reply.problem, check)
            record(text, answer.problem, self._cost_usd(*reply.tokens) if reply.tokens else most_usd)
            return answer

    def _send(self, prompt: Prompt, schema: dict[str, Any], end_s: float) -> Reply:
        """In a thread, since the libraries time each read alone, and a server can drip for ever."""
        future: Future[Reply] = Future()

        def send() -> None:
            try:
                future.set_result(self._transport.send(prompt, schema, end_s - time.monotonic() + 1))
            except RequestFailed as failure:
                future.set_exception(failure)
            except Exception as error:  # Each library passes on its HTTP client's and its parser's errors.
                future.set_exception(RequestFailed(f"{type(error).__name__}: {error}"))

        threading.Thread(target=send, daemon=True).start()
        if not self._await(future, end_s):
            raise RequestFailed("no reply in time; see vlm.deadline_s")
        return future.result()

    def _await(self, future: Future[Reply], end_s: float) -> bool:
        while not future.done() and time.monotonic() < end_s:
            if self._stopping():
                raise Interrupted
            wait([future], _POLL_S)
        return future.done()

    def _rest(self, why: str, asked_s: float) -> VlmUnavailable:
        """Nobody waits out a deadline again for a while."""
        self._resting_until_s = time.monotonic() + max(self.settings.rest_s, asked_s)
        is_new, self._outage = not self._outage, f"{self.settings.model_name}: {why}"
        if is_new:
            self._on_outage(self._outage)
        return VlmUnavailable(self._outage)

    def _cost_usd(self, read: int, written: int) -> float:
        settings = self.settings
        return max(read * settings.input_usd_per_million + written * settings.output_usd_per_million, 0) / 1e6

    def _redacted(self, text: str) -> str:
        """Servers quote a key that they refuse. One of a few letters is a placeholder."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _open(settings: VlmSettings, key: str) -> Transport:
    if settings.provider == "gemini":
        from play_core.vlm.gemini import GeminiTransport

        return GeminiTransport(settings, key)
    from play_core.vlm.openai_compatible import OpenAiTransport

    return OpenAiTransport(settings, key)


def _read(
    form: type[Filled], text: str, problem: str, check: Callable[[Filled, str], None]
) -> Answer[Filled]:
    if problem:
        return Answer(None, problem)
    try:
        check(content := parse(form, text), text)
    except ValueError as error:
        return Answer(None, one_line(str(error)))
    return Answer(content, "")
