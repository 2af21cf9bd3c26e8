"""A model picks a demo's keyframes among some moments of its path, and points at what each relates to."""

import json

import numpy as np

from play_core.demos.demo import Demo
from play_core.demos.keyframes import Keyframe
from play_core.demos.visits import find_visits
from play_core.drawing import draw_path
from play_core.geometry.poses import position_of, step_lengths_m
from play_core.sensing import Observation
from play_core.store.queries import Prompt
from play_core.vlm.model import Model
from play_core.vlm.replies import Form, one_line

_ALONG_THE_PATH = 10
_APART_M = 0.05
_SCALE = 1000

_QUESTION = """A person has shown a robot arm a task{instruction}. The robot will repeat it with the things \
in other places, by moving each keyframe along with the thing that it relates to.
These are moments of the hand's path, with its position in metres, z being up:
{moments}
Pick the keyframes: every grasp and release, and any other moment at which the hand or its load works on \
something. For each, point at the thing that it must stay in place relative to. For a grasp that is what is \
grasped. For a release it is what the load is put in, on or beside."""
_FORM = """Answer with one JSON object and nothing else. Its key "keyframes" holds a list of objects with \
the keys "moment", its number; "thing", a few words; "camera", the name of a camera that sees the thing \
well before the motion; and "point", [y, x] in that camera's picture from before the motion, each from 0 \
to 1000."""


class _Pick(Form):
    moment: int
    thing: str
    camera: str
    point: list[float]


class _Picks(Form):
    keyframes: list[_Pick]


def annotate(model: Model, demo: Demo, instruction: str, final: Observation | None) -> tuple[Keyframe, ...]:
    """Raises ValueError for a reply that is of no use, and as `Model.ask` does."""
    first, path, moments = demo.first(), demo.trajectory, _moments(demo)
    listed = "\n".join(
        "{}: at {:.1f} s, x {:.2f} y {:.2f} z {:.2f}".format(
            number, path.times_s[row], *position_of(path.base_from_tcp[row])
        )
        + what
        for number, (row, what) in enumerate(moments, 1)
    )
    told = instruction and f", {json.dumps(instruction, ensure_ascii=False)}"
    prompt: Prompt = [_QUESTION.format(instruction=told, moments=listed)]
    poses = path.base_from_tcp[[row for row, _ in moments]]
    for name, view in first.views.items():
        drawn = draw_path(Observation({name: view}), path.base_from_tcp, poses)
        prompt += [f"Before the motion, from the camera {name}:", model.picture(view.rgb)]
        prompt += ["The same, with the path and the moments drawn in:", model.picture(drawn)]
    for name, view in final.views.items() if final else ():
        prompt += [f"After the motion, from the camera {name}:", model.picture(view.rgb)]

    def check(picks: _Picks, text: str) -> None:
        numbers = [pick.moment for pick in picks.keyframes]
        if (
            not numbers
            or len(set(numbers)) < len(numbers)
            or not set(numbers) <= set(range(1, len(moments) + 1))
        ):
            raise ValueError(f"the moments must be some of 1 to {len(moments)}, each once")
        for pick in picks.keyframes:
            if pick.camera not in first.views:
                raise ValueError(f"there is no camera called {pick.camera:.40}")
            if len(pick.point) != 2 or not all(0 <= value <= _SCALE for value in pick.point):
                raise ValueError(f"a point is not [y, x] from 0 to {_SCALE}")

    answer = model.ask("annotator", 0, [*prompt, _FORM], _Picks, check)
    if answer.content is None:
        raise ValueError(answer.problem)
    keyframes = []
    for pick in sorted(answer.content.keyframes, key=lambda pick: pick.moment):
        size = np.array([first.views[pick.camera].camera.width, first.views[pick.camera].camera.height])
        x, y = np.clip(np.array(pick.point[::-1]) / _SCALE * size - 0.5, 0, size - 1).round(1).tolist()
        time_s = round(float(path.times_s[moments[pick.moment - 1][0]]), 3)
        keyframes.append(Keyframe(time=time_s, camera=pick.camera, pixel=(x, y), thing=one_line(pick.thing)))
    return tuple(keyframes)


def _moments(demo: Demo) -> list[tuple[int, str]]:
    """Rows in order, with what the gripper does there: the contacts, and points evenly along the rest."""
    moments = {
        one.index: ", the gripper " + ("grasps" if one.is_grasp else "lets go") for one in demo.waypoints
    }
    moments |= {(first + last) // 2: "" for first, last in find_visits(demo.trajectory, demo.waypoints)}
    steps_m = step_lengths_m(demo.trajectory.base_from_tcp)
    travelled_m = np.cumsum([0.0, *steps_m])
    for along_m in np.linspace(0, travelled_m[-1], _ALONG_THE_PATH + 2)[1:-1]:
        if np.abs(travelled_m[list(moments)] - along_m).min(initial=np.inf) > _APART_M:
            moments[int(np.searchsorted(travelled_m, along_m))] = ""
    return sorted(moments.items())
