"""Learning from saved deals."""

import json
import os
import shutil
import tracemalloc
import unicodedata
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import envs
import kkota
from envs.games.doudizhu.state import DoudizhuState
from kkota.training.config import Config
from kkota.training.curves import read_curves
from kkota.training.dataset import opened_dataset
from kkota.training.folder import RunFolder
from kkota.training.group import Group
from tests.helpers import TINY, TINY_FLAGS, steered_deals

HELD_OUT = "imitation/held_out_accuracy"
NO_BIDDING = {"bidding": False}


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    out, players = tmp_path_factory.mktemp("match"), {"Mr, Greedy": "greedy", "7": "random"}
    kkota.evaluate("doudizhu", players, rules=NO_BIDDING, deals=150, out=out, save_deals=True)
    return out / "games.jsonl"


def write(path, deals):
    path.write_text("".join(json.dumps(deal) + "\n" for deal in deals))
    return str(path)


@contextmanager
def dataset_of(source, game):
    with opened_dataset(Config(game=game, imitate=source), False) as dataset:
        yield dataset


@pytest.mark.slow
def test_it_learns_the_named_player_and_self_play_goes_on(cli, games, tmp_path):
    flags = "--game", "doudizhu", *TINY_FLAGS, "--steps", 120_000, "--set", "curve_steps=30000"
    assert cli("train", *flags, "--imitate", f"{games},player=Mr, Greedy", "--out", "clone")[0] == 0
    accuracies = list(read_curves(tmp_path / "clone")[HELD_OUT].values())
    assert len(accuracies) == 5 and accuracies[0] < 0.5 and accuracies[-1] > 0.9
    assert RunFolder(tmp_path / "clone").read_config().rules == NO_BIDDING
    other = kkota.train("doudizhu", imitate=f"{games},player=7", steps=30_000, settings=TINY)
    assert other["latest"][HELD_OUT] < 0.55
    assert "loss/policy" in kkota.train(start_from="clone", steps=1, settings=TINY)["latest"]


def test_the_choices_are_the_deals_real_ones(game, tmp_path):
    deals, played = list(steered_deals(game, 12)), envs.get_game(game)
    expected = {
        (view, move) for d in deals for view, move in envs.replay(d) if len(view.legal_moves) > 1
    }
    with dataset_of(write(tmp_path / "d.jsonl", deals), game) as dataset:
        samples = [dataset.sample(100, np.random.default_rng(0)), dataset.held_out]
    found = {
        (view, played.action_name(move))
        for sample in filter(None, samples)
        for decisions, _, picked in sample.choices(played)
        for view, move in zip(decisions.views(), decisions.moves[picked], strict=True)
    }
    assert found == expected


@pytest.mark.slow
def test_one_persons_log_teaches_what_that_seat_saw(game, tmp_path):
    played, logs, expected = envs.get_game(game), [], set()
    for deal in steered_deals(game, 9, seed=3):
        last = envs.view_from(deal | {"seat": 1})
        known = {key: getattr(last, key) for key in played.setup_keys}
        hands = [hand if seat == 1 else None for seat, hand in enumerate(deal["hands"])]
        logs.append(deal | known | {"hands": hands})
        steps = envs.replay(deal)
        expected |= {view for view, _ in steps if view.seat == 1 and len(view.legal_moves) > 1}
    with dataset_of(write(tmp_path / "d.jsonl", logs), game) as dataset:
        samples = [dataset.sample(100, np.random.default_rng(0)), dataset.held_out]
    seen = {
        v for s in filter(None, samples) for asked, *_ in s.choices(played) for v in asked.views()
    }
    assert seen == expected
    run = kkota.train(
        game, imitate=tmp_path / "d.jsonl", steps=1, out=tmp_path / "r", settings=TINY
    )
    assert run["latest"]["loss/belief"] == run["latest"]["loss/value"] == 0


def test_no_seating_of_a_held_out_deal_is_learned(games):
    with dataset_of(str(games), "doudizhu") as dataset:
        learned, held = dataset.sample(5000, np.random.default_rng(0)), dataset.held_out
    cards = [set(map(tuple, DoudizhuState(part.states).dealt)) for part in (learned, held)]
    assert len(cards[0] | cards[1]) == len(cards[0]) + len(cards[1]) == 150
    assert 5 < len(cards[1]) < 30


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(games, tmp_path, monkeypatch):
    monkeypatch.setattr("kkota.training.dataset.MOST_HELD_OUT", 10)
    peaks, lines = [], games.read_bytes().splitlines(keepends=True)[:60]
    for copies in (1, 1, 8):
        (tmp_path / "d.jsonl").write_bytes(b"".join(lines) * copies)
        tracemalloc.start()
        with dataset_of(str(tmp_path / "d.jsonl"), "doudizhu") as dataset:
            assert dataset.size > 40 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000  # the records alone would take 300 kB


def test_a_players_name_is_the_same_in_any_unicode_form(games, tmp_path):
    whole, parted = "민수 é", unicodedata.normalize("NFD", "민수 é")
    deals = zip(envs.read_deals(games), [whole, parted] * 3, strict=False)
    file = write(tmp_path / "d", [deal | {"players": [name, "b", "c"]} for deal, name in deals])
    for typed in (whole, parted):
        with dataset_of(f"{file},player={typed}", "doudizhu") as dataset:
            assert dataset.size + len(dataset.held_out.states if dataset.held_out else ()) == 6


@pytest.mark.slow
def test_it_resumes_exactly_unless_the_deals_changed(games, tmp_path, monkeypatch):
    copied, real = shutil.copy(games, tmp_path / "d.jsonl"), Group.update
    options = {"imitate": copied, "steps": 6000, "threads": 2, "checkpoint_seconds": 0}
    whole = kkota.train("doudizhu", out=tmp_path / "whole", settings=TINY, **options)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            Group, "update", lambda self, n, share: real(self, n, share) if n < 2 else 1 / 0
        )
        kkota.train("doudizhu", out=tmp_path / "broken", settings=TINY, **options)
    resumed = kkota.train(resume=tmp_path / "broken")
    assert Path(resumed["agent"]).read_bytes() == Path(whole["agent"]).read_bytes()
    copied.write_bytes(games.read_bytes() * 2)
    with pytest.raises(envs.BadInput, match="have changed"):
        kkota.train(resume=tmp_path / "broken", steps=9000)


@pytest.mark.parametrize(
    ("third_line", "flags", "cause"),
    [
        (lambda deal: deal | {"moves": ["pass"]}, "", "line 3: move 1"),
        (lambda deal: deal | {"hands": ["3"] * 3}, "", "line 3: seat 0"),
        (lambda deal: deal | {"game": "sasaki"}, "", "line 3: this deal is of sasaki"),
        (lambda deal: deal | {"players": "me"}, ",player=7", "line 3: players must"),
        (lambda deal: "{", "", "line 3"),
        (dict, ",player=Nobody", "names 'Mr, Greedy', '7'"),
        (dict, " --set algorithm=dmc", "plays no deals"),
        (dict, " --set pool.opponents=['rule']", "plays no deals"),
        (dict, ".missing", "cannot read"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(
    cli, games, tmp_path, third_line, flags, cause
):
    deals = list(islice(envs.read_deals(games), 4))
    write(tmp_path / "d.jsonl", [*deals[:2], third_line(deals[2]), deals[3]])
    status, output = cli("train", "--game", "doudizhu", "--imitate", *f"d.jsonl{flags}".split())
    assert (status, cause in output, os.listdir()) == (2, True, ["d.jsonl"]), output
