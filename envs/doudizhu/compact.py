"""Dou Dizhu in a few hundred actions: choose a play's main part, then each attachment's rank.

Every play can still be made. docs/doudizhu.md has the ids.
"""

import numpy as np

from envs.cards import GUARD, count_of, one
from envs.doudizhu.moves import LETTERS, RANKS, SHAPES, TABLES, WORDS
from envs.errors import BadInput, IllegalMove, whole_number
from envs.game import Game
from envs.jit import Bytes, Ints
from envs.layout import Layout

FIRST_GROUP = len(WORDS)
FIRST_ATTACHMENT = FIRST_GROUP + len(TABLES.groups)
ATTACHED_COPIES = {shape.kind: shape.attached_copies for shape in SHAPES}


class CompactActions:
    """Holds the play that is being put together."""

    size = FIRST_ATTACHMENT + RANKS

    def __init__(self, game: Game) -> None:
        self.game = game
        self.layout = Layout()
        self.layout.add("chosen", RANKS, "the cards of the play chosen so far, as counts", 4)
        self.layout.add("to_attach", 2, "how many singles, and pairs, are still to be attached", 5)
        self.clear()

    def clear(self) -> None:
        self._group: int | None = None
        self._cards = 0

    def name(self, action: int) -> str:
        action = whole_number("an action id", action, 0, self.size - 1)
        if action < FIRST_GROUP:
            return WORDS[action]
        if action >= FIRST_ATTACHMENT:
            return f"attach {LETTERS[action - FIRST_ATTACHMENT]}"
        group = TABLES.groups[action - FIRST_GROUP]
        return f"{self.game.kind_name(group['first'])} {self.game.spell(group['main'])}"

    def features(self, on_turn: bool) -> Bytes:
        features = np.zeros(self.layout.size, np.int8)
        if on_turn and self._group is not None:
            features[:RANKS] = [count_of(self._cards, rank) for rank in range(RANKS)]
            count, copies = self._shape()
            features[RANKS + copies - 1] = (count - features.sum()) // copies
        return features

    def mask(self, full_mask: Bytes) -> Bytes:
        mask, legal = np.zeros(self.size, np.int8), np.flatnonzero(full_mask.view(bool))
        if self._group is None:
            groups = FIRST_GROUP + TABLES.moves["group"][legal]
            mask[np.where(legal < FIRST_GROUP, legal, groups)] = 1
        else:
            missing = self.game.move_cards[self._completions(legal)] - self._cards
            mask[FIRST_ATTACHMENT:] = [(missing >> 4 * rank & 15).any() for rank in range(RANKS)]
        return mask

    def choose(self, action: object, full_mask: Bytes) -> int | None:
        """The full action id once the play is whole, and `None` until then."""
        try:
            choice = whole_number("an action id", np.asarray(action).tolist(), 0, self.size - 1)
        except BadInput as error:
            raise IllegalMove(str(error)) from None
        if not self.mask(full_mask)[choice]:
            raise IllegalMove(f"{self.name(choice)} is not part of any legal move now")
        if choice < FIRST_GROUP:
            return choice
        if self._group is None:
            self._group = choice - FIRST_GROUP
            self._cards = int(TABLES.groups["main"][self._group])
        else:
            self._cards += self._shape()[1] * one(choice - FIRST_ATTACHMENT)
        move = int(self._completions(np.flatnonzero(full_mask.view(bool)))[0])
        if self.game.move_cards[move] != self._cards:
            return None
        self.clear()
        return move

    def _shape(self) -> tuple[int, int]:
        """The cards in the whole play, and in each attachment."""
        play = TABLES.moves[TABLES.groups["first"][self._group]]
        return int(play["count"]), ATTACHED_COPIES[play["kind"]]

    def _completions(self, legal: Ints) -> Ints:
        plays = legal[(legal >= FIRST_GROUP) & (TABLES.moves["group"][legal] == self._group)]
        hold_chosen = ((self.game.move_cards[plays] | GUARD) - self._cards) & GUARD == GUARD
        return np.asarray(plays[hold_chosen])
