"""A decision's candidates as PDDL files, for another planner or a validator."""

from courteous.domains.grounding.states import Condition, union
from courteous.domains.grounding.writer import spell_goals, spell_plan, write_problem
from courteous.domains.pddl.requirements import domain_files
from courteous.domains.pddl.syntax import Source
from courteous.domains.scenarios.layout import Layout
from courteous.domains.scenarios.tasks import Task
from courteous.planners.anticipation import Decision
from courteous.planners.scheduling.timed import TimedPlan


def candidate_files(layout: Layout, domain: Source, task: Task, decision: Decision) -> dict[str, str]:
    """Each goal fixes all that the plan changes for good, so another planner's plan ends the same way."""
    grounding = layout.grounding
    start = layout.dynamics.begin(task.robot, layout.start)
    files = domain_files(domain.text)
    for rank, candidate in enumerate(decision.candidates, 1):
        changed = (start ^ candidate.end) & ~layout.dynamics.reset
        goals = spell_goals(grounding, [layout.tasks.formula(task)], candidate.end)
        goals += grounding.spell_condition(candidate.errands.also(Condition.of(candidate.end, changed)))
        refilled = union(atoms for atoms in grounding.numbers.values() if atoms & changed & grounding.numeric)
        goals += grounding.spell(candidate.end & refilled)

        name = f"candidate-{rank:02}"
        files[f"{name}.pddl"] = write_problem(grounding, name, start, goals)
        if layout.problem.is_durative:
            files[f"{name}.plan"] = str(TimedPlan.of(grounding, candidate.plan))
        else:
            files[f"{name}.plan"] = spell_plan(candidate.plan)
    return files
