"""A dataset as batches of siblings, split into what is trained on and what is held out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import torch

from courteous.domains.pddl.atoms import unspell
from courteous.estimators.config import DESCENT
from courteous.estimators.datasets import Dataset, Record
from courteous.estimators.graphs import SceneGraph, Truth, find_features, marks
from courteous.estimators.tensors import Batch


class Siblings(NamedTuple):
    """The end states that were found for one task."""

    graph: SceneGraph
    truth: Truth
    records: Sequence[Record]
    scale: float  # how much dearer its layout is than the usual one, so that no layout outweighs the rest


class Examples(NamedTuple):
    batch: Batch
    values: torch.Tensor
    costs: torch.Tensor
    scales: torch.Tensor
    siblings: torch.Tensor  # the number of each state's set


class Partition:
    """Holds out whole layouts where there are enough, else whole sequences, else single tasks."""

    def __init__(self, dataset: Dataset, rng: Random) -> None:
        spelt = {atom for record in dataset.records for atom in record.state}
        self.features = find_features(dataset.scenes.values(), map(unspell, spelt))
        sets = list(self._siblings(dataset))
        for size in (1, 2, 3):
            keys = [(first.problem, first.sequence, first.step)[:size] for first in (each.records[0] for each in sets)]
            units = sorted(set(keys))
            if len(units) >= DESCENT.held_out:
                break
        held = set(rng.sample(units, len(units) // DESCENT.held_out))
        self.training = [each for key, each in zip(keys, sets, strict=True) if key not in held]
        # A world with a handful of states has nothing to generalise to.
        self.held_out = [each for key, each in zip(keys, sets, strict=True) if key in held] or self.training

    def _siblings(self, dataset: Dataset) -> Iterator[Siblings]:
        by_layout = defaultdict(list)
        for record in dataset.records:
            by_layout[record.problem].append(record)
        levels = {layout: fmean(record.value for record in records) for layout, records in by_layout.items()}
        usual = DESCENT.usual_cost * median(levels.values()) or 1.0
        for layout, records in by_layout.items():
            spelt = sorted({atom for record in records for atom in record.state})
            marked = {atom: marks(unspell(atom), self.features.levels) for atom in spelt}
            column = {mark: n for n, mark in enumerate(dict.fromkeys(chain.from_iterable(marked.values())))}
            graph = SceneGraph(dataset.scenes[layout], self.features, list(column))
            for _, run in groupby(records, key=lambda record: (record.sequence, record.step)):
                siblings = list(run)
                truth = np.zeros((len(siblings), len(column)), np.bool_)
                for row, record in zip(truth, siblings, strict=True):
                    row[[column[mark] for atom in record.state for mark in marked[atom]]] = True
                yield Siblings(graph, truth, siblings, max(1.0, levels[layout] / usual))


def batches(sets: Sequence[Siblings], device: torch.device, rng: Random | None = None) -> list[Examples]:
    """Shuffled if `rng` is given. A batch draws on few layouts, since each must be encoded for it."""
    pieces = []
    for _, run in groupby(sets, key=lambda each: each.graph):
        own = list(run)
        if rng:
            rng.shuffle(own)
        pieces += [own[start : start + DESCENT.sets_per_piece] for start in range(0, len(own), DESCENT.sets_per_piece)]
    if rng:
        rng.shuffle(pieces)
    starts = range(0, len(pieces), DESCENT.pieces_per_batch)
    return [_examples(pieces[start : start + DESCENT.pieces_per_batch], device) for start in starts]


def _examples(pieces: Sequence[Sequence[Siblings]], device: torch.device) -> Examples:
    batch = Batch.of([(piece[0].graph, np.concatenate([each.truth for each in piece])) for piece in pieces], device)
    sets = (each for piece in pieces for each in piece)
    rows = [
        (record.value, record.cost, each.scale, number) for number, each in enumerate(sets) for record in each.records
    ]
    values, costs, scales, numbers = zip(*rows, strict=True)
    exact = (torch.tensor(column, dtype=torch.float64) for column in (values, costs, scales))
    return Examples(batch, next(exact), next(exact), next(exact), torch.tensor(numbers))
