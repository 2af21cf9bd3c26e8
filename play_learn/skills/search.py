"""The built-in author: a search over the library, the demos and the API's arguments. It is no model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from play_core.demos.task import Tasks
from play_core.sensing import Observation
from play_core.stock.inventory import Inventory, Stock
from play_learn.skills.author import Failure
from play_learn.skills.diagnosis import Diagnosis
from play_learn.skills.faults import Cause
from play_learn.skills.goals import Goal, Kind
from play_learn.skills.library import Draft, Library, Tried
from play_learn.skills.phrases import goals_in
from play_learn.skills.skill import PRIOR

SEARCH = "search"


class _Value(NamedTuple):
    """Of an argument: its code, a word for names, and some for descriptions."""

    code: str
    word: str = ""
    words: str = ""


# The first of each is the API's default. They are tried in this order, a step in any costing the same.
_TAKING = {
    "across": (_Value(""), _Value("t['width'] / 2", "edge", "at its edge")),
    "depth": (_Value(""), _Value("0.03", "deep", "deep down"), _Value("0.01", "shallow", "by its very top")),
    "turn": (_Value(""), _Value("pi / 2", "turned", "with the hand turned")),
    "along": (_Value(""), _Value("t['length'] / 4", "end", "towards its bulkier end")),
}
_DROPS = (_Value(""), *(_Value(f"{cm / 100}", f"drop{cm}", f", letting go {cm} cm up") for cm in (2, 4, 8)))
_PUSH_STEPS, _OVERHANG_M = 1, 0.01
_WAYS = {"demo": 0, "carry": 1, "push": 2}
_BLAMED: Mapping[Cause, tuple[str, ...]] = {
    "too_wide": ("across", "turn", "along"),
    "nothing_there": ("across", "along"),
    "too_deep": ("depth",),
    "missed": (*_TAKING,),
    "dropped": (*_TAKING,),
    "astray": (*_TAKING,),
    "blocked": ("across", "depth"),
    "unreachable": ("across", "turn"),
    "cramped": ("drop", "across"),
    "no_room": (),
}
"""The arguments of which one must change after such a failure. After any other, one of them all."""
_LIKELY, _STEPS_A_CHANCE = 0.45, 4.0
_AIMS: Mapping[Kind, tuple[str, str]] = {
    "on_surface": ("put_on", "Put a thing on a surface"),
    "in": ("put_in", "Put a thing in a container"),
    "on_top": ("stack", "Put a thing on top of another"),
    "beside": ("put_beside", "Put a thing beside another"),
    "away": ("put_away", "Move a thing away from another"),
}


class SearchAuthor:
    """Implements `Author`. It knows what each function of the API is for, and nothing of any object."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    def understand(self, instruction: str, scene: Observation, stock: Stock) -> list[Goal]:
        return goals_in(instruction, stock.take(scene), partial(stock.ground, scene=scene))

    def imagine(self, goals: Sequence[Goal], scene: Observation, seen: Inventory) -> Sequence[Goal]:
        """Not those that could only end in a fall: where a thing would not fit, or would not stand."""

        def is_sound(goal: Goal) -> bool:
            if goal.kind(seen) not in ("in", "on_top"):
                return True
            place, shape = seen.items[goal.place], seen.items[goal.thing].footprint
            return shape.length_m < (place.opening_m or place.is_flat * place.footprint.width_m + _OVERHANG_M)

        return list(filter(is_sound, goals))

    def diagnose(
        self, goal: Goal, program: str, found: Diagnosis, before: Observation, after: Observation
    ) -> Diagnosis:
        return found

    def write(
        self, goal: Goal, scene: Observation, seen: Inventory, library: Library, failures: Sequence[Failure]
    ) -> Draft | None:
        failed = [one.tried for one in failures]
        drafts = self._drafts(goal, seen, library, {one.skill for one in failed})
        return next(
            (one for one in drafts if not any(_rules_out(each, one.choices) for each in failed)), None
        )

    def _drafts(self, goal: Goal, seen: Inventory, library: Library, failed: set[str]) -> Iterator[Draft]:
        """Skills that are likely to work, then demos, and then new programs, from the simplest."""
        kind, now = goal.kind(seen), goal.situation(seen)
        for chance, skill in library.retrieve(goal, kind, now):
            if chance > _LIKELY and skill.name not in failed:
                yield Draft(
                    f"def again(thing, where):\n    {skill.name}(thing, where)", SEARCH, skill.choices
                )
        for number, task in enumerate(self._tasks.values()):
            if task.gives == (goal.fact,) and all(
                Goal(one.thing, "on", one.place).holds(seen) for one in task.needs
            ):
                code = f"def as_shown(thing, where):\n    {task.instruction!r}\n    demo({task.name!r})"
                yield Draft(code, SEARCH, {"way": _WAYS["demo"], "task": number})
        takes = library.retrieve(goal, "take", now)

        def cost(choices: Mapping[str, int]) -> float:
            """A way of taking hold that the library knows costs less, or more, by how it has fared."""
            own = {name: choices[name] for name in _TAKING}
            chance = next((chance for chance, skill in takes if skill.choices == own), PRIOR)
            steps = sum(own.values()) if chance <= _LIKELY else 0
            return steps + choices["drop"] + _STEPS_A_CHANCE * (PRIOR - chance)

        arguments = dict(reversed([*_TAKING.items(), ("drop", _DROPS)]))
        if seen.items[goal.thing].footprint.symmetry > 1:
            arguments |= {name: _TAKING[name][:1] for name in ("turn", "along")}
        grid = product(*(range(len(values)) for values in arguments.values()))
        carries = sorted((dict(zip(arguments, one, strict=True)) for one in grid), key=cost)
        is_pushable = kind == "beside" and seen.items[goal.thing].place == seen.items[goal.place].place
        for choices in carries:
            if is_pushable and cost(choices) > _PUSH_STEPS:
                is_pushable = False
                yield Draft(_PUSH, SEARCH, {"way": _WAYS["push"]})
            yield _carry(kind, choices)


_PUSH = '''def push_beside(thing, where):
    """Push a thing up to another."""
    t, w = perceive()[thing], perceive()[where]
    share = ((t['width'] + w['length']) / 2 + 0.03) / hypot(t['x'] - w['x'], t['y'] - w['y'])
    push(thing, w['x'] + share * (t['x'] - w['x']), w['y'] + share * (t['y'] - w['y']))'''


def _carry(kind: Kind, choices: Mapping[str, int]) -> Draft:
    chosen = {name: values[choices[name]] for name, values in _TAKING.items() if choices[name]}
    given = "".join(f", {name}={value.code}" for name, value in chosen.items())
    manner = "_".join(value.word for value in chosen.values()) or "middle"
    words = ", ".join(value.words for value in chosen.values()) or "by its middle"
    take = [f"def take_{manner}(thing):", repr(f"Take a thing {words}.")]
    take += ["t = perceive()[thing]"] * ("t[" in given) + [f"grasp(thing{given})"]
    (stem, aim), drop = _AIMS[kind], _DROPS[choices["drop"]]
    target = {"beside": "w['place'], w['x'], w['y']", "away": "w['place']"}.get(kind, "where")
    put = [
        f"def {stem}_{manner}_{drop.word}".rstrip("_") + "(thing, where):",
        repr(f"{aim}, held {words}{drop.words}."),
    ]
    put += [f"w = perceive()[{'thing' if kind == 'away' else 'where'}]"] * ("w[" in target)
    put += [f"take_{manner}(thing)", f"place({target}{f', drop={drop.code}' * bool(drop.code)})"]
    code = "\n".join("\n    ".join(lines) for lines in (take, put))
    own = {name: choices[name] for name in _TAKING}
    return Draft(code, SEARCH, {"way": _WAYS["carry"], **choices}, (f"take_{manner}", own))


def _rules_out(failed: Tried, choices: Mapping[str, int]) -> bool:
    """Whether these are the same in all that was to blame."""
    if not choices or failed.cause is None or failed.choices.get("way") != choices["way"]:
        return False
    return all(failed.choices.get(name) == choices.get(name) for name in _BLAMED.get(failed.cause, choices))
