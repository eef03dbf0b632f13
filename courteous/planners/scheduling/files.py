"""What is stored of a schedule, besides its chart."""

from typing import Any

from courteous.domains.grounding.states import plain_number, plan_cost
from courteous.domains.grounding.writer import spell_formula, spell_plan, write_problem
from courteous.domains.pddl.model import TRUE
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.temporal import Temporal, operator_name
from courteous.planners.scheduling.timed import TimedPlan
from courteous.planners.scheduling.together import Together


def pddl_files(together: Together) -> dict[str, str]:
    """The compiled files, and the same work as a problem and a plan of the user's own domain."""
    layout = together.layout
    kept = [task.formula for number, task in enumerate(together.tasks) if number not in together.undone]
    goals = dict.fromkeys(spell_formula(goal) for goal in (*kept, layout.tasks.every_goal) if goal != TRUE)
    expansion = str(TimedPlan.within(together.schedule)) if layout.problem.is_durative else spell_plan(together.plan)
    problem = write_problem(layout.grounding, "expansion", together.start, goals)
    return Temporal(together).files() | {"expansion.pddl": problem, "expansion.txt": expansion}


def described(together: Together) -> dict[str, Any]:
    schedule = together.schedule
    return {
        "makespan": schedule.makespan / TICKS,
        "bound": together.bound / TICKS,
        "optimal": together.is_proven,
        "sequential": schedule.sequential / TICKS,
        "cost": plain_number(plan_cost(together.plan)),
        "tasks": [{"robot": task.robot, "goal": task.goal_text} for task in together.tasks],
        "undone": together.undone,
        "options": [
            {"task": each.task, "classes": sorted(each.classes), "plan": list(map(str, each.plan))}
            for each in schedule.options
        ],
        "operators": [
            {
                "name": operator_name(number, each),
                "start": each.start / TICKS,
                "duration": each.duration / TICKS,
                "members": [{"option": n, "from": a / TICKS, "to": b / TICKS} for n, a, b in each.members],
            }
            for number, each in enumerate(schedule.operators)
        ],
    }
