"""The `vlm` section of the settings. `config/play.yaml` explains each one."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from play_core.files import Section

_GEMINI_MODEL = "gemini-robotics-er-2-preview"
_KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "openai": "OPENAI_API_KEY"}


class VlmSettings(Section):
    planner: bool
    judge: bool
    provider: Literal["gemini", "openai"]
    model: str | None
    url: str | None
    key_variable: str | None
    thinking_level: Literal["minimal", "low", "medium", "high"] | None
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

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (
            parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0
        ):
            raise ValueError("must be the server's address, such as http://127.0.0.1:8000/v1")
        # Settings are stored with the session.
        if "@" in parts.netloc or parts.query:
            raise ValueError("must hold no password or query; put the key in the environment")
        return url

    @field_validator("key_variable")
    @classmethod
    def _check_key_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must name an environment variable, in capitals, and not be the key itself")
        return name

    @model_validator(mode="after")
    def _check_server(self) -> Self:
        if self.provider == "openai" and not (self.url and self.model):
            raise ValueError("the provider openai needs both url and model")
        return self
