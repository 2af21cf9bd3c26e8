"""Gemini, through `google-genai`."""

from typing import Any

from google import genai
from google.genai import errors, types

from play_core.store.queries import Prompt
from play_core.vlm.settings import VlmSettings
from play_core.vlm.transport import Reply, RequestFailed, delay_in, number_in

# The library passes a timeout on as the server's deadline, and Google answers a shorter one with HTTP 400.
_SHORTEST_TIMEOUT_S = 10


class GeminiTransport:
    def __init__(self, settings: VlmSettings, key: str) -> None:
        self._settings = settings
        # Left to the environment, the library may turn to Vertex AI and look for cloud credentials.
        # Its default version of the API differs between releases.
        options = types.HttpOptions(base_url=settings.url, api_version="v1beta")
        self._client = genai.Client(vertexai=False, api_key=key, http_options=options)

    def send(self, prompt: Prompt, schema: dict[str, Any], timeout_s: float) -> Reply:
        settings = self._settings
        parts = [
            types.Part(text=one)
            if isinstance(one, str)
            else types.Part.from_bytes(data=one, mime_type="image/jpeg")
            for one in prompt
        ]
        config = types.GenerateContentConfig(
            response_mime_type="application/json",
            response_json_schema=schema,
            max_output_tokens=settings.most_tokens,
            temperature=settings.temperature,
            thinking_config=_thinking(settings.thinking_level) if settings.thinking_level else None,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(timeout=round(max(timeout_s, _SHORTEST_TIMEOUT_S) * 1000)),
        )
        try:
            response = self._client.models.generate_content(
                model=settings.model_name, contents=types.Content(role="user", parts=parts), config=config
            )
        except errors.APIError as error:
            raise RequestFailed(str(error.message or error.status), error.code, _delay_s(error)) from None
        return _reply(response)


def _thinking(level: str) -> types.ThinkingConfig:
    if level == "none":
        return types.ThinkingConfig(thinking_budget=0)
    return types.ThinkingConfig(thinking_level=types.ThinkingLevel(level.upper()))


def _reply(response: types.GenerateContentResponse) -> Reply:
    usage, tokens = response.usage_metadata, None
    if usage and usage.prompt_token_count is not None:
        # Thinking is charged as output.
        tokens = (
            usage.prompt_token_count,
            (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
        )
    if response.prompt_feedback and (block := response.prompt_feedback.block_reason):
        return Reply("", f"the question was blocked ({block.value})", tokens)
    if not response.candidates:
        return Reply("", "", tokens)
    end, text = response.candidates[0].finish_reason, response.text or ""
    if end == types.FinishReason.MAX_TOKENS:
        return Reply(text, "the reply was cut off at vlm.most_tokens", tokens)
    if end != types.FinishReason.STOP:
        return Reply(text, f"the reply was blocked or broken off ({end and end.value})", tokens)
    return Reply(text, "", tokens)


def _delay_s(error: errors.APIError) -> float | None:
    """Google gives it in the body, as a google.rpc.RetryInfo."""
    match error.details:
        case {"error": {"details": list(details)}}:
            for detail in details:
                match detail:
                    case {"retryDelay": str(delay)}:
                        return number_in(delay.removesuffix("s"))
    return delay_in(getattr(error.response, "headers", {}))
