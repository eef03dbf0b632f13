"""Small random buildings with doors, a lift and a battery, in which travel cannot be folded exactly."""

from itertools import pairwise

from tests.harness import LABORATORY, first_layout

DOMAIN = (LABORATORY / "domain.pddl").read_text().replace("(charge ?r) 100", "(charge ?r) 20")
DOMAIN = DOMAIN.replace("(charge ?r) 0.5", "(charge ?r) 2")
STATIONS = ["s0", "s1", "s2", "s3"]


def small_laboratory(rng):
    """Two floors of two stations each, and a battery that often binds."""
    facts = ["(shaft c0 c1) (shaft c1 c0)", f"(lift-at c{rng.randrange(2)})", f"(charger {rng.choice(STATIONS)})"]
    ways = [*pairwise(["c0", "s0", "s1"]), *pairwise(["s2", "c1", "s3"]), *[("s1", "c0")] * rng.randrange(2)]
    for one, other in ways:
        is_door = rng.random() < 0.4
        metres = rng.randint(1, 9)
        for pair in (f"{one} {other}", f"{other} {one}"):
            facts += [f"(doorway {pair})"] if is_door else [f"(passage {pair}) (= (metres {pair}) {metres})"]
    places = {tube: rng.choice(STATIONS) for tube in ("t0", "t1")}
    facts += [f"(at {tube} {place}) (handles r {tube})" for tube, place in places.items()]
    facts += [f"(= (stored {each}) {list(places.values()).count(each)}) (= (shelves {each}) 2)" for each in STATIONS]
    facts += [f"(robot-at r {rng.choice(STATIONS)}) (= (charge r) {rng.randint(2, 20)}) (= (drain r) 1)"]
    return f"""(define (problem p) (:domain laboratory)
      (:objects r - courier c0 c1 - corridor {" ".join(STATIONS)} - station t0 t1 - tube)
      (:init (= (total-cost) 0) (= (cargo r) 0) (= (slots r) {rng.randint(1, 2)}) {" ".join(facts)})
      (:goal GOAL) (:metric minimize (total-cost)))"""


def site_layout(problem, folder):
    (folder / "domain.pddl").write_text(DOMAIN)
    (folder / "problem.pddl").write_text(problem.replace("GOAL", "(and)"))
    (folder / "scenario.toml").write_text('domain = "domain.pddl"\nproblem = "problem.pddl"\n[robots.r]')
    return first_layout(folder)


def site_goal(rng):
    parts = [f"(at t0 {rng.choice(STATIONS)})", f"(at t1 {rng.choice(STATIONS)})", "(robot-at r c1)"]
    return f"(and {' '.join(rng.sample(parts, rng.randint(1, 3)))})"
