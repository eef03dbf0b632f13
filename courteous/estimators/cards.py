"""The card that is stored with an estimator's weights: what it is for, and how to rebuild and feed its network."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from courteous.system.documents import digest


class Network(StrEnum):
    GINE = "gine"  # edge features, and pooling over like objects
    GIN = "gin"  # the paper's
    LINEAR = "linear"


class Features(NamedTuple):
    """The inputs by name, each number with the scale that it is divided by."""

    nodes: Mapping[str, float]
    edges: Mapping[str, float]
    relations: Sequence[str]
    pairs: Mapping[str, float] = {}  # of a state's edges; version 1 has none
    levels: Mapping[str, Sequence[float]] = {}  # by function, the values at which a changing number gains an edge


class Scores(NamedTuple):
    """On held-out states, in the user's units of cost. A layout with costs far above the usual is scaled down to it."""

    error: float  # mean absolute
    sibling_error: float  # the same, once each set of siblings has its mean error taken out
    regret: float  # true cost now + future cost of the sibling picked, less that of the best


class Training(BaseModel):
    model_config = ConfigDict(frozen=True)

    network: Network = Network.GINE
    epochs: int = 30  # at most
    seed: int = 0


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    fingerprint: dict[str, str]
    dataset: str
    training: Training
    features: Features
    mean: float  # the network's output is (future cost - mean) / spread
    spread: float
    best_epoch: int
    scores: Scores
    linear_scores: Scores
    failure_cost: float | None = None  # that of its labels; version 1 does not say

    @property
    def identity(self) -> str:
        """Stored runs name it, so what version 1 lacks plays no part where it is missing."""
        content = self.model_dump(mode="json", exclude_none=True)
        features = content["features"]
        if not self.features.levels:
            features = features[:4] if self.features.pairs else features[:3]
        return digest(content | {"features": features})
