"""Reads plain instructions by their form alone. What the nouns mean is left to the cameras."""

import re
from collections.abc import Callable, Iterator

from play_core.errors import BadInput
from play_core.stock.inventory import Inventory
from play_learn.skills.goals import Goal

_FORMS = 'say "put A in B", "put A on B", "put A beside B" or "take A out of B", joined by "then"'
_LEADS = r"(?:the|a|an|it|them)\b"
_BREAK = re.compile(
    rf"[;.!]|\b(?:then|after that|afterwards|finally|first|please)\b|(?:,|\band\b)(?!\s*(?:and )?{_LEADS})"
)
_BESIDE = ("beside", "next to", "near", "by", "up to", "against", "close to")
_TO = "|".join(
    sorted((*_BESIDE, "on top of", "onto", "on", "into", "inside", "in", "to"), key=len, reverse=True)
)
_CLAUSE = re.compile(
    rf"(?P<verb>\w+)(?: up)? (?P<things>.+?)(?: up)?(?: (?:out of|off of|off|from) (?P<source>.+?))?"
    rf"(?:(?: back| down| over)? (?P<to>{_TO}) (?P<place>.+))?"
)
# To pass over one of these would be to do something that was not asked.
_BEYOND = re.compile(
    r"n['\u2019]t\b|\b(?:not|no|never|without|except|unless|if|or|before|after|all|every\w*|under\w*|behind|between|"
    r"front|left|right|away|with)\b"
)
_PICKING = ("pick", "take", "grab", "get", "lift")
_LEAST_STEM, _MOST_LETTERS = 3, 1000


def goals_in(instruction: str, seen: Inventory, ground: Callable[[str], str]) -> list[Goal]:
    """Raises BadInput."""
    if len(instruction) > _MOST_LETTERS:
        raise BadInput(f"the instruction is longer than the limit of {_MOST_LETTERS} letters; split it up")
    clauses = [" ".join(one.split()).strip(" ,") for one in _BREAK.split(instruction.casefold())]
    if not (goals := list(_goals([one for one in clauses if one], seen, ground))):
        raise BadInput(f"the instruction moves nothing; {_FORMS}")
    return goals


def _goals(clauses: list[str], seen: Inventory, ground: Callable[[str], str]) -> Iterator[Goal]:
    last: list[str] = []

    def named(phrase: str) -> list[str]:
        if phrase in ("it", "them") and last:
            return last
        if not (name := ground(phrase)):
            listed = ", ".join([*seen.items, *seen.surfaces])
            raise BadInput(f"nothing in view is {phrase!r}; put it there, or name one of {listed}")
        return [name]

    for number, clause in enumerate(clauses, 1):
        if _BEYOND.search(clause) or not (match := _CLAUSE.fullmatch(clause)):
            raise BadInput(f"cannot read {clause!r}; {_FORMS}")
        things = [name for one in re.split(r",? and |, ", match["things"]) for name in named(one)]
        is_picked = match["verb"] in _PICKING and re.match(r"\w+ (it|them)\b", "".join(clauses[number:][:1]))
        if match["place"]:
            place = named(match["place"])[-1]
        elif is_picked:
            last = things
            continue
        elif not (place := _implied(match["verb"], match["source"] and named(match["source"])[-1], seen)):
            raise BadInput(f"{clause!r} does not say where to; {_FORMS}")
        for thing in (last := things):
            goal = Goal(thing, "beside" if match["to"] in _BESIDE else "on", place)
            if thing == place or not goal.is_in_view(seen):
                raise BadInput(f"{clause!r}: the {thing} cannot be put {match['to'] or 'on'} the {place}")
            yield goal


def _implied(verb: str, source: str | None, seen: Inventory) -> str:
    """Where a thing goes when it is taken from somewhere; or the place that a verb is made of: "box it"."""
    if source in seen.surfaces:
        others = [name for name in seen.surfaces if name != source]
        return max(others, key=lambda name: seen.surfaces[name].area_m2, default="")
    if source:
        return seen.surface_under(source)
    for name in (*seen.surfaces, *seen.items):
        if verb.startswith(name.casefold()[: max(len(name) - 1, _LEAST_STEM)]):
            return name
    return ""
