"""Dou Dizhu in a few hundred actions: choose a play's main part, then each attachment's rank.

Every play can still be made. docs/doudizhu.md has the ids.
"""

import numpy as np

from envs.checks.errors import BadInput, IllegalMove, as_scalar, whole_number
from envs.core.game import Game
from envs.encoding.layout import Layout
from envs.engine.cards import GUARD, one
from envs.games.doudizhu.moves import APP_CALLS, CALL, CALLS, LETTERS, RANKS, SHAPES, TABLES
from envs.native.arrays import Int8Array, Int64Array

FIRST_GROUP = len(CALLS)
FIRST_ATTACHMENT = FIRST_GROUP + len(TABLES.groups)
FIRST_APP_CALL = FIRST_ATTACHMENT + RANKS
ATTACHMENTS = range(FIRST_ATTACHMENT, FIRST_APP_CALL)
FIRST_CHOICE = np.r_[  # by full id
    :FIRST_GROUP,
    FIRST_GROUP + TABLES.moves["group"][FIRST_GROUP:],
    FIRST_APP_CALL : FIRST_APP_CALL + len(APP_CALLS),
]
MAIN_PARTS = dict(enumerate(TABLES.groups["main"].tolist(), FIRST_GROUP))  # by compact id
SHIFTS = 4 * np.arange(RANKS)
ATTACHED_COPIES = {shape.kind: shape.attached_copies for shape in SHAPES}


class CompactActions:
    """Holds the play that is being put together."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.layout = Layout()
        self.layout.add("chosen", RANKS, "the cards of the play chosen so far, as counts", 4)
        self.layout.add("to_attach", 2, "how many singles, and pairs, are still to be attached", 5)
        self.clear()

    @property
    def size(self) -> int:
        return FIRST_APP_CALL + self.game.num_actions - CALL

    def clear(self) -> None:
        self._group: int | None = None  # the compact id of the main part
        self._cards = 0

    def name(self, action: int) -> str:
        action = whole_number("an action id", action, 0, self.size - 1)
        if action < FIRST_GROUP:
            return CALLS[action]
        if action >= FIRST_APP_CALL:
            return APP_CALLS[action - FIRST_APP_CALL]
        if action in ATTACHMENTS:
            return f"attach {LETTERS[action - FIRST_ATTACHMENT]}"
        group = TABLES.groups[action - FIRST_GROUP]
        return f"{self.game.kind_name(group['first'])} {self.game.spell(group['main'])}"

    def features(self, on_turn: bool) -> Int8Array:
        features = np.zeros(RANKS + 2, np.int8)
        if on_turn and self._group is not None:
            features[:RANKS] = self._cards >> SHIFTS & 15
            count, copies = self._shape()
            features[RANKS + copies - 1] = (count - features.sum()) // copies
        return features

    def mask(self, full_mask: Int8Array) -> Int8Array:
        mask, legal = np.zeros(self.size, np.int8), full_mask.view(bool).nonzero()[0]
        if self._group is None:
            mask[FIRST_CHOICE[legal]] = 1
        else:
            whole = self._completions(legal, self._group, self._cards)
            missing = np.bitwise_or.reduce(self.game.move_cards[whole] - self._cards)
            mask[FIRST_ATTACHMENT:FIRST_APP_CALL] = missing >> SHIFTS & 15 > 0
        return mask

    def choose(self, action: object, full_mask: Int8Array) -> int | None:
        """The full action id once the play is whole, and `None` until then."""
        try:
            choice = whole_number("an action id", as_scalar(action), 0, self.size - 1)
        except BadInput as error:
            raise IllegalMove(str(error)) from None
        legal, group, cards = full_mask.view(bool).nonzero()[0], self._group, self._cards
        if group is None and choice not in ATTACHMENTS:
            whole = legal[FIRST_CHOICE[legal] == choice]
            group, cards = choice, MAIN_PARTS.get(choice, 0)
        elif group is not None and choice in ATTACHMENTS:
            cards += self._shape()[1] * one(choice - FIRST_ATTACHMENT)
            whole = self._completions(legal, group, cards)
        else:
            whole = legal[:0]
        if not len(whole):
            raise IllegalMove(f"{self.name(choice)} is not part of any legal move now")
        if self.game.move_cards[whole[0]] != cards:
            self._group, self._cards = group, cards
            return None
        self.clear()
        return int(whole[0])

    def _shape(self) -> tuple[int, int]:
        """The cards in the whole play, and in each attachment."""
        assert self._group is not None
        play = TABLES.moves[TABLES.groups["first"][self._group - FIRST_GROUP]]
        return int(play["count"]), ATTACHED_COPIES[play["kind"]]

    def _completions(self, legal: Int64Array, group: int, cards: int) -> Int64Array:
        plays = legal[FIRST_CHOICE[legal] == group]
        return np.asarray(plays[((self.game.move_cards[plays] | GUARD) - cards) & GUARD == GUARD])
