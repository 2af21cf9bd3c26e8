"""Any server of OpenAI's chat completions: OpenAI's own, vLLM, llama.cpp or Ollama."""

import base64
from typing import Any
from urllib.parse import urlsplit

import openai

from play_core.store.queries import Prompt
from play_core.vlm.settings import VlmSettings
from play_core.vlm.transport import Reply, RequestFailed, delay_in

_OPENAIS_HOSTS = (".openai.com", ".openai.azure.com", ".cognitiveservices.azure.com", ".ai.azure.com")


class OpenAiTransport:
    def __init__(self, settings: VlmSettings, key: str) -> None:
        self._settings = settings
        # The library insists on a key, which a local server ignores.
        self._client = openai.OpenAI(base_url=settings.url, api_key=key or "none", max_retries=0)

    def send(self, prompt: Prompt, schema: dict[str, Any], timeout_s: float) -> Reply:
        settings = self._settings
        # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer one.
        is_openais = str(urlsplit(str(settings.url)).hostname).endswith(_OPENAIS_HOSTS)
        options: dict[str, Any] = {
            "max_completion_tokens" if is_openais else "max_tokens": settings.most_tokens,
            **({"reasoning_effort": settings.thinking_level} if settings.thinking_level else {}),
            **({} if settings.temperature is None else {"temperature": settings.temperature}),
        }
        try:
            completion = self._client.chat.completions.create(
                model=settings.model_name,
                messages=[{"role": "user", "content": list(map(_part, prompt))}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "strict": True, "schema": schema},
                },
                timeout=timeout_s,
                **options,
            )
        except openai.APIStatusError as error:
            raise RequestFailed(error.message, error.status_code, delay_in(error.response.headers)) from None
        # The library does not check what a server sends, and a proxy's error page arrives here as text.
        if not isinstance(getattr(completion, "choices", None), list):
            raise RequestFailed("the server's answer is no chat completion; check vlm.url")
        return _reply(completion)


def _part(part: str | bytes) -> Any:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(part).decode()}"},
    }


def _reply(completion: Any) -> Reply:
    counts = [getattr(completion.usage, name, None) for name in ("prompt_tokens", "completion_tokens")]
    tokens = (counts[0], counts[1]) if isinstance(counts[0], int) and isinstance(counts[1], int) else None
    if not completion.choices:
        return Reply("", "", tokens)
    end, message = completion.choices[0].finish_reason, completion.choices[0].message
    text = message.content if isinstance(message.content, str) else ""
    if message.refusal:
        return Reply(str(message.refusal), "the model refused", tokens)
    if end == "length":
        return Reply(text, "the reply was cut off at vlm.most_tokens", tokens)
    if end not in ("stop", None):
        return Reply(text, f"the reply was blocked or broken off ({end})", tokens)
    return Reply(text, "", tokens)
