"""Concurrent Markov options over a factored MDP: their models, planning and learning."""

from courteous.planners.markov.augmented import AugmentedMDP, Situation, augment
from courteous.planners.markov.generative import Outcome, generate
from courteous.planners.markov.mdp import Action, FactoredMDP
from courteous.planners.markov.models import Model, discounted_model, k_step_models
from courteous.planners.markov.options import MultiOption, Option, multi_option
from courteous.planners.markov.policies import Policy, policy_values
from courteous.planners.markov.q_learning import Learning, q_learning
from courteous.planners.markov.smdp import SMDP, Scheme, decision_process
from courteous.planners.markov.value_iteration import value_iteration

__all__ = [
    "SMDP", "Action", "AugmentedMDP", "FactoredMDP", "Learning", "Model", "MultiOption", "Option", "Outcome",
    "Policy", "Scheme", "Situation", "augment", "decision_process", "discounted_model", "generate",
    "k_step_models", "multi_option", "policy_values", "q_learning", "value_iteration",
]  # fmt: skip
