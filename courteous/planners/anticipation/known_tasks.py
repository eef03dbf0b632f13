"""Lays out the tasks that are known to come, each by itself, so that it can be planned from many states at once."""

import numpy as np

from courteous.domains.grounding.states import State
from courteous.domains.scenarios.jobs import Job
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation.coming_tasks import ComingTasks
from courteous.planners.anticipation.solvers import Solvers
from courteous.planners.budget import Budget
from courteous.system.arrays import zeros
from courteous.system.memo import Memo


class KnownTasks:
    def __init__(self, solvers: Solvers) -> None:
        self._solvers = solvers
        self._alone = Memo(self._lay_out, 64)  # a task stays known for several decisions

    def of(self, job: Job, state: State) -> ComingTasks:
        """As the task of the robot that could do it for least from this state."""

        def quick_cost(coming: ComingTasks) -> float:
            [[(_, cost)]] = coming.followers([state], zeros(1), state, Budget())
            return cost

        options = [self._alone(task.robot, task.formula, task.after_text, task=task) for task in job.values()]
        return options[0] if len(options) == 1 else min(options, key=quick_cost)

    def _lay_out(self, *_key: object, task: Task) -> ComingTasks:
        return ComingTasks(self._solvers.layout, [task], np.array([task.weight]), self._solvers[task.robot])
