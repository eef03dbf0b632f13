import courteous
from courteous.planners.budget import Effort
from courteous.planners.search.external import fast_downward
from tests.harness import WARD
from tests.oracles import blind_cost


def test_a_small_task_that_fast_downward_leaves_unproven_gets_the_searches_in_process(monkeypatch):
    files = WARD / "domain.pddl", WARD / "problem.pddl"
    least = blind_cost(*(path.read_text() for path in files))
    greedy = [search for search in fast_downward._QUICK if not search.is_optimal]
    monkeypatch.setattr(fast_downward, "_PORTFOLIOS", dict.fromkeys(Effort, greedy))
    result = courteous.plan(*files)
    assert (result.cost, result.optimal) == (least, True)
