"""The name of a topic, an action or a service, as a rig's file gives it."""

import re
from typing import Annotated

from pydantic import AfterValidator


def _whole_name(name: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+", whole := f"/{name.strip(' /')}", re.ASCII):
        raise ValueError(f"{name!r} is not a ROS name; copy it from `ros2 topic list` or `ros2 action list`")
    return whole


RosName = Annotated[str, AfterValidator(_whole_name)]
