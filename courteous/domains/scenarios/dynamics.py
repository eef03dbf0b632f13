"""What happens around each task besides its plan: `given` before it, and `after` and the reset once it is done."""

from collections.abc import Collection, Iterator

from courteous.domains.grounding.effects import Effect, apply_effect, ground_effect
from courteous.domains.grounding.grounding import Grounding
from courteous.domains.grounding.states import State, atoms_at, bits
from courteous.domains.pddl.atoms import Atom, symbol
from courteous.domains.scenarios.distribution import TaskDistribution
from courteous.domains.scenarios.fleet import Fleet
from courteous.domains.scenarios.formulas import ScenarioFormulas
from courteous.domains.scenarios.tasks import Task


class Dynamics:
    def __init__(
        self,
        formulas: ScenarioFormulas,
        grounding: Grounding,
        fleet: Fleet,
        tasks: TaskDistribution,
        home: Collection[Atom],
    ) -> None:
        self._grounding = grounding
        self._robots = fleet.members
        self._tasks = tasks
        self.given = {robot: ground_effect(grounding, changes) for robot, changes in formulas.given.items()}
        self.reset_symbols = formulas.reset
        self.reset = grounding.atoms_of(formulas.reset)
        """The atoms that go back after every task."""
        self.home = grounding.state(atom for atom in home if symbol(atom) in formulas.reset)
        """What they go back to."""

    @property
    def effects(self) -> Iterator[Effect]:
        """Every `given` and `after`."""
        yield from self.given.values()
        yield from (task.after for task in self._tasks.all if task.after)

    def begin(self, robot: str, state: State) -> State:
        """The state from which a task's plan starts."""
        return apply_effect(self._grounding, self.given[robot], state)

    def finish(self, task: Task, end: State, among: int = -1) -> State:
        """The state that the next task finds, when a plan for this one ends in `end`. `among` narrows the reset."""
        state = apply_effect(self._grounding, task.after, end)
        reset = self.reset & among
        return state ^ (state ^ self.home) & reset if reset else state

    def resets_of(self, robots: Collection[str]) -> int:
        """The atoms of the reset that name one of these robots, or no robot."""
        others = self._robots.difference(robots)

        def is_theirs(atom: int) -> bool:
            names = self._grounding.atoms[atom][1:]
            return others.isdisjoint(names) or any(name in robots for name in names)

        return atoms_at([atom for atom in bits(self.reset) if is_theirs(atom)])
