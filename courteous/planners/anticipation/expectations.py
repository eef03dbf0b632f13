"""The tasks that a team expects at one time of day, ready to be planned from many states."""

from collections.abc import Mapping, Sequence

from courteous.planners.anticipation.lookahead import Lookahead
from courteous.planners.anticipation.rollouts import TeamTasks
from courteous.planners.anticipation.solvers import Solvers
from courteous.system.memo import Memo


class Expectations:
    def __init__(self, solvers: Solvers, period: int | None, failure_cost: float) -> None:
        tasks = solvers.layout.tasks
        self.mix = tasks.mix(period)
        self._coming = solvers.coming if period is None else solvers.coming_by(self.mix, like=solvers.coming)
        self.lookaheads: Mapping[str, Lookahead] = {
            robot: Lookahead(coming, len(tasks[robot]), solvers[robot], failure_cost)
            for robot, coming in self._coming.items()
        }
        self.team_tasks = Memo(self._sample_tasks, 16)

    def _sample_tasks(self, team: Sequence[str]) -> TeamTasks:
        return TeamTasks([self._coming[robot] for robot in team], self.mix.shares(team))
