"""A demo's grasps, releases and visits as one sequence: all the places where its path is anchored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from play_core.demos.waypoints import Waypoint


class Kind(Enum):
    GRASP = "grasp"
    RELEASE = "release"
    VISIT = "visit"


@dataclass(frozen=True)
class Contact:
    """Rows `first` to `last` of a demo, which for a grasp or a release are one row.

    `grasp` is the number of the contact that took what the hand holds on arriving; None for an open hand.
    """

    kind: Kind
    first: int
    last: int
    grasp: int | None


def contacts_of(waypoints: Sequence[Waypoint], visits: Iterable[tuple[int, int]] = ()) -> tuple[Contact, ...]:
    spans = [(one.index, one.index, Kind.GRASP if one.is_grasp else Kind.RELEASE) for one in waypoints]
    spans += [(first, last, Kind.VISIT) for first, last in visits]
    contacts, grasp = [], None
    for number, (first, last, kind) in enumerate(sorted(spans, key=lambda span: span[0])):
        contacts.append(Contact(kind, first, last, grasp))
        grasp = {Kind.GRASP: number, Kind.RELEASE: None, Kind.VISIT: grasp}[kind]
    return tuple(contacts)


def name_of(contacts: Sequence[Contact], number: int) -> str:
    """As in "object of grasp 2"."""
    kind = contacts[number].kind
    count = sum(contact.kind is kind for contact in contacts[: number + 1])
    return f"{'object' if kind is Kind.GRASP else 'place'} of {kind.value} {count}"
