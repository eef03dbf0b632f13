"""Scene graphs for any domain: objects are nodes, and facts and numbers are their features and edges.

What never changes between tasks is encoded once for a layout. A state adds one edge for each ordered pair of
arguments of each true atom; an atom with one argument is a loop, and one with none a loop at the world's node.
Facts and numbers that tie an object to an anchor object, such as its distance to the sink, are features as well,
which saves the network from having to find them. A state's edge also carries what is fixed about its two ends, such as
whether this is the thing's own place and how far off that is, since passing messages cannot see that two edges meet.
A number that can change is an atom for each of some levels that it has reached.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from courteous.domains.pddl.atoms import Atom, is_reading, measured, symbol, unspell
from courteous.estimators.cards import Features
from courteous.estimators.scenes import Scene
from courteous.system.arrays import Ints

SUM_SCALE = 0.05  # keeps a sum over a few dozen nodes near 1
_WORLD = ""
_MAX_ANCHORS = 64  # each adds a feature to every node, for each fixed relation
_QUANTILES = np.linspace(0, 1, 13)

Truth = NDArray[np.bool_]
"""By state and atom."""


def find_features(scenes: Iterable[Scene], atoms: Iterable[Atom]) -> Features:
    """All that these scenes and changeable atoms show, with numbers scaled by their typical size."""
    nodes: defaultdict[str, list[float]] = defaultdict(list)
    edges: defaultdict[str, list[float]] = defaultdict(list)
    pairs: defaultdict[str, list[float]] = defaultdict(list)
    reset: set[str] = set()
    amounts = defaultdict(list)
    atoms = sorted(atoms)
    for term, amount in map(measured, filter(is_reading, atoms)):
        amounts[term[0]].append(float(amount))
    levels = {name: np.unique(np.quantile(own, _QUANTILES, method="nearest")).tolist() for name, own in amounts.items()}
    atoms = sorted({mark for atom in atoms for mark in marks(atom, levels)})
    for scene in scenes:
        reset.update(scene.reset)
        for _, name, value in _node_features(scene):
            nodes[name].append(abs(value))
        for *_, name, value in _edge_features(scene):
            edges[name].append(abs(value))
        node = {name: number for number, name in enumerate(scene.objects)}
        own = (atom for atom in atoms if symbol(atom) not in scene.reset and node.keys() >= set(atom[1:]))
        ends = np.array([(node[a], node[b]) for atom in own for a, b in combinations(atom[1:], 2)], np.int64)
        for name, values in _pair_features(scene, node).items() if len(ends) else ():
            pairs[name] += [abs(value) for value in values[*ends.T].tolist() if value]

    def scales(found: Mapping[str, list[float]]) -> dict[str, float]:
        return {name: float(np.mean(values)) or 1.0 for name, values in sorted(found.items()) if values}

    relations = {name for atom in atoms if symbol(atom) not in reset for *_, name in _edges(atom)}
    return Features(scales(nodes), scales(edges), sorted(relations), scales(pairs), levels)


def marks(atom: Atom, levels: Mapping[str, Sequence[float]]) -> list[Atom]:
    """The atoms that stand for it in a graph."""
    if not is_reading(atom):
        return [atom]
    (function, *names), value = measured(atom)
    return [(f"={function} >={level}", *names) for level in levels.get(function, ()) if float(value) >= level]


class SceneGraph:
    """A layout as arrays. What `features` does not know is left out, and so are robots that it never saw."""

    def __init__(self, scene: Scene, features: Features, atoms: Sequence[Atom]) -> None:
        """`atoms` are the columns of the truth tables that will be given."""
        strangers = {robot for robot in scene.robots if f"is {robot}" not in features.nodes}
        node = _numbered(name for name in (_WORLD, *scene.objects) if name not in strangers)
        self.nodes = _node_table(scene, features, node)
        self.fixed_edges, self.fixed_values = _fixed_edge_tables(scene, features, node)
        self.edges = _state_edges(scene, features, node, atoms)
        """Each is an atom, a source, a target and a relation."""
        self.pairs = _pair_table(scene, features, node, atoms, self.edges)
        """For each of those, what is fixed about its two ends."""
        self.kinds = _kinds(scene, node)


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _node_table(scene: Scene, features: Features, node: Mapping[str, int]) -> NDArray[np.float32]:
    column = _numbered(features.nodes)
    table = np.zeros((len(node), len(column)), np.float32)
    for name, feature, value in _node_features(scene):
        if name in node and feature in column:
            table[node[name], column[feature]] = value / features.nodes[feature]
    return table


def _fixed_edge_tables(scene: Scene, features: Features, node: Mapping[str, int]) -> tuple[Ints, NDArray[np.float32]]:
    """Their ends, and their features."""
    column = _numbered(features.edges)
    rows: defaultdict[tuple[int, int], list[float]] = defaultdict(lambda: [0.0] * len(column))
    for source, target, feature, value in _edge_features(scene):
        if source in node and target in node and feature in column:
            rows[node[source], node[target]][column[feature]] = value / features.edges[feature]
    ends = np.array(list(rows), np.int64).reshape(len(rows), 2)
    return ends, np.array(list(rows.values()), np.float32).reshape(len(rows), len(column))


def _state_edges(scene: Scene, features: Features, node: Mapping[str, int], atoms: Sequence[Atom]) -> Ints:
    column = _numbered(features.relations)
    edges = []
    for index, atom in enumerate(atoms):
        if symbol(atom) in scene.reset:
            continue
        for source, target, relation in _edges(atom):
            if source in node and target in node and relation in column:
                edges.append((index, node[source], node[target], column[relation]))
    return np.array(edges, np.int64).reshape(len(edges), 4)


def _pair_table(
    scene: Scene, features: Features, node: Mapping[str, int], atoms: Sequence[Atom], edges: Ints
) -> NDArray[np.float32]:
    """Both of an atom's edges between two objects get the features of that pair in the atom's own order."""
    table = np.zeros((len(edges), len(features.pairs)), np.float32)
    if not table.size:
        return table
    names = list(node)
    ends = []
    for index, source, target, _ in edges.tolist():
        arguments = atoms[index][1:]
        is_backwards = source != target and arguments.index(names[source]) > arguments.index(names[target])
        ends.append((target, source) if is_backwards else (source, target))

    firsts, seconds = np.array(ends).T
    known = _pair_features(scene, node)
    for column, (feature, scale) in enumerate(features.pairs.items()):
        if feature in known:
            table[:, column] = known[feature][firsts, seconds] / scale
    return table


def _edges(atom: Atom) -> Iterator[tuple[str, str, str]]:
    predicate, *names = atom
    if len(names) < 2:
        name = names[0] if names else _WORLD
        yield name, name, predicate
    for (first, source), (second, target) in permutations(enumerate(names), 2):
        yield source, target, f"{predicate} {first}>{second}"


def _fixed(scene: Scene) -> list[tuple[Atom, float]]:
    """Functions are marked, since one may share its name with a predicate."""
    numbers = ((unspell(term), value) for term, value in scene.numbers.items())
    return [*((unspell(fact), 1.0) for fact in scene.facts), *(((f"={f}", *rest), v) for (f, *rest), v in numbers)]


def _edge_features(scene: Scene) -> Iterator[tuple[str, str, str, float]]:
    for atom, value in _fixed(scene):
        if len(atom) > 2:
            yield from ((*edge, value) for edge in _edges(atom))


def _pair_features(scene: Scene, node: Mapping[str, int]) -> dict[str, NDArray[np.float64]]:
    """By source and target: each fixed relation, and each function's mean over the source's partners in a fact."""
    direct: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((len(node), len(node))))
    for source, target, name, value in _edge_features(scene):
        if source in node and target in node:
            direct[name][node[source], node[target]] = value
    joined = {
        f"{fact}, then {function}": partners @ values / np.maximum(1, partners.sum(axis=1, keepdims=True))
        for fact, partners in direct.items()
        for function, values in direct.items()
        if function.startswith("=") and not fact.startswith("=")
    }
    return {**direct, **joined}


def _node_features(scene: Scene) -> Iterator[tuple[str, str, float]]:
    anchors = _anchors(scene)
    for name, types in scene.objects.items():
        yield from ((name, f"type {kind}", 1.0) for kind in types)
        yield from ((name, f"is {role}", 1.0) for role in anchors.get(name, ()))
    for atom, value in _fixed(scene):
        for source, target, relation in _edges(atom):
            if len(atom) < 3:
                yield target, relation, value
            else:
                yield from ((target, f"{relation} {role}", value) for role in anchors.get(source, ()))


def _anchors(scene: Scene) -> dict[str, list[str]]:
    """The anchor objects, with the roles that they play in every layout: their names, or being a robot's only dock."""
    roles = defaultdict(list, {name: [name] for name in [*scene.robots, *scene.landmarks[:_MAX_ANCHORS]]})
    ties = [
        (f"{predicate} {robot}", other)
        for predicate, *pair in map(unspell, scene.facts)
        if len(pair) == 2
        for robot, other in (pair, pair[::-1])
        if robot in scene.robots
    ]
    counts = Counter(role for role, _ in ties)
    for role, other in ties:
        if counts[role] == 1:
            roles[other].append(role)
    return roles


def _kinds(scene: Scene, names: Collection[str]) -> NDArray[np.int64]:
    """Objects are alike if they have the same types and the same fixed properties."""
    marks = defaultdict(set, {name: set(types) for name, types in scene.objects.items()})
    for predicate, *arguments in map(unspell, scene.facts):
        if len(arguments) == 1:
            marks[arguments[0]].add(predicate)
    numbers: dict[frozenset[str], int] = {}
    return np.array([numbers.setdefault(frozenset(marks[name]), len(numbers)) for name in names], np.int64)
