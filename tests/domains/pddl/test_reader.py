import json
import re
import unicodedata
from random import Random

import pytest

from courteous.domains.pddl.syntax import MAX_FILE_BYTES
from courteous.planners.search.external.fast_downward import FastDownward
from courteous.system.errors import InputError
from tests.harness import SAMPLES, TRAY, ground, plan_in, run, solve_problem, variant
from tests.random_worlds import RandomWorld

VARIABLES = [f"?p{number}" for number in range(14)]
CASES = sorted((SAMPLES / "cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_case_has_its_outcome(case, monkeypatch):
    monkeypatch.chdir(case)  # so that no message gets its word from the path
    expected = json.loads((case / "expected.json").read_text())
    if "or_refuse" in expected and case.name not in ("keep-charge", "timed-literal"):
        expected = {"outcome": "refuse", "mentions": expected["or_refuse"]}
    codes = {"plan": (0,), "unsolvable": (11,), "refuse": (31, 34)}[expected["outcome"]]
    result = run("plan", "domain.pddl", "problem.pddl", "--json", code=codes)
    if expected["outcome"] == "plan":
        found = json.loads(result.stdout)
        assert (found["cost"], found["optimal"]) == (pytest.approx(expected["cost"], rel=1e-12), True)
        if "makespan" in expected:
            assert found["makespan"] == pytest.approx(expected["makespan"], abs=0.02)
    elif expected["outcome"] == "refuse":
        assert re.match(r"error: (domain|problem)\.pddl:\d+: ", result.stderr) and not result.stdout
        assert expected["mentions"].lower() in result.stderr.lower()


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"domain": ("(washes ?r) (at", "(washs ?r) (at")}, 31, r"domain.pddl:20: .*'washs'.*did you mean 'washes'"),
        ({"domain": ("?b - bowl ?from ?to", "?b - bowel ?from ?to")}, 31, r"domain.pddl:11: .*did you mean 'bowl'"),
        ({"domain": ("(:action wash", "(:process wash")}, 34, r"domain.pddl:18: :process"),
        (
            {"domain": ("(washes ?r) (at", "(> (load) 1) (at")},
            31,
            r"domain.pddl:20: the function 'load' is not declared",
        ),
        ({"problem": ("(at bowl1 stove) (dirty", "(at stove bowl1) (dirty")}, 31, r"problem.pddl:4: .*'stove'"),
        ({"problem": ("(washes cleaner)", "(washes claener) (dirty cup)")}, 31, r"(?s)claener.*'cleaner'.*cup"),
        ({"scenario": ("placement", "placment")}, 31, r"scenario.toml:8: .*'placment'; did you mean 'placement'"),
        ({"scenario": ("(dirty bowl1)", "(dirty bowl2)")}, 31, r"(?s)scenario.toml:14: .*bowl2.*did you mean 'bowl1'"),
        ({"scenario": ("robots.cleaner", "robots.cleanr")}, 31, r"scenario.toml:13: .*did you mean 'cleaner'"),
        ({"scenario": ('"problem.pddl"', '"problems.pddl"')}, 31, r"scenario.toml:7: .*did you mean 'problem.pddl'"),
        ({"scenario": ('= "at"', "= at")}, 31, r"scenario.toml:8: this is not valid TOML"),
        ({"scenario": ('= "at"', '= "at"\nreset = ["drity"]')}, 31, r"scenario.toml:9: .*did you mean 'dirty'"),
        ({"scenario": ('= "at"', '= "at"\nfailure_cost = -1')}, 31, r"scenario.toml:9: failure_cost"),
        ({"scenario": ('= "at"', '= "at"\ndurations = {wsh = 1}')}, 31, r"scenario.toml:9: .*did you mean 'wash'"),
    ],
)
def test_a_refusal_names_the_file_the_line_the_culprit_and_the_likely_name(tmp_path, change, code, message):
    assert re.search(message, plan_in(variant(TRAY, tmp_path, **change), "cook", code=code).stderr)


def test_a_typed_goal_and_a_typed_robot_are_checked_too():
    assert re.search(
        r"(?s)--goal:1: .*did you mean 'cart'", plan_in(TRAY, "cook", "--goal", "(at bowl1 crat)", code=31).stderr
    )
    assert "did you mean 'cook'" in plan_in(TRAY, "cok", code=31).stderr


SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "split accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "capitals": lambda text: re.sub(r"évier|cook|bowl1|dirty", lambda found: found[0].upper(), text).encode(),
}


@pytest.mark.parametrize("stem", ["domain", "problem", "scenario"])
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_give_the_same_plan(tmp_path, form, stem):
    world = variant(TRAY, tmp_path / "my café")
    for path in world.iterdir():
        text = path.read_text().replace("sink", "évier")
        path.write_bytes(SAVED[form](text) if path.stem == stem else text.encode())
    assert plan_in(world, "Cook").stdout == "(carry cook bowl1 stove évier)\n; cost = 8 (general cost)\n"


@pytest.mark.parametrize(
    "change",
    [
        {"problem": ("(:goal", ";" + "x" * MAX_FILE_BYTES + "\n(:goal")},
        {"problem": ("(not (at bowl1 stove))", "(not " * 50_000 + "(at bowl1 stove)" + ")" * 50_000)},
        {"problem": ("(not (at bowl1 stove))", f"(forall ({' '.join(VARIABLES)}) (dirty bowl1))")},
        {"scenario": ("goal =", "".join(f"each.'{name}' = 'place'\n" for name in VARIABLES) + "goal =")},
        {"domain": ("(?r - robot ?b - bowl)", f"(?r - robot ?b - bowl {' '.join(VARIABLES)})")},
    ],
    ids=["size", "nesting", "quantifiers", "tasks", "actions"],
)
def test_what_passes_a_limit_is_refused(tmp_path, change):
    assert "limit" in plan_in(variant(TRAY, tmp_path, **change), "cook", code=31).stderr.replace(str(tmp_path), "")


def mutated(text, rng):
    words = re.findall(r"[()]|[^\s()]+", text)
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(words))
        if words[place] not in "()" or rng.random() < 0.2:
            words[place] = rng.choice([*rng.sample(words, 3), "", "()", "(not)", "-", "?", "1e999", "either", "(= 1)"])
    return " ".join(words)


@pytest.mark.seeds(8)
def test_damaged_files_are_read_or_refused_with_a_place_and_never_crash(seed):
    rng, world = Random(seed), RandomWorld(seed)
    refusals = 0
    for _ in range(80):
        texts = [world.domain, world.problem(world.goal())]
        which = rng.randrange(2)
        texts[which] = mutated(texts[which], rng)
        try:
            grounding = ground(*texts)
            grounding.goal(grounding.problem.goal)
        except InputError as error:
            refusals += 1
            assert re.search(r"(domain|problem)\.pddl:\d+", str(error))
    assert refusals


@pytest.mark.seeds(8)
def test_spacing_case_and_comments_change_nothing(seed):
    rng, world = Random(seed), RandomWorld(seed)
    texts = world.domain, world.problem(world.goal())

    def respelt(text):
        text = "".join(rng.choice([letter, letter.upper()]) for letter in text)
        return re.sub(r"\s+", lambda _: rng.choice([" ", "\t", "\n\n", " ; (a remark\n"]), text)

    plain, odd = (solve_problem(ground(*each), FastDownward()) for each in (texts, map(respelt, texts)))
    assert plain == odd
