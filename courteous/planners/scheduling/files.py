"""What is stored of a schedule, besides its chart."""

from typing import Any

from courteous.domains.grounding.states import plain_number, plan_cost
from courteous.domains.grounding.writer import spell_goals, spell_plan, write_problem
from courteous.planners.scheduling.durative_operators import DurativeCompiler, operator_name
from courteous.planners.scheduling.options import TICKS
from courteous.planners.scheduling.team_schedule import Span, TeamSchedule


def pddl_files(team: TeamSchedule) -> dict[str, str]:
    """The compiled files, and the same work as a problem and a plan of the user's own domain."""
    layout = team.layout
    kept = [team.workload.task(job).formula for job in sorted(team.robots) if job not in team.undone]
    goals = spell_goals(layout.grounding, [*kept, *layout.duties.met_in(team.last)], team.last)
    expansion = str(team.times) if layout.problem.is_durative else spell_plan(team.plan)
    problem = write_problem(layout.grounding, "expansion", team.start, goals)
    return DurativeCompiler(team).files() | {"expansion.pddl": problem, "expansion.txt": expansion}


def described(team: TeamSchedule) -> dict[str, Any]:
    schedule = team.schedule
    spans = team.spans
    return {
        "makespan": schedule.makespan / TICKS,
        "bound": team.bound / TICKS,
        "optimal": team.is_proven,
        "sequential": schedule.sequential / TICKS,
        "cost": plain_number(plan_cost(team.plan)),
        "tasks": [_task(team, job, spans.get(job)) for job in range(len(team.workload.jobs))],
        "undone": team.undone,
        "left_out": team.left_out,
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


def _task(team: TeamSchedule, job: int, span: Span | None) -> dict[str, Any]:
    release, due = team.workload.terms[job]
    return {
        "robot": team.robots.get(job),
        "actors": team.actors(job),
        "goal": team.workload.task(job).goal_text,
        "release": release / TICKS,
        "deadline": due and due.deadline / TICKS,
        "start": span and span.start / TICKS,
        "end": span and span.end / TICKS,
        "late": span and span.late / TICKS,
        "fault": team.faults.get(job),
    }
