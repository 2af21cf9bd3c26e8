"""What leads from one attempt to the next: a goal's retries, play, and a person's errand."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from play_core.errors import NeedsPerson
from play_core.play.attempt import Attempt, Result
from play_learn.skills import curiosity
from play_learn.skills.agent import Agent, Outcome
from play_learn.skills.author import Failure
from play_learn.skills.faults import BY_CHANCE
from play_learn.skills.goals import Goal, likeness, open_goals
from play_learn.skills.library import Library

_SAME_SITUATION, _REMEMBERED = 0.7, 12


class Pursuit:
    """Attempts at one goal, each with the hints of those before, and at any that would clear its way."""

    def __init__(self, goal: Goal, agent: Agent, library: Library, earlier: Sequence[Failure] = ()) -> None:
        self.goal, self._agent, self._library = goal, agent, library
        self._failures: dict[Goal, list[Failure]] = defaultdict(list, {goal: list(earlier)})
        self._first: Goal | None = None
        self._cleared: set[Goal] = set()
        self.outcomes: list[Outcome] = []
        self.is_over = False

    def attempt(self) -> Outcome | None:
        """None if there is nothing more to try."""
        agent, goal = self._agent, self._first or self.goal
        outcome = agent.attempt(goal, self._library, self._failures[goal])
        if outcome:
            self.outcomes.append(outcome)
            self._failures[goal] += filter(None, [outcome.failure])
        is_settled = outcome is None or outcome.attempt.result != Result.FAILURE
        # Whatever has stopped the arm twice is not run into a third time.
        if sum(bool(one.diagnosis and one.diagnosis.cause == "stopped") for one in self.outcomes) > 1:
            self.is_over = True
        elif goal == self.goal:
            self.is_over, first = is_settled, outcome and outcome.diagnosis and outcome.diagnosis.first
            if first and first not in self._cleared and first.thing not in agent.fixed:
                self._first = first
                self._cleared.add(first)
        elif is_settled:
            # With the way clear, what was blocked may work.
            self._first = None
            self._failures[self.goal] = self._failures[self.goal][: -1 if outcome else None]
            return outcome or self.attempt()
        return outcome


class Play:
    """Proposes its own goals. Each gets a few tries."""

    def __init__(self, agent: Agent, library: Library, seed: int) -> None:
        self._agent, self._library, self._seed = agent, library, seed
        self._pursuit: Pursuit | None = None

    def attempt(self) -> Attempt:
        """Raises NeedsPerson."""
        agent, spent = self._agent, set[Goal]()
        while True:
            pursuit = self._pursuit
            if not pursuit or pursuit.is_over or len(pursuit.outcomes) >= agent.settings.tries:
                pursuit = self._pursuit = self._propose(spent)
            if outcome := pursuit.attempt():
                return outcome.attempt
            spent.add(pursuit.goal)

    def _propose(self, spent: set[Goal]) -> Pursuit:
        agent, practice = self._agent, self._library.practice
        scene, seen = agent.look()
        goals = [goal for goal in open_goals(seen, agent.fixed) if goal not in spent]
        if not (worthy := goals and agent.author.imagine(goals, scene, seen)):
            raise NeedsPerson("nothing in view is left to play with; put some things where the demos work")
        # Seeded by the attempt's number, so that a resumed session does not repeat its first draws.
        rng = np.random.default_rng([self._seed, len(agent.journal.attempts()), len(spent)])
        is_curious = agent.settings.proposals == "curious"
        goal = (
            curiosity.propose(worthy, seen, practice, rng)
            if is_curious
            else worthy[int(rng.integers(len(worthy)))]
        )
        alike = [one for one in practice if one.kind == goal.kind(seen)]
        is_same = likeness(goal.situation(seen), [one.situation for one in alike]) > _SAME_SITUATION
        same = [one for one, is_one in zip(alike, is_same, strict=True) if is_one][-_REMEMBERED:]
        worked = {one.skill for one in same if one.cause is None}
        earlier = [Failure(one) for one in same if one.skill not in worked and one.cause not in BY_CHANCE]
        return Pursuit(goal, agent, self._library, earlier)


class Errand:
    """Does what a person has asked, step by step, with `tries` attempts for each step to share among them.

    Attributes:
        problem: Once it is over, why the cameras do not show all of it done; else empty.
    """

    def __init__(self, agent: Agent, library: Library, instruction: str) -> None:
        """Raises BadInput."""
        self._agent, self._library = agent, library
        self.goals = agent.author.understand(instruction, agent.look()[0], agent.stock)
        self._left, self._unseen = deque(self.goals), set[Goal]()
        self._pursuit: Pursuit | None = None
        self.outcomes: list[Outcome] = []
        self.problem = ""

    def attempt(self) -> Attempt | None:
        """None once it is over."""
        if not (goal := self._next_goal()):
            seen = self._agent.look()[1]
            open_ = [one.fact for one in self.goals if one in self._unseen and not one.holds(seen)]
            self.problem = f"no camera can tell whether {open_[0]} holds" if open_ else ""
            return None
        if not (pursuit := self._pursuit) or pursuit.goal != goal:
            pursuit = self._pursuit = Pursuit(goal, self._agent, self._library)
        is_spent = len(self.outcomes) >= self._agent.settings.tries * len(self.goals)
        if not (is_spent or pursuit.is_over) and (outcome := pursuit.attempt()):
            self.outcomes.append(outcome)
            # What has gone into a deep container does not show from home, and the next step need not wait.
            if outcome.goal == goal and (result := outcome.attempt.result) != Result.FAILURE:
                self._unseen = self._unseen | {goal} if result == Result.UNKNOWN else self._unseen - {goal}
                self._pass_step()
            return outcome.attempt
        why = "no attempt is left" if is_spent else "it is not in view"
        why = pursuit.outcomes[-1].attempt.reason if pursuit.outcomes else why
        self.problem = f"{goal.fact} was not brought about: {why}"
        return None

    def _pass_step(self) -> None:
        self._pursuit = None
        if self._left:
            self._left.popleft()

    def _next_goal(self) -> Goal | None:
        """Once all are done, any that a later step is seen to have undone without being meant to."""
        seen = self._agent.look()[1]
        while self._left and self._left[0].holds(seen):
            self._pass_step()
        if self._left:
            return self._left[0]
        for step, goal in enumerate(self.goals, 1):
            own = {goal.thing} if goal.relation == "on" else {goal.thing, goal.place}
            if goal.holds(seen) is False and own.isdisjoint(one.thing for one in self.goals[step:]):
                return goal
        return None
