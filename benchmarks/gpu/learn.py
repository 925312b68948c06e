"""The trainer's PPO with foresight, wholly on a GPU: python benchmarks/gpu/learn.py FOLDER OUT.

It differs from `kkota train` in three ways. Tables never stop, so returns are cut off at the
critic's values. The policy is that of a decision's eight likeliest moves. The advantages come from
a larger critic that also reads the history, and the agent's own critic learns beside it.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import model
import torch
from model import dense, turned
from safetensors.torch import load_file, save_file
from soap import Soap
from tables import FIRST, IS_OVER, PHASE, SCORES, SEAT, STAKES, STEPS, Tables, played_alike
from torch.nn import functional

CLIP, LAMBDA, KEEP, CANDIDATES, LEAST_PROB = 0.2, 0.75, 0.6, 4, 0.02
VALUE_WEIGHT, OWN_VALUE_WEIGHT, BELIEF_WEIGHT = 0.5, 0.15, 1.0
RATES, ENTROPIES = (6e-4, 1e-5), (0.045, 0.01)  # at the start and the end
PHASES, PLAY = 6, 1
NUMBERS = "policy", "value", "small", "own", "belief", "entropy", "kl", "clipped", "norm"


def sample(logits, noise, spare: int):
    """The move, and a row of the critic's for each likely move that is not played."""
    size, log_probs = len(logits), logits.log_softmax(1)
    chosen = (log_probs - (-noise.clamp(min=1e-20).log()).log()).argmax(1)
    probs = log_probs[:, :CANDIDATES].exp()
    likely = (probs >= LEAST_PROB) & (probs[:, 1:2] >= LEAST_PROB)
    extra = likely & (torch.arange(CANDIDATES, device=logits.device) != chosen[:, None])
    places = extra.flatten().cumsum(0).view_as(extra) - 1
    fits = extra & (places < spare)
    return log_probs, chosen, probs * (likely & (fits | ~extra)), size + places.where(fits, spare)


def valued(weights, rows, facts):
    """By absolute seat: the points, and then the chances of winning."""
    values, wins = (turned(x, -facts[:, FIRST]) for x in model.large_critic(weights, rows))
    return torch.cat([values * facts[:, STAKES], wins.sigmoid()], 1)


def loss_of(weights, stored, picked, entropy_weight):
    def given(name):
        return stored[name][picked]

    importance, facts = given("weights"), given("facts")
    features = model.tower(weights, "trunk", given("decisions"))
    logits = model.logits_of(weights, features, given("moves"), lambda rows: rows[:, None])
    old = given("log_probs")
    log_probs = logits.where(old > -1e3, -1e4).log_softmax(1)
    log_ratios = (log_probs - old).where(old > -1e3, 0)
    ratios = log_ratios.clamp(max=2).exp()
    clipped = ratios.clamp(1 - CLIP, 1 + CLIP)
    gains = sum(torch.minimum(ratios * a, clipped * a) for a in map(given, ("drawn", "foreseen")))
    entropy = -(importance * (log_probs.exp() * log_probs).sum(1)).mean()
    policy = -(importance * gains.sum(1)).mean()

    returns, wins = given("returns")[:, :3] / facts[:, STAKES], given("returns")[:, 3:]
    rows, wanted, few = given("critic"), turned(returns, facts[:, FIRST]), len(picked) // 4
    values, win_logits = model.large_critic(weights, rows)
    surprise = functional.binary_cross_entropy_with_logits
    scales = importance * given("value_weights")
    value = (scales * (values - wanted).square().mean(1)).mean()
    winning = surprise(win_logits, turned(wins, facts[:, FIRST]), reduction="none").mean(1)
    small = (
        scales[:few] * (model.small_critic(weights, rows[:few]) - wanted[:few]).square().T
    ).mean()

    own = dense(weights, "own_value_head", features).float()
    errors = 2 * (own[:, :3] - turned(returns, facts[:, SEAT])).square().mean(1)
    own_wins = surprise(own[:, 3], turned(wins, facts[:, SEAT])[:, 0], reduction="none")
    own = (importance * (errors * given("own_weights") + own_wins)).mean()

    steps = dense(weights, "belief", features).float().view(-1, 4, 30)
    levels = torch.arange(5, device=picked.device)[:, None]
    below = (levels > levels[:4].T).float()[..., None]
    beliefs = ((steps[:, None] * below).sum(2) + given("odds").view(-1, 5, 30)).log_softmax(1)
    true = given("hands").view(-1, 1, 30) == levels
    belief = -(importance * (beliefs * true).sum(1).mean(1)).mean()

    critics = value + small / 2 + 0.1 * (importance * winning).mean()
    loss = policy - entropy_weight * entropy + VALUE_WEIGHT * critics
    loss = loss + OWN_VALUE_WEIGHT * own + BELIEF_WEIGHT * belief
    shares = importance[:, None] * old.exp()
    kl, cut = ((shares * x).sum(1).mean() for x in (ratios - 1 - log_ratios, ratios != clipped))
    return loss, torch.stack([policy, value, small, own, belief, entropy, kl, cut]).detach()


def spreads_by_phase(advantages, phases):
    members = phases[..., None] == torch.arange(PHASES, device=phases.device)
    squares = advantages.square()
    totals = (squares[..., None] * members).sum((0, 1)) + 32 * squares.mean()
    return (totals / (members.sum((0, 1)) + 32)).sqrt()


class Learner:
    def __init__(self, folder, options):
        device, self.options = options.device, options
        start = load_file(folder / "actor.safetensors") | load_file(folder / "critics.safetensors")
        self.weights = {name: value.float().to(device) for name, value in start.items()}
        self.rival = {name: value.clone() for name, value in self.weights.items()}
        for name, value in load_file(folder / "constants.safetensors").items():
            if name.endswith(".scale"):
                self.weights[name] = self.rival[name] = value.to(device)
        for name in start:
            self.weights[name].requires_grad_()
        self.frozen = {name: value.detach() for name, value in self.weights.items()}
        self.soap = Soap(self.weights)
        self.tables = Tables(folder, options.tables, device, options.seed)
        self.stored, self.graph, self.steps = {}, None, torch.zeros((), device=device).double()
        self.picked = torch.zeros(options.minibatch, dtype=torch.int64, device=device)
        self.rate, self.entropy_weight = (
            torch.zeros((), device=device),
            torch.zeros((), device=device),
        )
        self.numbers = torch.zeros(len(NUMBERS) + 1, device=device)
        compiled = torch.compile(dynamic=False) if device == "cuda" else lambda function: function
        self.policy, self.valued, self.loss_of = map(compiled, (model.policy, valued, loss_of))

    def store(self, step, **tensors):
        for name, value in tensors.items():
            if name not in self.stored:
                self.stored[name] = value.new_zeros(self.options.length, *value.shape)
            self.stored[name][step] = value

    def logits(self, weights):
        return self.policy(weights, self.tables.decisions, self.tables.moves, self.tables.owners)

    def values(self):
        return self.valued(self.frozen, self.tables.critic[:-1], self.tables.facts[:-1])

    @torch.no_grad()
    def stagger(self):
        """So that the tables are at all stages of their deals."""
        tables = self.tables
        for step in range(96):
            tables.see()
            tables.keep_best(self.logits(self.frozen))
            tables.play(tables.best_moves[:, 0].where(tables.index // 12 % 48 != step, -1))

    @torch.no_grad()
    def collect(self):
        tables, size = self.tables, self.tables.size
        values = self.values()[:size]
        for step in range(self.options.length):
            tables.see()
            tables.keep_best(self.logits(self.frozen))
            noise = torch.rand_like(tables.best_logits)
            log_probs, chosen, probs, slots = sample(tables.best_logits, noise, tables.spare)
            moves = tables.moves.view(torch.int64)[tables.best_rows].view(torch.int8)
            self.store(step, decisions=tables.decisions, moves=moves, critic=tables.critic[:size])
            self.store(step, facts=tables.facts[:size], odds=tables.odds, hands=tables.hands)
            self.store(step, log_probs=log_probs, chosen=chosen, probs=probs, values=values)
            tables.foresee(slots)
            tables.play(tables.best_moves.gather(1, chosen[:, None])[:, 0])
            values, facts = self.values(), tables.facts[:-1]
            ends = torch.cat([facts[:, SCORES], facts[:, SCORES] > 0], 1)
            after = ends.where(facts[:, IS_OVER, None] > 0, values)
            rows = slots.where(slots < len(after), tables.index[:, None])  # or else the move played
            self.store(step, after=after[:size], q=after[rows, :3], over=facts[:size, IS_OVER] > 0)
            values = values[:size]
            self.steps += facts[:size, STEPS].sum()

    @torch.no_grad()
    def targets(self):
        """As `Foresight.targets`. It returns the decisions that are kept."""
        s = self.stored
        probs, q, facts, chosen = s["probs"], s["q"], s["facts"], s["chosen"]
        is_chosen = functional.one_hot(chosen, s["log_probs"].shape[2]).float()
        totals = probs.sum(2, keepdim=True)
        means = (probs[..., None] * q).sum(2) / totals.clamp(min=LEAST_PROB)
        values = means.where(totals > 0, s["values"][..., :3])
        gains = q - values[:, :, None]
        control = ((is_chosen[..., :CANDIDATES] * (probs > 0))[..., None] * gains).sum(2)
        returns = s["after"] - functional.pad(control, (0, 3))
        carried = LAMBDA * ~s["over"][..., None]
        for step in reversed(range(len(returns) - 1)):
            returns[step].addcmul_(carried[step], returns[step + 1] - s["values"][step + 1])
        own, phases = functional.one_hot(facts[..., SEAT].long(), 3), facts[..., PHASE].long()
        own = own / facts[..., STAKES]
        advantages = ((returns[..., :3] + control - values) * own).sum(2)
        by_phase = spreads_by_phase(advantages, phases)
        spreads = by_phase[phases]
        unforeseen = (advantages - (control * own).sum(2)) / spreads
        foreseen = probs * (gains * own[:, :, None]).sum(3) / spreads[..., None]
        sizes = unforeseen.abs() * (1 - (s["log_probs"].exp() * is_chosen).sum(2))
        sizes += foreseen.abs().sum(2) / 2
        sizes += sizes.mean() / 2
        chances = (sizes * (KEEP / sizes.mean())).clamp(max=1)
        own_spreads = spreads_by_phase((returns[..., :3] * own).sum(2), phases)[phases]
        made = {
            "weights": chances.mean() / chances,
            "drawn": unforeseen[..., None] * is_chosen,
            "foreseen": functional.pad(foreseen, (0, is_chosen.shape[2] - CANDIDATES)),
            "returns": returns,
            "value_weights": (by_phase[PLAY] / spreads).square(),
            "own_weights": 1 / (own_spreads.square() + 0.1),
        }
        for name, value in made.items():
            s.setdefault(name, value).copy_(value)
        self.spread = by_phase[PLAY]
        kept = (torch.rand_like(chances) < chances).flatten().nonzero()[:, 0]
        return kept[torch.randperm(len(kept), device=kept.device)]

    def step(self):
        stored = {name: value.flatten(0, 1) for name, value in self.stored.items()}
        loss, numbers = self.loss_of(self.weights, stored, self.picked, self.entropy_weight)
        gradients = torch.autograd.grad(loss, list(self.soap.weights.values()))
        norm = self.soap.step(gradients, self.rate)
        self.numbers += torch.cat([numbers, norm[None], torch.ones_like(norm)[None]])

    def capture(self):
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self.step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=stream):
                self.step()
        except RuntimeError as error:
            print(f"Going on without a CUDA graph: {error}", flush=True)
        else:
            self.graph = graph

    def update(self, number, progress):
        for tensor, (first, last) in ((self.rate, RATES), (self.entropy_weight, ENTROPIES)):
            tensor.fill_(first + progress * (last - first))
        self.collect()
        kept, size = self.targets(), len(self.picked)
        kept = torch.cat([kept, kept[:size]])[: round(len(kept) / size) * size]
        for picked in kept.split(size):
            self.picked.copy_(picked)
            self.graph.replay() if self.graph else self.step()
        if number == 0 and self.options.device == "cuda":
            self.capture()
        if number < 4 or number % 2:
            self.soap.refresh(wait=number < 4)

    @torch.no_grad()
    def match(self, steps=300):
        """Points a deal against the first weights, for each entry of the rule mix."""
        tables = self.tables
        side, rules = tables.index // 12 % 2, tables.index % 12
        points, deals = (torch.zeros(24, device=side.device) for _ in "ab")
        for step in range(steps):
            tables.see()
            is_ours = (tables.facts[: tables.size, SEAT] == 0) != side
            ours, theirs = self.logits(self.soap.average), self.logits(self.rival)
            tables.keep_best(ours.where(is_ours[tables.owners[:, 0]], theirs))
            tables.play(tables.best_moves[:, 0])
            if step >= 50:
                over = tables.facts[: tables.size, IS_OVER]
                points.index_add_(0, 12 * side + rules, over * tables.facts[: tables.size, 2])
                deals.index_add_(0, 12 * side + rules, over)
        means = (points / deals).view(2, 12)
        return ((means[0] - means[1]) / 2).tolist()

    def timings(self):
        tables, found = self.tables, {}
        rows = {"look": tables.size, "describe": tables.room, "summarise": tables.size}
        parts = {name: partial(tables.run, name, count) for name, count in rows.items()}
        parts |= {"policy": partial(self.logits, self.frozen), "values": self.values}
        parts |= {"collect": self.collect, "targets": self.targets}
        with torch.no_grad():
            tables.see()
            for name, part in (parts | ({"step": self.graph.replay} if self.graph else {})).items():
                self.steps.item()
                started = time.perf_counter()
                part()
                self.steps.item()
                found[name] = round(1000 * (time.perf_counter() - started), 2)
        return found

    def save(self, out):
        """In 16 bits and two files, so that each is small."""
        for file, wanted in (("actor", False), ("critics", True)):
            tensors = {
                name: self.soap.average[name].half().cpu()
                for name in self.soap.weights
                if name.startswith(("large", "small")) == wanted
            }
            save_file(tensors, out / f"{file}.part")
            (out / f"{file}.part").replace(out / f"{file}.safetensors")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    defaults = {"device": "cuda", "tables": 32768, "length": 24, "minibatch": 32768, "seed": 11}
    for name, value in (defaults | {"begin": 0.0}).items():
        parser.add_argument(f"--{name}", type=type(value), default=value)
    parser.add_argument("--until", type=Path, help="a file with the Unix time to end at")
    options, began = parser.parse_args(), time.time()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    torch.backends.cuda.matmul.allow_tf32 = True

    def say(**values):
        print(json.dumps({"at": round(time.time() - began)} | values), flush=True)

    found = played_alike(options.folder, options.device)
    wanted = torch.load(options.folder / "reference.pt")
    differ = {name: (found[name] != wanted[name]).float().mean().item() for name in wanted}
    say(differ=differ)
    assert not differ["states"] and max(differ.values()) < 1e-2

    learner = Learner(options.folder, options)
    learner.stagger()
    say(staggered=learner.tables.counts.float().mean().item())
    for number in range(4):
        learner.update(number, options.begin)
        say(updates=number + 1)
    say(milliseconds=learner.timings())
    started = said = matched = time.time()
    while True:
        seconds = float(options.until.read_text()) - started
        if (share := (time.time() - started) / seconds) >= 1:
            break
        learner.update(number := number + 1, options.begin + share * (1 - options.begin))
        if time.time() - said > min(30, max(5, (said - started) / 2)):
            means = (learner.numbers[:-1] / learner.numbers[-1]).tolist()
            numbers = {name: round(mean, 4) for name, mean in zip(NUMBERS, means, strict=True)}
            use = learner.tables.counts.float().mean(), (learner.tables.tried[:, 0] >= 0).sum()
            more = [round(x.item(), 3) for x in (*use, learner.spread)]
            say(updates=number, millions=round(learner.steps.item() / 1e6), **numbers, more=more)
            learner.numbers.zero_()
            said = time.time()
        if time.time() - matched > min(200, max(25, matched - started)):
            say(match=[round(x, 3) for x in learner.match()], steps=learner.steps.item())
            learner.save(options.out)
            matched = time.time()
    learner.save(options.out)
    say(steps=learner.steps.item(), optimiser_steps=learner.soap.count.item(), seconds=seconds)
    say(match=[round(x, 3) for x in learner.match()])


if __name__ == "__main__":
    main()
