"""An algorithm, ours or a user's, with its answers checked and its failures named."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import torch
from torch import Tensor

from agents.learning.algorithm import Algorithm, Minibatch, Targets
from agents.learning.kept import KEPT, Kept
from agents.learning.rollout import Rollout
from agents.learning.settings import Recipe
from agents.network.part import Part
from envs.checks.errors import brief
from envs.native.arrays import Float32Array, Int64Array


class CheckedAlgorithm:
    def __init__(self, part: Part, recipe: Recipe, explores: bool) -> None:
        self.part = part
        self._algorithm: Algorithm = part(recipe)
        part.require(self._algorithm, *["explore"] * explores, "targets", "loss")
        self.weights = self.kept().trained
        for name, value in self.weights.items():
            if isinstance(value, torch.nn.UninitializedParameter) or value.dtype != torch.float32:
                shown = name.removeprefix(f"{KEPT}:").replace(":", ".")
                raise part.failure(f"holds {shown}, which is no tensor of float32 of a set size")

    def kept(self) -> Kept:
        return Kept(self._algorithm)

    def share(self, weights: Mapping[str, Tensor], device: torch.device) -> None:
        """From now on, its own weights are these, which the optimiser steps."""
        for module in self.kept().modules:
            module.to(device)
        for name, value in self.weights.items():
            value.data = weights[name].data

    def explore(
        self, logits: Float32Array, starts: Int64Array, random: np.random.Generator
    ) -> Int64Array:
        with self.part.blamed():  # a copy, since the rollout keeps the network's own
            picked = np.asarray(self._algorithm.explore(logits.copy(), starts, random))
        fits = picked.shape == starts[1:].shape and picked.dtype.kind in "iu"
        if not (fits and ((starts[:-1] <= picked) & (picked < starts[1:])).all()):
            raise self.part.failure("must explore with the index of a legal move for each decision")
        return picked.astype(np.int64)

    def targets(self, rollout: Rollout, random: np.random.Generator) -> Targets:
        with self.part.blamed():
            targets = self._algorithm.targets(rollout, random)
        if not isinstance(targets, Targets):
            raise self.part.failure(f"gave {brief(type(targets))}, not an agents.Targets")
        for field in fields(targets):
            array = getattr(targets, field.name)
            fits = isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
            if not fits or array.shape[: 2 if field.name == "weights" else 1] != (len(rollout),):
                cause = f"gave targets whose {field.name} is no array of numbers by decision"
                raise self.part.failure(cause)
        return targets

    def loss(self, batch: Minibatch) -> tuple[Tensor, dict[str, float]]:
        with self.part.blamed():
            answer: Any = self._algorithm.loss(batch)
        if not (isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], Mapping)):
            raise self.part.failure("must return its loss and a dict of numbers for the curves")
        loss = self.part.checked("a loss", answer[0], (), "one number")
        if not loss.requires_grad:
            raise self.part.failure("gave a loss that has no gradient")
        with self.part.blamed():
            return loss, {str(k): float(torch.as_tensor(v).detach()) for k, v in answer[1].items()}

    def state(self) -> dict[str, Tensor]:
        """What it keeps between updates: its modules' state, and its `state_dict` if it has one."""
        with self.part.blamed():
            state: Mapping[Any, Any] = getattr(self._algorithm, "state_dict", dict)()
            return self.kept().state() | {
                str(key): (value if isinstance(value, Tensor) else torch.as_tensor(np.array(value)))
                for key, value in state.items()
            }

    def take_up(self, state: Mapping[str, Tensor]) -> None:
        with self.part.blamed():
            self.kept().take_up(state)
        if state := {key: value for key, value in state.items() if not key.startswith(KEPT)}:
            self.part.require(self._algorithm, "load_state_dict")
            with self.part.blamed():
                self._algorithm.load_state_dict(dict(state))  # type: ignore[attr-defined]
