import json
from random import Random

import pytest

from courteous import InputError, LivePlanner, Status
from tests.harness import TRAY, WARD, first_layout, run, start

PUMP_TO_BED2 = "(exists (?e - pump) (and (at ?e bed2) (not (soiled ?e))))"


@pytest.fixture
def ward():
    return LivePlanner(WARD, planner="myopic")


def test_a_plan_changes_the_world_only_once_it_is_done():
    planner = LivePlanner(TRAY)
    proposal = planner.plan("cook", "(not (at bowl1 stove))")
    assert (proposal.cost, proposal.extra, proposal.future) == (8, 6, {"cook": 0, "cleaner": 3})
    assert "(at bowl1 stove)" in planner.state
    planner.done()
    assert (planner.state, planner.pending, planner.completed) == (("(at bowl1 sink)", "(dirty bowl1)"), None, 1)


def test_a_listed_task_has_its_after_and_the_reset(ward):
    ward.plan("aide", PUMP_TO_BED2)
    ward.done()
    assert {"(at pump2 bed2)", "(soiled pump2)", "(in aide station)"} <= set(ward.state)


@pytest.mark.parametrize(("executed", "atom"), [(0, "(at pump2 store)"), (2, "(carries aide pump2)")])
def test_a_failed_plan_keeps_what_it_did(ward, executed, atom):
    ward.plan("aide", PUMP_TO_BED2)
    ward.failed(executed)
    assert [each for each in ward.state if "pump2" in each] == [atom] and ward.completed == 0


def test_a_thing_seen_in_one_place_is_in_no_other(ward):
    ward.observe(["(AT pump2 bed3)"], false=["(soiled pump1)"])
    assert [each for each in ward.state if "pump" in each] == ["(at pump1 bed1)", "(at pump2 bed3)"]


def test_a_static_fact_or_an_unforeseen_atom_may_be_observed_and_survives_a_restore(tmp_path):
    planner = LivePlanner(TRAY, planner="myopic")
    assert planner.plan("cook", "(not (dirty bowl1))").status is Status.UNSOLVABLE
    planner.observe(["(washes cook)"])
    planner.save(tmp_path / "state.json")
    assert (
        LivePlanner(TRAY, planner="myopic", state_file=tmp_path / "state.json").plan("cook", "(not (dirty bowl1))").cost
        == 11
    )


def test_a_call_that_fails_changes_nothing(ward, tmp_path):
    plan = ward.plan("aide", PUMP_TO_BED2).plan
    ward.observe(["(at pump2 bed3)"])
    state, notes = ward.state, tmp_path / "notes.txt"
    notes.write_text("mine")
    for call in (
        ward.done,
        lambda: ward.failed(99),
        lambda: ward.plan("aide", "(at pump9 bed1)"),
        lambda: ward.observe(["(soiled pump2)", "(at bed1 pump1)"]),
        lambda: ward.observe(["(soiled pump2)"], ["(soiled pump2)"]),
        lambda: ward.save(notes),
        lambda: ward.restore(notes),
    ):
        with pytest.raises(InputError):
            call()
    assert (ward.state, ward.pending, notes.read_text()) == (state, plan, "mine")


def test_a_bad_line_gets_an_error_and_the_server_goes_on():
    bad = [b"1", b"{", b"[]", b"\xff", b"[" * 9999, b'{"op": "fly"}', b'{"op": "done"}', b'{"op": "plan", "id": 7}']
    bad += [b'{"op": "plan", "robot": "cook", "goal": "(("}', b'{"op": "restore", "path": "nowhere"}']
    good = b'{"op": "plan", "robot": "cook", "goal": "(not (at bowl1 stove))", "id": "x"}'
    *errors, last = map(json.loads, run("serve", TRAY, stdin=b"\n".join([*bad, good])).stdout.splitlines())
    assert [(each["ok"], bool(each["error"])) for each in errors] == [(False, True)] * len(bad) and errors[7]["id"] == 7
    assert (last["ok"], last["id"], last["cost"]) == (True, "x", 8)


def test_a_server_that_is_killed_and_restored_ends_as_an_unbroken_one_does(tmp_path):
    layout, rng, unbroken = first_layout(WARD), Random(0), LivePlanner(WARD)
    tasks = [rng.choice(layout.tasks[rng.choice(layout.robots)]) for _ in range(60)]
    for task in tasks:
        unbroken.plan(task.robot, task.goal_text)
        unbroken.done()

    def ask(**request):
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())

    for stop in (20, 41, None):
        server = start("serve", WARD, "--state", tmp_path / "state.json", stdin=-1)
        for number in range(ask(op="state")["completed"], len(tasks)):
            ask(op="plan", robot=tasks[number].robot, goal=tasks[number].goal_text)
            if number == stop:
                print('{"op": "done"}', file=server.stdin, flush=True)
                break
            ask(op="done")
        else:
            assert tuple(ask(op="state")["state"]) == unbroken.state
        server.kill()
        server.communicate()
