"""The encoder `analysis-1`: the public arrays, then hand features and beat probabilities.

Both are given for the hand as it is, and for what each move leaves of it.
"""

from functools import cache

import numpy as np

from agents.encoders import observation_1
from agents.encoders.beat_probabilities import (
    LEVELS,
    ODDS_SIZE,
    best_stands,
    cannot_beat,
    holds_chance,
    level_of,
    write_odds,
)
from agents.encoders.critic_features import SEAT_SIZE, TABLE_SIZE, critic_layout, describe_deals
from agents.encoders.game_hooks import lowest_passed_on
from agents.encoders.hand_features import (
    MASKS,
    OWN_HAND_FEATURES,
    write_masks,
    write_own_hand_features,
)
from envs import Decisions, Game, States
from envs.core.lazy import lazy
from envs.encoding.decomposition import MANY, SPLITS_ROOM, decompose_part, splits_of
from envs.encoding.hooks import by_rank
from envs.encoding.layout import Layout
from envs.encoding.v0 import CHANGE_LEVELS, OTHER_SEATS, PLAY_LEVELS, WEAK_LEVELS, describe_move
from envs.engine.cards import at_least, count_of, exactly, higher_runs, one, total, write_level
from envs.engine.hooks import Tables, is_known_partner
from envs.engine.state import NONE, State, unseen_by
from envs.native.arrays import Float32Array, Int8Array, Int64Array, Record
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import count_bits, float_scratch, scratch
from envs.native.records import named

RANK_SCALES = (2, 4, 8, 32)  # so that a seat's expected singles, pairs... each fill the levels

MOVE = OWN_HAND_FEATURES + Layout()
_add = MOVE.add
AT_BEATS = _add("beats", OTHER_SEATS, "by other seat: its chance to beat the move", LEVELS)
AT_PASSED = _add("passed", OTHER_SEATS, "by other seat: whether it passed on one as low")
AT_MATCHES = _add("matches", OTHER_SEATS, "by other seat: its chance to hold the rank", LEVELS)
AT_WINS = _add("wins", 1, "the chance that the move stands, and the rest runs out", LEVELS)
AT_BESIDE = _add("beside", 2, "the split's plays of its kind that are lower, and higher", 3)
AT_REGAINS = _add("regains", 1, "the chance to stand of the best higher one held", LEVELS)
AT_BROKEN = _add("broken", 3, "the cards of its rank that stay in the hand")
AT_ABOVE = _add("above", 1, "the unseen singles, pairs or trios that beat it", LEVELS)

DECISION = OWN_HAND_FEATURES + Layout()
_add = DECISION.add
AT_PLAYS = _add("plays_now", PLAY_LEVELS, "`plays_left`, before the move")
AT_WEAK = _add("weak_now", WEAK_LEVELS, "`weak_left`, before the move")
AT_LEAST_PLAYS = _add("least_plays_change", CHANGE_LEVELS, "the least of any legal play")
AT_LEAST_WEAK = _add("least_weak_change", CHANGE_LEVELS, "the least of any legal play")
AT_BEST_STANDS = _add("best_stands", 1, "the best chance of any legal play to stand", LEVELS)
AT_BEST_WINS = _add("best_wins", 1, "the highest `wins`", LEVELS)
AT_TOP_BEATEN = _add("top_beaten", OTHER_SEATS, "by other seat: its chance to beat the top", LEVELS)
AT_HOLDS = _add("holds", 4 * OTHER_SEATS, "by other seat: its ranks of 1 to 4 cards", LEVELS)
AT_UNSEEN_RANKS = _add("unseen_ranks", 4, "the ranks with 1 to 4 cards unseen", 4)

MOVE_SIZE, DECISION_SIZE = MOVE.size, DECISION.size


@inner
def write_beat_probabilities(
    tables: Tables, info: State, play: Record, odds: Float32Array, unseen: int, out: Int8Array
) -> float:
    """Write each other seat's chance to beat `play`. Return the chance that no opponent can."""
    stands = 1.0
    for place in range(1, tables.seats):
        seat = (info.viewer + place) % tables.seats
        if info.cards_left[seat] >= play.count:
            none = cannot_beat(odds, place, play, unseen)
            out[place - 1] = level_of(1 - none)
            stands *= 1.0 if is_known_partner(tables, info, seat) else none
    return stands


@inner
def write_rank(
    tables: Tables,
    play: Record,
    rest: int,
    left: int,
    unseen: int,
    odds: Float32Array,
    out: Int8Array,
) -> None:
    """How a play of one rank stands among the cards that are `left`, and among the unseen."""
    alike, lower, above = exactly(rest, play.copies), one(play.rank) - 1, 4 * (play.rank + 1)
    out[AT_BESIDE], out[AT_BESIDE + 1] = count_bits(alike & lower), count_bits(alike >> above)
    out[AT_REGAINS] = level_of(best_stands(odds, play.copies, left >> above << above))
    write_level(out, AT_BROKEN, count_of(left, play.rank), 3)
    rivals = unseen if play.copies == 1 else at_least(unseen, play.copies)
    out[AT_ABOVE] = min(LEVELS, total(rivals >> above))
    for place in range(1, tables.seats if play.copies < 3 else 0):
        out[AT_MATCHES + place - 1] = level_of(
            holds_chance(odds, place, 3 - play.copies, play.rank)
        )


@inner
def write_others(tables: Tables, unseen: int, odds: Float32Array, out: Int8Array) -> None:
    for copies in range(1, 5):
        out[AT_UNSEEN_RANKS + copies - 1] = count_bits(exactly(unseen, copies))
    for place in range(1, tables.seats):
        more = 0.0
        for copies in range(4, 0, -1):
            ranks = 0.0
            for rank in range(tables.letters):
                ranks += holds_chance(odds, place, copies, rank)
            level = int((ranks - more) * RANK_SCALES[copies - 1] + 0.99)
            out[AT_HOLDS + 4 * (place - 1) + copies - 1], more = min(LEVELS, level), ranks


@kernel
def analyse_decisions(
    tables: Tables,
    infos: Int64Array,
    moves: Int64Array,
    starts: Int64Array,
    by_decision: Int8Array,
    by_move: Int8Array,
) -> None:
    """Each of `by_decision` is an observation and zeros for `DECISION`.

    Each of `by_move` is zeros, for the move's features and then `MOVE`.
    """
    room, odds, masks = scratch(SPLITS_ROOM), float_scratch(ODDS_SIZE), scratch(MASKS)
    for row in range(len(infos)):
        info = named(tables, infos[row])
        hand, cards = info.hand[info.viewer], unseen_by(info, info.viewer, tables.deck)
        splits, unseen = splits_of(tables, hand, cards, room), by_rank(tables, cards)
        now = decompose_part(tables, splits, hand)
        write_odds(tables, info, odds)
        write_masks(unseen, masks)
        least_plays = least_weak = MANY
        most_stands = most_wins = 0.0
        for index in range(starts[row], starts[row + 1]):
            play, out = tables.moves[moves[index]], by_move[index, -MOVE_SIZE:]
            after = decompose_part(tables, splits, hand - play.cards)
            describe_move(tables, info, moves[index], cards, now, after, by_move[index])
            left = by_rank(tables, hand - play.cards)
            runs_out = write_own_hand_features(after, left, masks, odds, out)
            if not play.cards:
                continue
            if play.copies and play.length == 1:
                write_rank(tables, play, after.rest, left, unseen, odds, out)
            elif play.copies:
                out[AT_BESIDE + 1] = higher_runs(left, play.copies, play.length, play.rank) > 0
            for place in range(1, tables.seats):
                lowest = lowest_passed_on(tables, by_decision[row], place, play.kind)
                out[AT_PASSED + place - 1] = lowest <= play.rank
            stands = write_beat_probabilities(tables, info, play, odds, unseen, out[AT_BEATS:])
            wins = stands * runs_out if after.plays else 1.0
            out[AT_WINS] = level_of(wins)
            most_stands, most_wins = max(most_stands, stands), max(most_wins, wins)
            least_plays, least_weak = min(least_plays, after.plays), min(least_weak, after.weak)
        out = by_decision[row, -DECISION_SIZE:]
        write_own_hand_features(now, splits.ranks, masks, odds, out)
        write_others(tables, unseen, odds, out)
        if info.top != NONE:
            write_beat_probabilities(
                tables, info, tables.moves[info.top], odds, unseen, out[AT_TOP_BEATEN:]
            )
        write_level(out, AT_PLAYS, now.plays, PLAY_LEVELS)
        write_level(out, AT_WEAK, now.weak, WEAK_LEVELS)
        write_level(out, AT_LEAST_PLAYS, 1 + least_plays - now.plays, CHANGE_LEVELS)
        write_level(out, AT_LEAST_WEAK, 1 + least_weak - now.weak, CHANGE_LEVELS)
        out[AT_BEST_STANDS], out[AT_BEST_WINS] = level_of(most_stands), level_of(most_wins)


@cache
def _added(game: Game) -> Layout:
    """What the observation has gained since version 0. The critic reads that too."""
    fields, first = game.observation_layout.fields, game.versions()[0].observation_layout
    return Layout() + Layout(tuple(field for name, field in fields.items() if name not in first))


class Encoder(observation_1.Encoder):
    critic_reads_trunk = False

    @staticmethod
    def decision_layout(game: Game) -> Layout:
        return game.observation_layout + DECISION

    @staticmethod
    def move_layout(game: Game) -> Layout:
        return game.move_layout + MOVE

    @staticmethod
    def critic_layout(game: Game) -> Layout:
        return critic_layout(game.seats) + _added(game)

    def decision_features(self) -> Int8Array:
        return self._both[0]

    def move_features(self) -> Int8Array:
        return self._both[1]

    @lazy
    def _both(self) -> tuple[Int8Array, Int8Array]:
        source, (count, size) = self.source, self.source.observations.shape
        by_decision = np.zeros((count, size + DECISION_SIZE), np.int8)
        by_decision[:, :size] = source.observations
        by_move = np.zeros((len(source.moves), source.game.move_layout.size + MOVE_SIZE), np.int8)
        given = source.information_states, source.moves, source.starts
        analyse_decisions(source.game.tables, *given, by_decision, by_move)
        return by_decision, by_move

    @staticmethod
    def critic_features(states: States) -> tuple[Int8Array, Int64Array]:
        out = np.zeros((len(states), TABLE_SIZE + states.game.seats * SEAT_SIZE), np.int8)
        firsts = np.zeros(len(states), np.int64)
        describe_deals(states.game.tables, states.rows, out, firsts)
        if added := _added(states.game).size:
            seen = Decisions.of_states(states, seats=firsts).observations
            out = np.concatenate([out, seen[:, -added:]], 1)
        return out, firsts
