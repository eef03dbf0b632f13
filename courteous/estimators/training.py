"""Fits one robot's network to its dataset. The loss is mostly on differences between siblings, which decide plans."""

import copy
import math
import statistics
from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from courteous.estimators.cards import Card, Network, Scores, Training
from courteous.estimators.config import DESCENT
from courteous.estimators.datasets import Dataset
from courteous.estimators.examples import Examples, Partition, batches
from courteous.estimators.gnn import Linear, build
from courteous.estimators.store import Trained
from courteous.estimators.tensors import one_thread
from courteous.system.errors import InputError


def train(dataset: Dataset, training: Training, device: str = "cpu") -> Trained:
    """On the CPU, the same dataset and seed give the same weights."""
    with one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(training.seed)
        fitter = _Fitter(dataset, training, _device(device))
        linear = fitter.least_squares()
        network, best_epoch = (linear, 0) if training.network is Network.LINEAR else fitter.descend()
        card = Card(
            fingerprint=dict(dataset.fingerprint),
            dataset=dataset.identity,
            training=training,
            failure_cost=dataset.failure_cost,
            features=fitter.partition.features,
            mean=fitter.mean,
            spread=fitter.spread,
            best_epoch=best_epoch,
            scores=fitter.score(network),
            linear_scores=fitter.score(linear),
        )
    return Trained(card, {name: weights.cpu().numpy() for name, weights in network.state_dict().items()})


def _device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device '{name}' cannot be used: {str(error).splitlines()[0][:200]}") from None


def _centred(values: Tensor, siblings: Tensor) -> Tensor:
    means: Tensor = scatter(values, siblings, reduce="mean")
    return values - means[siblings]


class _Fitter:
    def __init__(self, dataset: Dataset, training: Training, device: torch.device) -> None:
        self._training = training
        self._device = device
        self._rng = Random(training.seed)
        self.partition = Partition(dataset, self._rng)
        values = [record.value / each.scale for each in self.partition.training for record in each.records]
        self.mean = statistics.fmean(values)
        self.spread = statistics.pstdev(values) or 1.0
        self._held_out = batches(self.partition.held_out, device)

    def least_squares(self) -> nn.Module:
        network = Linear(self.partition.features)
        size = len(network.weights)
        gram = torch.zeros(size, size).double()
        moments = torch.zeros(size).double()
        for batch, values, _, scales, siblings in batches(self.partition.training, torch.device("cpu")):
            terms = network.terms(batch).double() / scales[:, None]
            targets = (values - self.mean) / self.spread / scales
            differences = _centred(terms, siblings)
            gram += differences.T @ differences + DESCENT.level_weight**2 * terms.T @ terms
            moments += differences.T @ _centred(targets, siblings) + DESCENT.level_weight**2 * terms.T @ targets
        gram += DESCENT.ridge * gram.diagonal().mean() * torch.eye(size)
        network.weights.data = torch.linalg.solve(gram, moments).float()
        return network.to(self._device)

    def descend(self) -> tuple[nn.Module, int]:
        """The network at the epoch with the least held-out loss. It stops once half the epochs bring no gain."""
        network = build(self._training.network, self.partition.features).to(self._device)
        epochs = self._training.epochs
        optimiser = torch.optim.AdamW(network.parameters(), DESCENT.learning_rate, weight_decay=0.05, fused=True)
        steps = epochs * len(self._epoch())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, DESCENT.learning_rate, steps, pct_start=0.1)
        best = network
        least = math.inf
        best_epoch = 0
        for epoch in range(1, epochs + 1):
            network.train()
            for examples in self._epoch():
                optimiser.zero_grad()
                self._loss(network(examples.batch), examples).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                schedule.step()
            scores = self.score(network)
            loss = scores.sibling_error + DESCENT.level_weight * scores.error
            if loss < least:
                best = copy.deepcopy(network)
                least = loss
                best_epoch = epoch
            elif epoch - best_epoch > epochs / 2:
                break
        return best, best_epoch

    def score(self, network: nn.Module) -> Scores:
        errors = []
        sibling_errors = []
        regrets = []
        network.eval()
        with torch.no_grad():
            for batch, values, costs, scales, siblings in self._held_out:
                estimates = network(batch).cpu().double() * self.spread + self.mean
                errors.append((estimates - values).abs() / scales)
                sibling_errors.append(_centred(estimates - values, siblings).abs() / scales)
                sizes = siblings.bincount().tolist()
                for true, guessed in zip((costs + values).split(sizes), (costs + estimates).split(sizes), strict=True):
                    regrets.append((true[guessed.argmin()] - true.min())[None])
        return Scores(*(torch.cat(each).mean().item() for each in (errors, sibling_errors, regrets)))

    def _epoch(self) -> Sequence[Examples]:
        epoch: list[Examples] = []
        while len(epoch) < DESCENT.least_steps:
            epoch += batches(self.partition.training, self._device, self._rng)
        return epoch

    def _loss(self, outputs: Tensor, examples: Examples) -> Tensor:
        errors = outputs - ((examples.values - self.mean) / self.spread).float().to(self._device)
        errors = errors / examples.scales.float().to(self._device)
        differences = _centred(errors, examples.siblings.to(self._device))
        return differences.abs().mean() + DESCENT.level_weight * errors.abs().mean()
