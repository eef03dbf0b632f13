"""The numbers that bound and tune the searches. The work of each stage is in the table in `portfolio`.

Work is counted in units of about one action looked at, which takes 10 to 30 ns.
"""

from typing import NamedTuple


class BestFirst(NamedTuple):
    least_nodes: int = 100  # that a guided search may expand, however large the world
    node_work: int = 20  # for a node or an edge, besides its columns and rules
    walk_work: int = 60  # for a trip whose moves are taken one by one
    restart_weight: float = 1.7  # each restart multiplies the weight by this,
    restart_work: int = 3  # and the work by this
    clock_work: int = 50_000  # between two looks at the clock, about a millisecond
    tie: float = 1e-3  # of a typical action's cost. It is added to each cost, so that free actions count too
    most_cases: int = 8  # of a goal, that are searched in vain before it is given up
    most_failures: int = 3  # in a row from one state. The robot is then likely stranded, and later tries are quick
    longest_plan: int = 20_000  # in actions. A longer one counts as not found


class LargeNeighbourhood(NamedTuple):
    ends_per_thing: int = 64  # enough for each place of a site, in a condition or two
    nodes_per_layer: int = 600  # the cheapest so many are expanded between two trips of the plan
    errand_trips: int = 64  # that one thing may add to a plan
    end_bytes: int = 2**26  # for the ends of one search


class Cegar(NamedTuple):
    glance_work: int = 40_000  # of each case's first search, which is the same for every effort and ceiling
    widening_work: int = 100_000  # stands for building a projection
    setup_work: int = 4000  # of a search, however short
    coarse_share: int = 8  # the coarse search gets one part in so many of the work
    pattern_states: int = 2048  # at most, since a pattern's table is filled for each goal
    long_search_work: int = 500_000  # a search with so much is given up early if its bound rises too slowly,
    hope: float = 2.0  # which is if the ceiling is further off than so many times the expected rise,
    near: float = 0.1  # and than this share of itself, since a bound may stay level for long and then leap
    clock_nodes: int = 256  # between two looks at the clock


class Portfolio(NamedTuple):
    open_cases: int = 2  # once wide searches have left so many of a goal's open, the others would fare no better
    least_work_per_action: int = 30  # with less, uniform-cost search would not get past the first few steps
    bare_work_factor: int = 1000  # one plan can afford far more work than each of a decision's many
    few_actions: int = 10_000  # to write more for an outside planner takes longer than to load the searches
    relaxed_share: float = 0.4  # of the time, for a task whose numbers another search may then have to see
    writing_seconds: float = 4e-5  # that it takes to write one action for an outside planner, on a slow machine


class Sizes(NamedTuple):
    """Of what is built and kept."""

    strips_cases: int = 256  # of one action or goal case. With more, the task stays as it is
    definition_depth: int = 50  # of definitions within definitions, well within Python's stack
    positions: int = 1024  # of all travellers. The table of distances grows with its square
    query_actions_times_atoms: int = 2 * 10**9  # each action holds a few bits for each atom, so this is about 1 GB
    nodes: int = 2**22  # of one search. Their pages are committed only as far as it reaches
    node_words: int = 2**24  # for all nodes' states, which is 128 MB
    remembered_searches: int = 2**17  # 25 MB for each searcher, of which only the pages in use are committed
    remembered_trips: int = 40  # of each one's plan
    cegar_cache_bytes: int = 48 * 2**20  # for each of the larger caches of one layout, roughly
    forms: int = 8  # of each kind. States differ in form only where a mutex breaks or a move is disabled


BEST_FIRST = BestFirst()
LNS = LargeNeighbourhood()
CEGAR = Cegar()
PORTFOLIO = Portfolio()
SIZES = Sizes()
