"""A proof weighed against a network's own play. It is a floor under a move, and bars no better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from agents.solver.proofs import Proof, proofs_of
from envs import Batch, Decisions, States
from envs.native.arrays import BoolArray, Float32Array, Int64Array

BARRED = -1e9  # the logit of a move that gives up what is proved
SAMPLES = 32
RIVALS = 4  # a move that ensures less is played out if it is among so many of the likeliest


class Policy(Protocol):
    def logits(self, decisions: Decisions) -> Float32Array: ...
    def belief_logits(self, decisions: Decisions) -> Float32Array: ...
    def choose(self, decisions: Decisions) -> Int64Array: ...


@dataclass(frozen=True)
class Verdict:
    proof: Proof
    kept: BoolArray  # by legal move
    points: float

    @property
    def value(self) -> tuple[float, bool]:
        """The points, and whether they are a win."""
        points = self.points if self.proof.exact is None else self.proof.exact.max()
        return points, points > 0


def played_out(
    deals: States, moves: Int64Array, choose: Callable[[Decisions], Int64Array]
) -> Int64Array:
    """By deal and seat: the score after each deal's move, if it has one, and play to the end."""
    batch = Batch.from_states(deals)
    batch.step_unchecked(moves, np.arange(len(batch)))
    batch.play_out(choose)
    return batch.scores


def verdicts_of(policy: Policy, decisions: Decisions, rivals: int = RIVALS) -> dict[int, Verdict]:
    """By decision, where there is a proof."""
    proofs = proofs_of(decisions).items()
    return {row: _verdict(policy, decisions[row], proof, rivals) for row, proof in proofs}


def _verdict(policy: Policy, decision: Decisions, proof: Proof, rivals: int) -> Verdict:
    """The moves that ensure the most are kept, unless others score more when played out."""
    sure, moves = proof.floors == proof.best, np.array(proof.moves)
    if proof.exact is not None and proof.best == proof.exact.max():
        return Verdict(proof, sure, proof.best)
    order = np.argsort(-policy.logits(decision) if len(moves) > 1 else moves, kind="stable")
    likeliest = order[: min(1, rivals) if proof.is_highest else rivals]
    tried = np.r_[order[sure[order]][0], likeliest[~sure[likeliest]]]
    if proof.is_highest and len(tried) == 1:
        return Verdict(proof, sure, proof.best)
    deals = decision.determinize(SAMPLES, logits=policy.belief_logits(decision))
    scores = played_out(deals.repeat(len(tried)), np.tile(moves[tried], SAMPLES), policy.choose)
    scores = scores[:, decision.seats[0]].reshape(SAMPLES, -1)
    points = np.maximum(scores, proof.floors[tried]).mean(0)
    # A rival must gain more than it would lose by one deal that turns, and that was not drawn.
    if (better := points > points[0] * (1 + 2 / SAMPLES)).any():
        return Verdict(proof, np.isin(np.arange(len(sure)), tried[better]), points.max())
    return Verdict(proof, sure, proof.best if proof.is_highest else points[0])


def bar_worse_moves(
    policy: Policy, decisions: Decisions, logits: Float32Array, objective: str
) -> None:
    """An agent that plays for wins has nothing to gain by giving up a proof."""
    for row, verdict in verdicts_of(policy, decisions, RIVALS * (objective == "points")).items():
        if len(verdict.kept) > 1:
            logits[decisions.starts[row] : decisions.starts[row + 1]][~verdict.kept] = BARRED
