import json
import sys
import threading

import pytest

from courteous.domains.grounding import normal_form
from tests.harness import TRAY, WARD, first_layout, plan_in, run, variant

BEDS = 'goal = "(forall (?e - equipment) (not (at ?e ?b)))"\neach = { "?b" = "bed" }'


def with_tasks(tmp_path, where):
    tasks = f'goal = "(and (at pump1 ?a) (at pump2 ?b))"\neach = {{ "?a" = "bed", "?b" = "bed" }}\nwhere = "{where}"'
    return variant(WARD, tmp_path, scenario=(BEDS, tasks))


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("(not (= ?a ?b))", 6),
        ("(and (= ?a bed1) (trained porter))", 3),
        ("(forall (?r - robot) (trained ?r))", 0),
        ("(exists (?c - bed) (not (or (= ?c ?a) (= ?c ?b) (= ?c bed1))))", 7),
    ],
)
def test_where_filters_the_combinations(where, count, tmp_path):
    assert len(first_layout(with_tasks(tmp_path, where)).tasks["porter"]) == count


@pytest.mark.parametrize(
    ("where", "message"), [("(soiled pump1)", "'soiled' is not static"), ("(= ?a ?c)", "'?c' is not declared")]
)
def test_where_takes_only_what_cannot_change(where, message, tmp_path):
    errors = run("check", with_tasks(tmp_path, where), code=31).stderr
    assert message in errors and "scenario.toml:22" in errors


@pytest.mark.parametrize(
    ("character", "name"), [("\u00a0", "non-breaking space"), ("\u200b", "zero width space"), ("\u201c", "quotation")]
)
def test_a_character_that_only_looks_plain_is_named(character, name, tmp_path):
    world = variant(TRAY, tmp_path, scenario=("placement = ", f"placement ={character}"))
    assert name in plan_in(world, "cook", code=31).stderr


def test_the_server_takes_a_byte_order_mark_blank_lines_and_windows_line_ends():
    replies = run("serve", TRAY, stdin=b'\xef\xbb\xbf{"op": "state"}\r\n\r\n  \n{"op": "state"}\r\n').stdout
    assert [json.loads(line)["ok"] for line in replies.splitlines()] == [True, True]


def test_grounding_is_silent_and_lets_other_threads_print(capsys, monkeypatch):
    normalize = normal_form.normalize.normalize

    def meanwhile(task):
        thread = threading.Thread(target=lambda: sys.stdout.write("mine\n"))
        thread.start()
        thread.join()
        normalize(task)

    normal_form._normal_form.cache_clear()
    monkeypatch.setattr(normal_form.normalize, "normalize", meanwhile)
    assert first_layout(WARD).mutexes.all.sets
    assert capsys.readouterr().out == "mine\n"
