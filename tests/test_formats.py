"""Files of each format version, as they were written then. Later releases must open them unchanged."""

import json
import shutil

import pytest

from courteous import LivePlanner
from courteous.estimators.datasets import Dataset
from courteous.estimators.store import Trained
from courteous.evaluation.runs import Run
from courteous.planners.anticipation.long_run import StoredValue
from courteous.system.documents import read_document
from tests.harness import LIBRARY, SAMPLES, TRAY, WARD, WORLDS, plan_in, run
from tests.oracles import val

THIRD = SAMPLES / "formats" / "3"  # datasets and estimators did not change


@pytest.fixture(params=["1", "2"])
def stored(request, tmp_path):
    return shutil.copytree(SAMPLES / "formats" / request.param, tmp_path / "stored")


def test_a_dataset_opens_whole_and_trains(stored):
    values = {record.state: record.value for record in Dataset.read(stored / "dataset" / "cleaner").records}
    assert len(values) == 7 and values["(at bowl1 cart)", "(dirty bowl1)"] == 7
    assert (
        "cleaner"
        in run("train", stored / "dataset", "--out", stored / "new", "--network", "linear", "--jobs", 1).stdout
    )


def test_estimators_give_the_same_answers_at_their_tuned_horizon(stored):
    result = plan_in(TRAY, "cook", "--estimators", stored / "estimators", "--json")
    assert "horizon 2," in result.stderr
    assert json.loads(result.stdout)["future"] == pytest.approx({"cook": 0, "cleaner": 3}, abs=0.5)


def test_a_run_gives_the_same_summary_and_a_report(stored):
    summary = json.loads((stored / "run" / "summary.json").read_text())
    figures = Run.read(stored / "run").summary.model_dump()["planners"]
    assert all(own.items() <= figures[name].items() for name, own in summary["planners"].items())
    run("report", stored / "run")
    assert "(not (dirty bowl1))" in (stored / "run" / "report.html").read_text()


def test_the_command_that_made_a_run_still_takes_its_folder(stored):
    before = (stored / "run" / "steps.jsonl").read_bytes()
    run(
        "evaluate", TRAY, "--estimators", stored / "estimators", "--out", stored / "run", "--sequences", 3, "--tasks", 2
    )
    assert (stored / "run" / "steps.jsonl").read_bytes() == before


def test_a_long_run_value_gives_the_same_plan():
    result = plan_in(TRAY, "cook", "--estimators", SAMPLES / "formats" / "2" / "tuned")
    assert "by the tuned long-run value" in result.stderr and "(carry cook bowl1 stove cart)" in result.stdout


def test_a_value_with_corrections_gives_the_same_account():
    result = plan_in(WORLDS / "crates", "picker", "--goal", "(stored oil gate)", "--estimators", THIRD / "tuned")
    assert "chosen   28          6.44           19.1  53.54" in result.stderr


def test_a_run_keeps_its_errands():
    [errand, *_] = [errand for step in Run.read(THIRD / "run").steps for errand in step.errands]
    assert (errand.change, errand.cost) == ("(at bowl1 sink)", 6)


def test_a_saved_state_keeps_its_observations_and_its_pending_plan(stored):
    planner = LivePlanner(TRAY, planner="myopic", state_file=stored / "state.json")
    planner.done()
    assert planner.state == ("(at bowl1 sink)", "(dirty bowl1)")
    assert planner.plan("cleaner", "(at bowl1 shelf)").cost == 9


def test_a_pending_plan_of_an_earlier_version_gets_an_id_and_is_dispatched(stored):
    planner = LivePlanner(TRAY, planner="myopic", state_file=stored / "state.json")
    [ready] = planner.dispatch().ready
    assert (ready.plan, ready.action) == (1, planner.pending[0])


def test_a_saved_state_keeps_its_queue_and_its_running_action(tmp_path):
    planner = LivePlanner(LIBRARY, planner="myopic", state_file=shutil.copy(THIRD / "state.json", tmp_path))
    [ready] = planner.dispatch(now="10:00").ready
    assert (ready.action, ready.plan, ready.step) == ("(drive ben stacks lift1)", 1, 1)
    assert [(each["id"], each["priority"], each["deadline"]) for each in planner.queue] == [(1, 2, None), (2, 0, 600)]
    planner.progress(2, plan=1)
    assert "(= (battery ben) 56)" in planner.state


def test_a_day_gives_the_same_summary_and_a_report(tmp_path):
    folder = shutil.copytree(THIRD / "day", tmp_path / "day")
    assert Run.read(folder).summary.model_dump() == read_document("summary", folder / "summary.json")
    run("report", folder)


def test_a_schedule_is_valid_and_is_still_described_by_the_same_keys(stored):
    folder = stored / "schedule"
    assert val(*((folder / name).read_text() for name in ("domain.pddl", "problem.pddl", "plan.txt"))) > 0
    tasks = "--task", "aide=(at pump2 bed2)", "--task", "porter=(at monitor1 sluice)"
    now = json.loads(run("schedule", WARD, *tasks, "--planner", "myopic", "--out", stored / "new", "--json").stdout)
    then = read_document("schedule", folder / "schedule.json")
    assert then.keys() <= now.keys() and (then["makespan"], then["cost"]) == (now["makespan"], now["cost"])


def test_a_later_version_is_refused_by_name(stored):
    manifest = stored / "run" / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    assert "format version 99" in run("report", stored / "run", code=31).stderr


@pytest.fixture
def with_numbers(tmp_path):
    """From a plant whose batteries fall in thirds, which version 2 spells as fractions."""
    return shutil.copytree(SAMPLES / "formats" / "2" / "numbers", tmp_path / "stored")


@pytest.mark.filterwarnings("ignore:.*planning by lookahead")
def test_a_state_a_network_and_a_long_run_value_with_fractions_mean_what_they_did(with_numbers):
    plant = with_numbers / "plant"
    planner = LivePlanner(plant, state_file=with_numbers / "state.json", estimators=with_numbers / "estimators")
    planner.done()
    assert planner.state[:2] == (f"(= (battery ada) {131 / 3})", "(= (battery bo) 52.125)")
    assert planner._site.chooser.estimator("ada")([planner._execution.state]) == pytest.approx([66.671826])

    tuned = LivePlanner(plant, estimators=with_numbers / "tuned")
    chooser = tuned._site.chooser
    value = StoredValue(chooser.long_run(tuned._policy), ("ada", "bo"), chooser.solvers.parts, chooser.layout.grounding)
    assert value.rest([planner._execution.state]).sum() == pytest.approx(36.308473)


def test_a_dataset_and_a_run_with_fractions_open_whole(with_numbers):
    stored = Trained.read(with_numbers / "estimators" / "ada.safetensors").card
    run("train", with_numbers / "dataset", "--out", with_numbers / "new", "--network", "linear", "--jobs", 1)
    anew = Trained.read(with_numbers / "new" / "ada.safetensors").card
    assert (anew.dataset, anew.scores) == (stored.dataset, pytest.approx(stored.scores, rel=1e-3))
    assert Run.read(with_numbers / "run").summary.planners["myopic"].mean_cost == 58.09375


def test_a_schedule_of_the_third_version_keeps_its_tasks_times(tmp_path):
    then = read_document("schedule", THIRD / "schedule" / "schedule.json")
    arguments = "--task-file", THIRD / "schedule" / "tasks.csv", "--planner", "myopic", "--out", tmp_path, "--json"
    now = json.loads(run("schedule", WARD, *arguments).stdout)
    assert then.keys() <= now.keys() and all(
        old.items() <= new.items() for old, new in zip(then["tasks"], now["tasks"], strict=True)
    )
