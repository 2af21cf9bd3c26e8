"""The settings of play. `config/play.yaml` holds each one's default and explains it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from play_core.dexterity.settings import DexterousSettings
from play_core.files import Section, merged, read_yaml, validate
from play_core.perception.settings import PerceptionSettings, Recipe
from play_core.resources import share_dir
from play_core.vla.settings import VlaSettings
from play_core.vlm.settings import VlmSettings

Whim = Literal["miss", "slip", "stray", "push", "tip", "fumble", "press"]


class PlaySettings(Section):
    attempts: PositiveInt
    task_temperature: PositiveFloat
    top_demos: PositiveInt
    exploration: NonNegativeFloat
    reward_window: PositiveInt
    snapshot_age_s: NonNegativeFloat
    looks: PositiveInt
    retries: NonNegativeInt
    recoveries: NonNegativeInt
    longest_rest: PositiveInt
    give_up_after: PositiveInt
    spread: bool
    explore: float = Field(ge=0, le=1)
    whims: tuple[Whim, ...] = Field(min_length=1)
    least_chance: float = Field(ge=0, le=1)
    promote: Literal["simulation", "always", "never"]
    promote_below: float = Field(ge=0, le=1)
    most_promoted: NonNegativeInt
    least_brightness: int = Field(ge=0, le=255)
    most_camera_shift_m: PositiveFloat
    patience_h: NonNegativeFloat
    restarts: NonNegativeInt


class RecordingSettings(Section):
    width: int = Field(ge=16, le=4096)
    height: int = Field(ge=16, le=4096)
    frame_rate_hz: float = Field(ge=0.1, le=60)
    state_rate_hz: float = Field(ge=1, le=250)
    jpeg_quality: int = Field(ge=1, le=100)
    depth: Literal["none", "snapshots", "stream"] = "snapshots"
    flush_s: PositiveFloat
    keep_free_gb: NonNegativeFloat


class LearningSettings(Section):
    encoder: Literal["keypoints", "images"]
    failures: bool
    steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    seed: NonNegativeInt
    width: int = Field(ge=8, le=4096)
    depth: int = Field(ge=1, le=32)
    sampling_steps: int = Field(ge=1, le=100)
    image_batch: PositiveInt
    image_width: int = Field(ge=32, le=1024)
    image_height: int = Field(ge=32, le=1024)
    image_channels: int = Field(ge=8, le=256, multiple_of=8)

    @property
    def picture_size(self) -> tuple[int, int]:
        return self.image_width, self.image_height


class WorldSettings(Section):
    base: str | None
    rate_hz: PositiveInt
    width: int = Field(ge=16, le=1024)
    history: int = Field(ge=1, le=16)
    horizon: int = Field(ge=2, le=32)
    latent_channels: int = Field(ge=4, le=192)
    channels: int = Field(ge=32, le=1024, multiple_of=32)
    steps: PositiveInt
    sketch_steps: PositiveInt
    dynamics_steps: PositiveInt
    batch: PositiveInt
    learning_rate: PositiveFloat
    sampling_steps: int = Field(ge=2, le=100)
    curriculum: bool
    starts: PositiveInt
    seed: NonNegativeInt


class SkillSettings(Section):
    author: Literal["search", "model"]
    proposals: Literal["curious", "random"]
    tries: PositiveInt
    margin_m: NonNegativeFloat
    leave_alone: tuple[str, ...]
    words_model: str
    most_motions: PositiveInt
    program_s: PositiveFloat
    program_mb: PositiveInt


class AlertSettings(Section):
    command: str | None
    timeout_s: PositiveFloat
    least_success: float = Field(ge=0, le=1)
    success_window: PositiveInt


class Deadlines(Section):
    start_s: PositiveFloat
    thinking_s: PositiveFloat
    motion_s: PositiveFloat
    call_s: PositiveFloat
    silent_s: float = Field(ge=2)


class Settings(Section):
    play: PlaySettings
    perception: PerceptionSettings
    vlm: VlmSettings
    vla: VlaSettings
    learning: LearningSettings
    world: WorldSettings
    dexterous: DexterousSettings
    skills: SkillSettings
    recording: RecordingSettings
    alerts: AlertSettings
    deadlines: Deadlines


def load_settings(
    config: Path | None = None, recipe: Recipe | None = None, beneath: dict[str, Any] | None = None
) -> Settings:
    """The defaults, with what is `beneath` a user's file, that file and then a recipe laid over them.

    Raises BadInput.
    """
    defaults = share_dir() / "config" / "play.yaml"
    content = merged(merged(read_yaml(defaults), beneath or {}), read_yaml(config) if config else {})
    if recipe:
        content = merged(content, {"perception": {"recipe": recipe}})
    return validate(Settings, content, config or defaults)
