"""The kernels against a slow, obvious referee, at every step."""

from collections import Counter

import pytest
from rlcard.games.doudizhu.utils import CARD_TYPE

import envs
from tests.helpers import env_after, steered_deals
from tests.referees import doudizhu, sasaki

RARE = {
    "sasaki": [
        *("run", "stop", "jata", "kkota", "seon", "lone", "sasaki", "quad", "double", "pig"),
        *("black pig", "last red tens", "out by a claim"),
    ],
    "doudizhu": [
        *("no bid", "bomb", "rocket", "spring", "chain of 2s", "chain of 3s"),
        *("3s with singles", "3s with pairs", "4s with singles", "4s with pairs"),
    ],
}
RARE_CALLS = ("call", "rob", "show", "superdouble", "the caller robs", "the landlord doubles too")


def assert_agree(env, referee, views=None):
    for view in views or map(env.view, env.possible_agents):
        seat = view.seat
        expected = {
            "phase": referee.phase,
            "turn": referee.turn,
            "hand": referee.hands[seat],
            "cards_left": tuple(map(len, referee.hands)),
            "to_beat": referee.top,
            "to_beat_seat": referee.owner,
            "scores": referee.scores,
            **referee.known_to(seat),
        }
        assert {name: getattr(view, name) for name in expected} == expected
        assert set(view.legal_moves) == (referee.legal() if seat == referee.turn else set())


def events_in_agreed_deals(game, deals, seed, version=0):
    events = Counter()
    for record in steered_deals(game, deals, seed, version):
        setup = {key: record[key] for key in ("hands", "first_bidder") if key in record}
        referee = {"sasaki": sasaki, "doudizhu": doudizhu}[game].Referee(record["rules"], **setup)
        env = env_after(record, [])
        for move in record["moves"]:
            assert_agree(env, referee)
            env.step(move)
            referee.step(move)
        assert_agree(env, referee)
        events += referee.events
    return events


def test_every_step_agrees(game):
    assert events_in_agreed_deals(game, 60, seed=1)


def test_every_step_agrees_under_the_rules_of_apps_and_contests():
    events = events_in_agreed_deals("doudizhu", 80, seed=2, version=1)
    assert [call for call in RARE_CALLS if not events[call]] == []


@pytest.mark.slow
def test_every_step_agrees_until_each_rare_rule_has_come_up(game):
    events = events_in_agreed_deals(game, 400 if game == "sasaki" else 300, seed=0)
    assert [rule for rule in RARE[game] if not events[rule]] == []


def plays_of(name):
    game = envs.get_game(name)
    return [game.action_name(move) for move in range(len(game.calls), game.num_actions)]


def test_doudizhu_has_rlcards_plays():
    plays = plays_of("doudizhu")
    assert len(plays) == len(set(plays)) == 27_471
    assert set(plays) == set(CARD_TYPE[0])


def test_every_doudizhu_play_reads_as_the_referee_reads_it():
    table, kinds = envs.get_game("doudizhu").tables.moves[4:], {}
    for cards, row in zip(plays_of("doudizhu"), table, strict=True):
        kind, length, rank = doudizhu.reading(cards, False)
        assert kinds.setdefault((row["kind"], row["length"]), (kind, length)) == (kind, length)
        assert kind == "rocket" or row["rank"] == rank
        assert bool(row["optional"]) == (doudizhu.reading(cards, True) is None)
    assert len(set(kinds.values())) == len(kinds)
    assert (table["optional"] == 0).sum() == 12_654


def test_sasaki_has_145_plays_and_68_double_sequences():
    kinds = Counter(map(sasaki.kind_of, set(plays_of("sasaki"))))
    assert (kinds[None], kinds.pop("double"), kinds.total()) == (0, 68, 145)
