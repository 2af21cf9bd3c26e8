"""An arm's limits, as its maker gives them."""

from pydantic import PositiveFloat, model_validator

from play_core.files import Section


class Limits(Section):
    """One value a joint in each tuple. The `tcp_` limits bound the size of the hand's motion."""

    lower_rad: tuple[float, ...]
    upper_rad: tuple[float, ...]
    velocity_rad_s: tuple[PositiveFloat, ...]
    acceleration_rad_s2: tuple[PositiveFloat, ...]
    jerk_rad_s3: tuple[PositiveFloat, ...]
    tcp_velocity_m_s: PositiveFloat
    tcp_acceleration_m_s2: PositiveFloat
    tcp_jerk_m_s3: PositiveFloat
    tcp_velocity_rad_s: PositiveFloat
    tcp_acceleration_rad_s2: PositiveFloat
    tcp_jerk_rad_s3: PositiveFloat

    @model_validator(mode="after")
    def _check_joints(self) -> "Limits":
        for name, values in self:
            if isinstance(values, tuple) and len(values) != len(self.lower_rad):
                raise ValueError(f"{name} has {len(values)} values and lower_rad {len(self.lower_rad)}")
        if any(lower >= upper for lower, upper in zip(self.lower_rad, self.upper_rad, strict=True)):
            raise ValueError("each of lower_rad must be below the same joint's upper_rad")
        return self
