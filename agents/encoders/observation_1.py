"""The encoder `observation-1`: the public arrays of version 0, and nothing else."""

from dataclasses import dataclass

import numpy as np

from envs import Game, States
from envs.encoding import v0
from envs.encoding.layout import Layout
from envs.native.arrays import Int8Array, Int64Array


@dataclass(frozen=True)
class Source:
    """What some seats know. Decision i has the moves `moves[starts[i]:starts[i + 1]]`."""

    game: Game
    information_states: Int64Array
    observations: Int8Array
    moves: Int64Array
    starts: Int64Array


class Encoder:
    """Each instance encodes one `Source`. All features are int8, from 0 to their layout's high."""

    critic_reads_trunk = True  # or else it is a network apart, and the trunk gets a value head

    def __init__(self, source: Source) -> None:
        self.source = source

    @staticmethod
    def decision_layout(game: Game) -> Layout:
        return game.observation_layout

    @staticmethod
    def move_layout(game: Game) -> Layout:
        return game.move_layout

    @staticmethod
    def critic_layout(game: Game) -> Layout:
        return game.hidden_layout

    def decision_features(self) -> Int8Array:
        return self.source.observations

    def move_features(self) -> Int8Array:
        source = self.source
        out = np.zeros((len(source.moves), source.game.move_layout.size), np.int8)
        given = source.information_states, source.moves, source.starts
        v0.describe_moves(source.game.tables, *given, out)
        return out

    @staticmethod
    def critic_features(states: States) -> tuple[Int8Array, Int64Array]:
        """With the seat from which they go round the table, as the critic's values then do."""
        return states.hidden(), np.maximum(states.turns, 0)
