"""The planes of `history-1` say what the moves were."""

import numpy as np

import envs
from agents import Inputs
from agents.encoders import get_encoder
from tests.agents.encoders.test_analysis import some_batch


def planes_of(decisions):
    features = Inputs.of(decisions).decision_features("history-1").numpy()
    layout = get_encoder("history-1").decision_layout(decisions.game)
    assert (features <= layout.high)[:, layout["first_play_0"].start :].all()
    return {name: features[:, span] for name, span in layout.items()}


def test_each_card_that_was_played_is_in_one_plane(game):
    batch = some_batch(game, steps=25)
    decisions, rows = batch.pending(), np.arange(48)
    planes, played = planes_of(decisions), batch.states_of().played
    if game == "sasaki":  # both colours of ten are one rank
        played[..., 7] += played[..., 8]
        played[..., 8:] = np.pad(played[..., 9:], ((0, 0), (0, 0), (0, 1)))
    for place in range(batch.game.seats):
        names = "led_alone", "answered_alone", "in_chains", "attached"
        total = sum(planes[f"{name}_{place}"] for name in names)
        assert np.array_equal(total, played[rows, (decisions.seats + place) % batch.game.seats])
    assert played.sum() > 500


def test_a_known_history():
    hands = ["3456789TJQKK2222R", "333445566778899TT", "456789TJJJQQQKKAB"]
    deal = {"game": "doudizhu", "rules": {"bidding": False}, "hands": hands, "landlord": 0}
    view = envs.view_from(deal | {"moves": ["4", "7", "pass", "J", "pass", "A"]})
    decisions = envs.Decisions.from_views(envs.get_game("doudizhu"), [view])

    def ranks(planes):
        return {
            name: {"3456789TJQKA2BR"[rank]: row[0, rank] for rank in np.flatnonzero(row[0])}
            for name, row in planes.items()
            if name[:-2] in ("first_play", "recency", "skipped", "singles_passed") and row.any()
        }

    assert ranks(planes_of(decisions)) == {
        "first_play_0": {"4": 1},
        "first_play_1": {"7": 1},
        "first_play_2": {"A": 1},
        "recency_0": {"4": 3, "J": 4},
        "recency_1": {"7": 4},
        "recency_2": {"A": 4},
        "skipped_0": dict.fromkeys("89T", 1),
        "skipped_1": dict.fromkeys("56", 1),
        "skipped_2": dict.fromkeys("QK", 1),
        "singles_passed_1": {"J": 1},
        "singles_passed_2": {"7": 1},
    }
    assert ranks(planes_of(decisions.without_history())) == {}
