import os
import random
import subprocess
import sys
import time
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import envs
from kkota import files
from tests.referees import doudizhu, sasaki

ROOT = Path(__file__).resolve().parent.parent
TINY = {
    "threads": 1,
    "network.width": 16,
    "network.layers": 2,
    "network.move_width": 8,
    "network.critic_width": 8,
    "update.deals": 32,
    "update.minibatches": 4,
}
TINY_FLAGS = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]


class Picks:
    def __init__(self, index):
        self.index = index

    def act(self, view):
        return view.legal_moves[self.index]


def python(*arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **options.pop("env", {})}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options)


def output_of(process, status=0, seconds=400):
    try:
        output = process.communicate(timeout=seconds)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.03)
    raise AssertionError("it never came true")


def random_rules(game, chance, version=0):
    return {o.name: chance.choice(o.values) for o in envs.get_game(game, version=version).options}


def steered_hands(game, chance):
    """Often clumped by rank, which brings out bombs, chains of trios, pigs and lone players."""
    deck, order, size = {
        "sasaki": (sasaki.DECK, sasaki.RANKS, 12),
        "doudizhu": (doudizhu.DECK, doudizhu.ORDER, 17),
    }[game]
    noise, turn = chance.choice([0.7, 2, 4, 1000]), chance.randrange(len(deck))
    cards = sorted(deck, key=lambda card: order.index(card[0]) + chance.gauss(0, noise))
    cards = cards[turn:] + cards[:turn]
    hands = [cards[seat * size : (seat + 1) * size] for seat in range(len(deck) // size)]
    chance.shuffle(hands)
    if game == "sasaki":
        return {"hands": [" ".join(hand) for hand in hands]}
    first = chance.randrange(3)
    hands = ["".join(hand) for hand in hands]
    return {"hands": hands, "first_bidder": first, "face_up": chance.choice(hands[first])}


def steered_move(view, chance):
    legal = view.legal_moves
    if view.to_beat == "RR" and "TT" in legal:
        return "TT"
    sparing = [move for move in legal if not set(move) & set("RT")]
    if view.game == "sasaki" and sparing and chance.random() < 0.6:
        legal = sparing
    return max(legal, key=len) if chance.random() < 0.4 else chance.choice(legal)


def steered_deals(game, count, seed=0, version=0):
    """Finished deals under random rules, as records with their true suits."""
    chance = random.Random(seed)
    for _ in range(count):
        rules, setup = random_rules(game, chance, version), steered_hands(game, chance)
        setup = setup if rules.get("bidding", True) else {"hands": setup["hands"]}
        env = envs.make(game, **rules)
        env.reset(options=setup)
        moves, meek = [], chance.random() < 0.1  # nobody answers a lead, which brings a shut-out
        while (view := env.view()).phase != "over":
            moves.append("pass" if meek and view.to_beat else steered_move(view, chance))
            env.step(moves[-1])
        yield {"format": 1, "game": game, "rules": rules, **setup, "moves": moves}


def env_after(record, moves=None, **options):
    env = envs.make(record["game"], **record.get("rules", {}), **options)
    env.reset(options=record | {"moves": []})
    for move in record.get("moves", ()) if moves is None else moves:
        env.step(move)
    return env


def completed(game, *starts):
    """Hands that begin with the given cards. The rest of the deck goes round, lowest first."""
    sasaki_game = game == "sasaki"
    hands = [start.split() if sasaki_game else list(start) for start in starts]
    hands += [[] for _ in range((4 if sasaki_game else 3) - len(hands))]
    rest = list(sasaki.DECK if sasaki_game else doudizhu.in_order(doudizhu.DECK))
    for card in (card for hand in hands for card in hand):
        rest.remove(card)
    while short := [hand for hand in hands if len(hand) < (12 if sasaki_game else 17)]:
        for hand in short:
            hand.append(rest.pop(0))
    return [(" " if sasaki_game else "").join(hand) for hand in hands]


def curves(run):
    """The steps of each tag, as TensorBoard reads them."""
    events = EventAccumulator(str(run), {"scalars": 0}, purge_orphaned_data=False).Reload()
    return {tag: [point.step for point in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def contents(folder):
    return {
        p.name: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != files.LOCK
    }
