"""What `plan` and `prepare` share: a robot in a world in mid-life, and the reasons for its choice."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import click

from courteous.cli.display import table, tell, tell_notes
from courteous.domains.grounding.states import Condition, union
from courteous.domains.grounding.writer import spell_formula, spell_plan, write_problem
from courteous.domains.pddl.atoms import spell
from courteous.domains.pddl.model import Problem
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.scenario import Scenario
from courteous.domains.scenarios.tasks import Task
from courteous.estimators.assembly import Assembly
from courteous.planners.anticipation import Decision, Policy
from courteous.planners.anticipation.candidates import Candidate
from courteous.planners.anticipation.refills import refills
from courteous.planners.budget import Budget
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.settings import PlanningSettings
from courteous.system.files import write_new_files
from courteous.system.numerals import amount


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

    def explain(self, decision: Decision, policy: Policy, budget: Budget) -> dict[str, float]:
        """Tell why the chosen plan won, and return the future costs that it leaves."""
        if decision.myopic is None:
            return {}
        shown = {"chosen": decision.chosen}
        if len(decision.candidates) > 1 and decision.candidates[1].state != decision.myopic.state:
            shown["runner-up"] = decision.candidates[1]
        if decision.chosen.state != decision.myopic.state:
            shown["myopic"] = decision.myopic
        futures = {name: self.chooser.future(candidate.state, policy.team, budget) for name, candidate in shown.items()}
        inexact = self.chooser.inexact
        counted = policy.planner.counts(self.robot, policy.team)
        worth = cache(lambda state: self.chooser.worth(state, policy, budget))
        is_long = self.chooser.long_run(policy) is not None
        rows = [["plan", "now", *(f"{robot} later" for robot in policy.team), "total"]]
        for name, candidate in shown.items():
            total = candidate.cost + sum(worth(candidate.state)[robot] for robot in counted) / policy.work_weight
            later = worth(candidate.state) if is_long else futures[name]
            rows.append([name, *map(amount, (candidate.cost, *later.values(), total))])

        source = "lookahead" if self.chooser.looks_ahead else "estimators"
        rule = (
            "by the long-run value" if is_long else f"at horizon {policy.horizon / policy.work_weight:.3g}, by {source}"
        )
        tell(f"{policy.planner}: best of {len(decision.candidates)}, {rule}")
        if policy.long_run and not is_long:
            tell("note: the long-run value was learnt in other layouts, or for another failure_cost")
        if "myopic" in shown:
            saved = (f"{robot} {amount(futures['myopic'][robot] - cost)}" for robot, cost in futures["chosen"].items())
            tell(f"pays {amount(decision.extra)} extra now; saves on each next task: {', '.join(saved)}")
            for before, after in pairwise(_lineage(decision.chosen, decision.myopic)):
                price = after.cost - before.cost
                gains = {robot: worth(before.state)[robot] - worth(after.state)[robot] for robot in counted}
                if after.state != before.state:
                    whom = ", ".join(f"{robot} {amount(round(gain, 9))}" for robot, gain in gains.items())
                    errand = self._errand(after, before)
                    tell(f"errand {errand}: costs {amount(round(price, 9))}; expected to save {whom}")
                elif price:
                    tell(f"planned together, the errands cost {amount(round(-price, 9))} less")
        elif counted and not budget.is_cut_short:
            tell("the cheapest plan is also the best in the long run")
        tell(table(rows))
        for name, candidate in shown.items():
            if candidate.state != decision.myopic.state:
                tell(f"{name}, unlike myopic, leaves {self._difference(candidate, decision.myopic)}")
        if budget.is_cut_short:
            tell("note: the time limit cut the search short, and this is the best so far")
        if inexact:
            tell(f"note: lookahead met {inexact} tasks whose cost it could not prove")
        return futures["chosen"]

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

    def _difference(self, candidate: Candidate, other: Candidate) -> str:
        """A thing's new place implies that it left the old one."""
        layout = self.layout
        grounding = self.layout.grounding
        differing = candidate.state ^ other.state
        numbers = union(atoms for atoms in grounding.numbers.values() if atoms & differing)
        differing &= ~numbers
        moved = differing & ~candidate.state & union(layout.places.values())
        literals = grounding.spell_condition(Condition.of(candidate.state, differing & ~moved or differing))
        return " ".join([*literals, *grounding.spell(candidate.state & numbers)])

    def _errand(self, candidate: Candidate, other: Candidate) -> str:
        """A number says little of what is done, so an action that refills it is named too."""
        actions = self.layout.grounding.actions
        refilling = {actions[row].call for rows in refills(self.layout, actions).values() for row in rows}
        calls = Counter(action.call for action in candidate.plan) - Counter(action.call for action in other.plan)
        named = "".join(f"{spell(call)}, " for call in calls if call in refilling)
        return f"{named}{'for ' * bool(named)}{self._difference(candidate, other)}"


def _lineage(candidate: Candidate, myopic: Candidate) -> list[Candidate]:
    """From the myopic plan to this one, an errand at a time."""
    return [*(_lineage(candidate.parent, myopic) if candidate.parent else [myopic]), candidate]
