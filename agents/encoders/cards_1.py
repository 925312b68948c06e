"""The encoder `cards-1`: features that torch computes from plain cards, so that they export.

Training and the exported graph run this same code. Seats are counted from the own one.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.encoders import analysis_1
from agents.encoders.card_tensors import (
    FAMILIES,
    LARGEST_HAND,
    LEVELS,
    RISK_UNIT,
    CardTensors,
    Fields,
    Shape,
    chance,
    floats,
    highest,
    look_up,
    one_hot,
    rows_of,
    steps,
    summed,
)
from agents.encoders.history_tensors import history_of
from agents.encoders.plain_cards import Plain, plain_cards, version_read
from envs import Batch, Game
from envs.core.lazy import lazy
from envs.encoding.layout import Layout
from envs.native.arrays import Int8Array, Int64Array

# For singles, pairs and trios: the numbers of unseen higher ones by which plays are counted.
_EDGES = (0, 1, 2, 3, 5, 8, 12), (0, 1, 2, 3, 5), (0, 1, 2)
BEATEN_BY = np.array([(kind, edge) for kind, edges in enumerate(_EDGES) for edge in edges])
CHAIN_RISK = RISK_UNIT // 4  # of each higher chain among the unseen cards


class Others(NamedTuple):
    """What each decision's seat can tell about the other hands."""

    sizes: Tensor  # these five are by other seat
    rivals: Tensor  # whether it may be an opponent
    passed_on: Tensor
    holds: Tensor  # these two are `CardTensors.risks`
    beats: Tensor
    risk: Tensor  # these three are by copies and rank: that any opponent beats such a play,
    unseen: Tensor  # whether so many are unseen,
    above: Tensor  # and how many such plays are unseen and higher
    threats: Tensor  # the same by chain


class Features(CardTensors):
    def __call__(self, plain: Plain, step_rows: Tensor, move_rows: Tensor) -> tuple[Fields, Fields]:
        """Of each decision, and of each move. The rows are the decision of each step and move."""
        given = {name: value.float() for name, value in plain.items()}
        hand = given["hand"]
        order = (plain["seat"].long() + torch.arange(self.seats)) % self.seats
        left, on_top = given["cards_left"].gather(1, order), order == given["to_beat_seat"]
        own = self._doudizhu if self.game.name == "doudizhu" else self._sasaki
        side, is_known, shown, table = own(given, order)
        allies = (side[:, None] == side[..., None]) * is_known[:, None] * is_known[..., None]
        since, passed_on, history = history_of(self, given, step_rows, allies)

        at_start = order[..., None].expand(-1, -1, len(self.deck))
        played = given["start_played"].gather(1, at_start) + since
        played = played.maximum(on_top[..., None] * given["to_beat"][:, None])
        is_position = total(given["start_unseen"]).clamp(max=1)
        unplayed = self.deck - hand - played.sum(1)
        unseen = torch.where(is_position > 0, given["start_unseen"] - since[:, 1:].sum(1), unplayed)
        gone = (unplayed - unseen).relu()  # before the start, from nobody knows whom
        from_start = given["start_shown"].gather(1, at_start) - since
        shown = (shown - played - gone[:, None]).maximum(from_start).relu()
        if "open_hand" in given:
            shown = shown.maximum(side[..., None] * given["open_hand"][:, None])
        table |= history | {
            "rules": (steps(given["rules"], 2), 1),
            "position": (torch.cat([is_position, total(gone)], 1), 1),
            "phase": (one_hot(given["phase"], len(self.game.phases)), 1),
            "hand": (steps(hand, 4), 1),
            "unseen": (steps(unseen, 4), 1),
            "unseen_ranks": (steps(unseen @ self.by_rank, 4).sum(2), 8),
            "played": (played, 4),
            "shown": (shown, 4),
            "cards_left": (steps(left, LARGEST_HAND if self.trios_carry else 12), 1),
            "to_beat_seat": (on_top.float(), 1),
            "sides": (torch.cat([side, is_known, allies[:, 0]], 1), 1),
        }
        others = self._others(unseen, shown[:, 1:], left[:, 1:], 1 - allies[:, 0, 1:], passed_on)
        by_decision, by_move = self._moves(given, move_rows, others)
        return table | by_decision, by_move

    def _others(
        self, unseen: Tensor, shown: Tensor, sizes: Tensor, rivals: Tensor, passed_on: Tensor
    ) -> Others:
        unseen = unseen @ self.by_rank
        holds, beats = self.risks(unseen, shown @ self.by_rank, sizes)
        at_least, risk = steps(unseen, 4), (beats * rivals[..., None, None]).sum(1)
        above = torch.cat([unseen[:, None], at_least[:, 1:]], 1) @ self.higher
        threats = self.held_chains(at_least, torch.tensor([0])) @ self.beats
        return Others(sizes, rivals, passed_on, holds, beats, risk, at_least, above, threats)

    def _moves(self, given: Plain, move_rows: Tensor, others: Others) -> tuple[Fields, Fields]:
        """A decision is described as a move is: by the top play, and by the hand as it is."""
        count, hand, moves = given["hand"].shape[0], given["hand"], given["legal_moves"]
        rows = torch.cat([torch.arange(count), move_rows])
        both, shape, risk = self._play(torch.cat([given["to_beat"], moves[:, 1:]]), rows, others)
        hands = torch.cat([hand, rows_of(hand, move_rows) - moves[:, 1:]])
        both |= self._hand(hands, rows, others, shape, risk)
        now = {f"{name}_now": (value[:count], high) for name, (value, high) in both.items()}
        by_move = {name: (value[count:], high) for name, (value, high) in both.items()}
        counted = torch.cat([total(both["plays"][0]), total(both["weak"][0]), *shape], 1)
        change = counted[count:] - rows_of(counted, move_rows)
        is_play, in_kind = moves[:, :1] < 0, (change[:, 2:3] == 0) * (change[:, 3:4] == 0)
        by_move["change"] = steps((change[:, :2] + 1) * is_play, 3), 1
        by_move["gap"] = steps(change[:, 5:6] * in_kind, 3), 1
        by_move["word"] = one_hot(moves[:, :1], len(self.game.calls)), 1
        merits = torch.cat([2 - change[:, :2], LEVELS - by_move["fails"][0]], 1) * is_play
        places = (4 * move_rows[:, None] + torch.arange(4)).flatten()
        best = highest(merits.flatten(), places, 4 * count).view(-1, 4)
        now |= {"best_change": (steps(best[:, :2], 3), 1), "best_stands": (best[:, 2:], LEVELS)}
        return now, by_move

    def _doudizhu(self, given: Plain, order: Tensor) -> tuple[Tensor, Tensor, Tensor, Fields]:
        """Each seat's side, whether that is known, the cards that it was seen to get, and more."""
        landlord, first = ((order == given[key]).float() for key in ("landlord", "first_bidder"))
        kitty = given["kitty"] * given["rules"][:, 1:2]  # with `show_kitty`
        shown = landlord[..., None] * kitty[:, None] + first[..., None] * given["face_up"][:, None]
        factors = given["factors"].gather(1, order)[..., None]
        fields = {
            "first_bidder": (first, 1),
            "bid": (given["bid"] - floats([0, 1, 2, 3, 7]), 1),
            "bombs": (steps(given["bombs"], 3), 1),
            "factors": (factors - floats([1, 2, 4, 8]), 1),
            "open_hand": (total(given["open_hand"]), 1),
        }
        return landlord, total(landlord).expand_as(landlord), shown, fields

    def _sasaki(self, given: Plain, order: Tensor) -> tuple[Tensor, Tensor, Tensor, Fields]:
        red, places = (given[key].gather(1, order) for key in ("red_team", "places"))
        is_known = (red + places + given["teams_known"] + (order == given["seat"])).clamp(max=1)
        opener, red = (order == given["opener"]).float(), red.clamp(max=1)
        red_tens = red * given["teams_known"] * (3 - total(red))
        shown = torch.stack([opener, red_tens], 2) @ torch.eye(13)[[0, self.game.side_letter]]
        fields = {
            "seat": (one_hot(given["seat"], self.seats), 1),
            "opener": (opener, 1),
            "places": (steps(places, 3), 1),
            "multiplier": (given["multiplier"] - floats([1, 2]), 1),
            "barred_threes": (steps(given["barred_threes"], 2), 1),
        }
        return red, is_known, shown, fields

    def stakes(self, plain: Plain) -> Tensor:
        """As `Game.seat_stakes`, for the own seat."""
        given = {name: value.float() for name, value in plain.items()}
        if "multiplier" in given:
            return given["multiplier"]
        own = given["factors"].gather(1, plain["seat"].long())
        peasants = (total(given["factors"]) - own) / 2
        doublings = given["bombs"] + total(given["open_hand"]).clamp(max=1)
        factor = torch.where(given["seat"] == given["landlord"], peasants, own)
        return given["bid"].clamp(min=1) * 2**doublings * factor

    def _play(self, plays: Tensor, rows: Tensor, others: Others) -> tuple[Fields, Shape, Tensor]:
        """How each play stands against the unseen cards, and the risk that an opponent beats it."""
        size, copies, length, rank, family = shape = self.shape(plays)
        ranks, seats = self.ranks, self.seats - 1
        claims = others.holds[:, :, [1, 0, 3, 3]]  # a pair claims a single, and a single a pair
        table = torch.cat([others.beats, claims, others.risk[:, None], others.above[:, None]], 1)
        places = (rows[:, None] * (2 * seats + 2) + torch.arange(2 * seats + 2)) * 4 * ranks
        found = look_up(table, places + ((copies - 1).relu() * ranks + rank).long()) * (length == 1)
        by_seat, risk, above = found.split([2 * seats, 1, 1], 1)
        chain = look_up(self.chain_ids, (copies * (ranks + 1) + length) * ranks + rank).long()
        threats = look_up(others.threats, rows[:, None] * len(self.beats) + chain)
        spare = rows_of(others.sizes, rows) - size
        can_answer = (spare + 1).clamp(0, 1)
        answered = (can_answer * rows_of(others.rivals, rows)).amax(1, keepdim=True)
        places = (rows[:, None] * seats + torch.arange(seats)) * FAMILIES + family.long()
        fields = {
            "cards": (plays, 4),
            "rank": ((rank + 1 - torch.arange(ranks)) * copies, 1),
            "size": (steps(size, 7), 1),
            "family": (one_hot(family, FAMILIES) * copies, 1),
            "attached": (steps(size - copies * length, 2), 1),
            "four": (copies - 3, 1),
            "seats_beat": (chance(by_seat) * can_answer.repeat(1, 2), LEVELS),
            "above": (above, LEVELS),
            "threats": (steps(above + threats, 4), 1),
            "can_answer": (torch.cat([can_answer, 1 - spare.abs()], 1), 1),
            "passed": ((look_up(others.passed_on, places) + rank + 1 - ranks) * copies, 1),
        }
        return fields, shape, (risk + CHAIN_RISK * threats) * answered

    def _hand(
        self, hands: Tensor, rows: Tensor, others: Others, play: Shape, risk: Tensor
    ) -> Fields:
        """How each hand splits, how those plays stand, and how it suits the play beside it."""
        ranks, top_pair, held = self.ranks, self.has_top_pair(hands), hands @ self.by_rank
        taken, rest, fewest = self.split(held - top_pair * (self.top_pair @ self.by_rank))
        kept, owned = steps(rest, 4), steps(held, 3)
        exactly, loose = kept[:, :3] - kept[:, 1:], kept[:, 0] - kept[:, 2]
        _, _, trios, chains = summed(self.chain_tallies, taken).split(1, 1)
        carriers = (total(exactly[:, 2]) + trios) * self.trios_carry  # they take the lowest
        uncarried = (loose @ self.higher.T + 1 - carriers).clamp(0, 1)[:, None]
        alone = torch.cat([exactly[:, :2] * uncarried, exactly[:, 2:]], 1)
        threats = look_up(others.threats, rows[:, None] * len(self.beats) + taken)
        weak_chains, strong = total(threats.clamp(max=1)), total(kept[:, 3]) + top_pair

        beaten = rows_of(chance(others.risk[:, :3]), rows)
        risks, odds = alone * rows_of(others.risk[:, :3], rows), alone * beaten
        stuck = total(risks) - risks.flatten(1).amax(1, keepdim=True) + CHAIN_RISK * weak_chains
        fails = (risk + stuck) * total(held).clamp(max=1)
        best = (owned * (LEVELS + 1 - beaten)).amax(2)
        # The higher a rank, the fewer cards beat it, so each count is of the ranks below an edge.
        kind, least = BEATEN_BY.T
        edges = (others.above[:, kind] >= floats(least)[:, None]).sum(2)
        edges = rows_of(edges + torch.tensor(kind * (ranks + 1)), rows)
        below = floats(np.tri(ranks + 1, ranks, -1).T)
        controls = torch.cat([held[:, None], owned[:, 1:]], 1) @ (1 - below)
        of_kind, at_rank = one_hot(play.copies - 1, 3), one_hot(play.rank, ranks) * (play.size > 0)
        alike = (exactly * of_kind[..., None]).sum(1)
        beside = [at_rank @ self.higher * alike, at_rank @ self.higher.T * alike, at_rank * held]
        return {
            "hand_left": (hands, 4),
            "fails": (chance(torch.cat([risk, fails], 1)), LEVELS),
            "plays": (steps(fewest + top_pair, 9), 1),
            "weak": (steps(total(odds.clamp(max=1)) + weak_chains, 7), 1),
            "split": (exactly[:, :2], 1),
            "parts": (torch.cat([chains, weak_chains, strong, top_pair], 1), 2),
            "spare_carriers": (carriers - total(loose), 2),
            "beaten": ((alone @ below).flatten(1).gather(1, edges), 6),
            "controls": (controls.flatten(1).gather(1, edges), 6),
            "claims": ((exactly[:, [1, 0]] * rows_of(others.unseen[:, :2], rows)).sum(2), 4),
            "losses": ((total(odds) / 4).floor() + weak_chains, 24),
            "ends": (torch.cat([odds.amax(2), best, chance(stuck)], 1), LEVELS + 1),
            "regains": (total(best * of_kind), LEVELS + 1),
            "beside": (steps(torch.stack(beside, 1).sum(2), 3), 1),
        }


def total(values: Tensor) -> Tensor:
    return values.flatten(1).sum(1, keepdim=True)


def joined(fields: Fields) -> Tensor:
    """A row for each decision or move, with every value inside its range."""
    values = [value.flatten(1) for value, _ in fields.values()]
    highs = np.repeat([high for _, high in fields.values()], [int(v.shape[1]) for v in values])
    return torch.cat(values, 1).relu_().clamp_max_(floats(highs))


@cache
def features_of(game: Game) -> Features:
    return Features(version_read(game))


def _fields(game: Game, infos: Int64Array, moves: Int64Array, starts: Int64Array) -> Any:
    plain = {key: torch.from_numpy(value) for key, value in plain_cards(game, infos, moves).items()}
    sizes = game.state_class(infos).steps, np.diff(starts)
    rows = (torch.from_numpy(np.arange(len(infos)).repeat(size)) for size in sizes)
    with torch.autocast("cpu", enabled=False):
        return features_of(game)(plain, *rows)


@cache
def _layouts(game: Game) -> tuple[Layout, Layout]:
    decision, layouts = Batch(game, 1, 0).pending(), (Layout(), Layout())
    both = _fields(game, decision.information_states, *decision.legal_moves())
    for layout, fields in zip(layouts, both, strict=True):
        for name, (value, high) in fields.items():
            layout.add(name, value[0].numel(), name, high)
    return layouts


class Encoder(analysis_1.Encoder):
    """The critic is that of `analysis-1`, since it is not exported."""

    @staticmethod
    def decision_layout(game: Game) -> Layout:
        return _layouts(game)[0]

    @staticmethod
    def move_layout(game: Game) -> Layout:
        return _layouts(game)[1]

    @lazy
    def _both(self) -> tuple[Int8Array, Int8Array]:
        source = self.source
        both = _fields(source.game, source.information_states, source.moves, source.starts)
        by_decision, by_move = (joined(fields).to(torch.int8).numpy() for fields in both)
        return by_decision, by_move
