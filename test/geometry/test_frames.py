import math

import pytest
from geometry_msgs.msg import TransformStamped

from play_core.geometry.frames import FrameTree


def edge(parent, child, x=1.0, w=1.0):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.x, stamped.transform.rotation.w = parent, x, w
    return stamped


@pytest.mark.parametrize(
    "stray",
    [
        edge("camera", "/camera"),
        edge("", "camera"),
        edge("base", ""),
        edge("base", "camera", x=math.nan),
        edge("base", "camera", w=1.008),
    ],
)
def test_a_transform_that_tf2_refuses_changes_nothing(stray):
    tree = FrameTree()
    tree.update([edge("base", "camera", x=0.5), stray])
    assert (tree.frames(), tree.conflicts()) == ({"base", "camera"}, {})
    assert tree.lookup("base", "camera")[0, 3] == 0.5
