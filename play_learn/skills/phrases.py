"""Reads plain instructions by their form alone. What the nouns mean is left to the cameras."""

import re
from collections.abc import Callable, Iterator

from play_core.errors import BadInput
from play_core.stock.inventory import Inventory
from play_learn.skills.goals import Goal

_FORMS = 'say "put A in B", "put A on B", "put A beside B" or "take A out of B", joined by "then"'
_PUTTING = (
    "put",
    "place",
    "move",
    "set",
    "lay",
    "stand",
    "stack",
    "drop",
    "bring",
    "carry",
    "return",
    "transfer",
)
_PICKING, _PUSHING = ("pick", "take", "grab", "get", "lift", "remove"), ("push", "slide")
_VERBS = (*_PUTTING, *_PICKING, *_PUSHING)
_LEADS = r"(?:the|a|an|it|them)\b"
_PADDING = re.compile(
    r"\b(?:^(?:can|could|would|will) you|please|thanks|thank you|now|also|too)\b|^\W*first\b"
)
_BREAK = re.compile(
    rf"(?:^|\s)\d+[.)]\s|[;.!?\n]|\b(?:then|after that|afterwards|finally|next(?! to))\b|"
    rf"(?:,|\band\b)(?=\s*(?:(?:{'|'.join(_VERBS)})\b|(?!and\b)\w+ {_LEADS}))"
)
_AND = re.compile(r",? and |, ")
_BESIDE = ("beside", "next to", "near", "by", "up to", "against", "close to")
_TO = "|".join(
    sorted(
        (*_BESIDE, "on top of", "onto", "on to", "on", "into", "inside", "in", "to"), key=len, reverse=True
    )
)
_CLAUSE = re.compile(
    rf"(?P<verb>\w+)(?: up)? (?P<things>.+?)(?: up)?(?: (?:out of|off of|off|from) (?P<source>.+?))?"
    rf"(?:(?: back| down| over)? (?P<to>{_TO}) (?P<place>.+))?"
)
# To pass over one of these would be to do something that was not asked.
_BEYOND = re.compile(
    r"n['\u2019]t\b|\b(?:not|no|never|without|except|unless|if|or|before|after|all|every\w*|under\w*|behind|between|"
    r"front|left|right|away|with|first)\b"
)
_NO_NOUN = re.compile(rf"\s(?:{_LEADS}|(?:{_TO}|and|from|off)\b)|,")
_LEAST_STEM, _MOST_LETTERS = 3, 1000


def goals_in(instruction: str, seen: Inventory, ground: Callable[[str], str]) -> list[Goal]:
    """Raises BadInput."""
    if len(instruction) > _MOST_LETTERS:
        raise BadInput(f"the instruction is longer than the limit of {_MOST_LETTERS} letters; split it up")
    parts = _BREAK.split(_PADDING.sub("", instruction.casefold().strip()))
    clauses = [" ".join(one.split()).strip(" ,").removesuffix(" and").strip(" ,") for one in parts]
    if not (goals := list(_goals([one for one in clauses if one not in ("", "and")], seen, ground))):
        raise BadInput(f"the instruction moves nothing; {_FORMS}")
    return goals


def _goals(clauses: list[str], seen: Inventory, ground: Callable[[str], str]) -> Iterator[Goal]:
    last: list[str] = []

    def named(phrase: str) -> list[str]:
        if phrase in ("it", "them") and last:
            return last
        if _NO_NOUN.search(phrase):
            raise BadInput(f"cannot read {phrase!r} as one thing; {_FORMS}")
        if not (name := ground(phrase)):
            listed = ", ".join([*seen.items, *seen.surfaces])
            raise BadInput(f"nothing in view is {phrase!r}; put it there, or name one of {listed}")
        return [name]

    while clauses:
        match = _read(clause := clauses.pop(0), seen)
        verb, to = match["verb"], match["to"]
        things = [name for one in _AND.split(match["things"]) for name in named(one)]
        if to:
            # In "put A in B and C on D", the verb serves twice.
            where, *others = _AND.split(match["place"], maxsplit=1)
            place, clauses[:0] = named(where)[-1], [f"{verb} {one}" for one in others]
        elif verb in _PICKING and re.match(r"\w+ (it|them)\b", "".join(clauses[:1])):
            last = things
            continue
        elif not (place := _implied(verb, match["source"] and named(match["source"])[-1], seen)):
            raise BadInput(f"{clause!r} does not say where to; {_FORMS}")
        is_beside = to in _BESIDE or (verb in _PUSHING and to == "to")
        for thing in (last := things):
            goal = Goal(thing, "beside" if is_beside else "on", place)
            if thing == place or not goal.is_in_view(seen):
                raise BadInput(f"{clause!r}: the {thing} cannot be put {to or 'on'} the {place}")
            yield goal


def _read(clause: str, seen: Inventory) -> re.Match[str]:
    if _BEYOND.search(clause) or not (match := _CLAUSE.fullmatch(clause)):
        raise BadInput(f"cannot read {clause!r}; {_FORMS}")
    if match["verb"] not in _VERBS and not _implied(match["verb"], None, seen):
        raise BadInput(f"cannot read {clause!r}: it can only move things, not {match['verb']!r}; {_FORMS}")
    # "Take the can beside the mug" says which can, and not where it goes.
    if match["verb"] in _PICKING and match["to"] not in (None, "to", "onto", "on to", "into"):
        raise BadInput(f"cannot read {clause!r}; {_FORMS}")
    return match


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
