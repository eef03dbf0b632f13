"""The searches of one layout that decisions share: each robot's solver, and its coming tasks."""

from collections.abc import Iterator, Mapping

from courteous.domains.scenarios.demand import Mix
from courteous.domains.scenarios.layout import Layout
from courteous.planners.anticipation.coming_tasks import ComingTasks
from courteous.planners.anticipation.parts import Parts
from courteous.planners.search.solver import Solver, solvers_for
from courteous.planners.search.views import Analysis
from courteous.planners.settings import SolverSettings


class Solvers(Mapping[str, Solver]):
    def __init__(self, layout: Layout, settings: SolverSettings, like: "Solvers | None" = None) -> None:
        """The layout of `like` differs only in its numbers, so all that no cost bears on is shared with it."""
        self.layout = layout
        self.analysis: Analysis = Analysis(layout, like.analysis if like else None)
        self.parts: Parts = like.parts if like else Parts(layout, self.analysis.subjects)
        self._solvers = solvers_for(self.analysis, settings, like)
        self.coming: Mapping[str, ComingTasks] = self.coming_by(layout.tasks.mix(), like.coming if like else {})

    def coming_by(self, mix: Mix, like: Mapping[str, ComingTasks]) -> dict[str, ComingTasks]:
        layout = self.layout
        return {
            robot: ComingTasks(layout, layout.tasks[robot], mix.weights[robot], solver, like.get(robot))
            for robot, solver in self._solvers.items()
        }

    def __getitem__(self, robot: str) -> Solver:
        return self._solvers[robot]

    def __iter__(self) -> Iterator[str]:
        return iter(self._solvers)

    def __len__(self) -> int:
        return len(self._solvers)
