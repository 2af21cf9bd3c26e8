"""The `vlm` section of the settings. `config/play.yaml` explains each one."""

import os
import re
from collections.abc import Callable
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from play_core.errors import BadInput
from play_core.files import Section

_GEMINI_MODEL = "gemini-robotics-er-2-preview"
_KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "openai": "OPENAI_API_KEY"}


def server_address(scheme: str, example: str) -> Callable[[str], str]:
    """A validator of URLs with that scheme, or its secure one."""

    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in (scheme, f"{scheme}s") or not parts.hostname or parts.port == 0:
            raise ValueError(f"must be the server's address, such as {example}")
        # Settings are stored with the session.
        if "@" in parts.netloc or parts.query:
            raise ValueError("must hold no password or query; put the key in the environment")
        return url

    return check


def _check_key_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("must name an environment variable, in capitals, and not be the key itself")
    return name


KeyVariable = Annotated[str, AfterValidator(_check_key_variable)]


def key_in(variable: str, section: str, is_needed: bool) -> str:
    """Raises BadInput."""
    key = os.environ.get(variable, "").strip()
    if not key and is_needed:
        raise BadInput(f"{section}: the environment variable {variable} is not set; put the key in it")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{section}: the environment variable {variable} holds more than a key")
    return key


class VlmSettings(Section):
    planner: bool
    judge: bool
    provider: Literal["gemini", "openai"]
    model: str | None
    url: Annotated[str, AfterValidator(server_address("http", "http://127.0.0.1:8000/v1"))] | None
    key_variable: KeyVariable | None
    thinking_level: Literal["none", "minimal", "low", "medium", "high"] | None
    temperature: NonNegativeFloat | None
    image_px: int = Field(ge=64, le=4096)
    most_tokens: PositiveInt
    deadline_s: PositiveFloat
    tries: PositiveInt
    rest_s: NonNegativeFloat
    reviews: PositiveInt
    spending_cap_usd: NonNegativeFloat
    input_usd_per_million: NonNegativeFloat
    output_usd_per_million: NonNegativeFloat

    @property
    def is_used(self) -> bool:
        return self.planner or self.judge

    @property
    def model_name(self) -> str:
        return self.model or _GEMINI_MODEL

    @property
    def key_name(self) -> str:
        return self.key_variable or _KEY_VARIABLES[self.provider]

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if self.provider == "openai" and not (self.url and self.model):
            raise ValueError("the provider openai needs both url and model")
        return self
