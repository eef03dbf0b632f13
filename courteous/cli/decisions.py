"""What `plan` and `prepare` share: a robot in a world in mid-life, and what becomes of its decision."""

from dataclasses import replace
from pathlib import Path

import click

from courteous.cli.display import tell, tell_notes
from courteous.cli.explanation import explanation
from courteous.domains.grounding.states import Condition, union
from courteous.domains.grounding.writer import spell_formula, spell_plan, write_problem
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.jobs import read_jobs
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.tasks import Task
from courteous.domains.scenarios.times import time_of_day
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Decision, Policy
from courteous.planners.budget import Budget
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.settings import Planner, PlanningSettings
from courteous.system.files import write_new_files


class Situation:
    def __init__(
        self, scenario_name: str, domain: Source, problem: Problem, robot: str | None, planning: PlanningSettings
    ) -> None:
        scenario = replace(Scenario.load(scenario_name), domain=domain)
        if not robot and len(scenario.file.robots) > 1:
            raise click.UsageError(f"say whose task this is with --robot: {', '.join(scenario.file.robots)}")
        self.robot = scenario.robot(robot or next(iter(scenario.file.robots)))
        self.assembly = Assembly.of(scenario, planning)
        self.chooser = self.assembly.around(problem)
        self.layout = self.chooser.layout
        tell_notes(self.layout.grounding.notes)
        if self.chooser.misfit:
            tell(f"note: {self.chooser.misfit}")

    def policy(self, planner: Planner, upcoming: Path | None, now: str | None) -> Policy:
        known = read_jobs(Source.read(upcoming), self.layout) if upcoming else []
        period = self.layout.tasks.period(None if now is None else time_of_day(now))
        return self.assembly.policy(planner)._replace(upcoming=known, period=period)

    def explain(self, decision: Decision, policy: Policy, budget: Budget) -> dict[str, float | None]:
        """Tells why the chosen plan won, and returns the future costs that it leaves."""
        if decision.myopic is None:
            return {}
        for line in explanation(self.chooser, decision, decision.myopic, policy):
            tell(line)
        if budget.is_cut_short:
            tell("note: the time limit cut the search short, and this is the best so far")
        return self.chooser.future(decision.chosen.state, policy.team, budget, policy.period)

    def export(self, decision: Decision, task: Task, folder: Path) -> None:
        """Each goal fixes all that the plan changes for good, so another planner's plan ends the same way."""
        layout = self.layout
        grounding = self.layout.grounding
        start = layout.dynamics.begin(self.robot, layout.start)
        files = {"domain.pddl": layout.scenario.domain.text}
        for rank, candidate in enumerate(decision.candidates, 1):
            changed = (start ^ candidate.end) & ~layout.dynamics.reset
            goals = [spell_formula(task.formula), spell_formula(layout.tasks.every_goal)]
            goals += grounding.spell_condition(candidate.errands.also(Condition.of(candidate.end, changed)))
            refilled = union(atoms for atoms in grounding.numbers.values() if atoms & changed & grounding.numeric)
            goals += grounding.spell(candidate.end & refilled)
            name = f"candidate-{rank:02}"
            files |= {
                f"{name}.pddl": write_problem(grounding, name, start, goals),
                f"{name}.plan": str(TimedPlan.of(grounding, candidate.plan))
                if layout.problem.is_durative
                else spell_plan(candidate.plan),
            }
        write_new_files(folder, files)
