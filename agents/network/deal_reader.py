"""What our trunk remembers of a deal, in a series."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.network.inputs import Inputs
from agents.network.layers import Linear
from agents.network.ops import padded, unpadded
from envs import Game

STEP_WIDTH = 64
# A deal's first weight, so that a whole series stays in the range that the trunk can read.
EVIDENCE = 0.1


class DealReader(nn.Module):
    """Sums up a finished deal as evidence about the players, which then adds up over the deals.

    It reads each step beside the play that it faced, how many plays its seat had made, the cards
    that it went on to play, and how it fared. A convention shows in how these go together.
    """

    def __init__(self, game: Game, size: int) -> None:
        super().__init__()
        self._layout, self._seats = game.history_layout, game.seats
        letters = len(game.letters)
        self.step = Linear(2 * self._layout.size + letters + 3, STEP_WIDTH)
        self.gate, self.gated = Linear(STEP_WIDTH, STEP_WIDTH), Linear(STEP_WIDTH, STEP_WIDTH)
        self.evidence = Linear(STEP_WIDTH, size, EVIDENCE)

    def forward(self, finished: Inputs) -> Tensor:
        steps, layout = finished.history, self._layout
        cards, seats = steps[..., layout["cards"]], steps[..., layout["seat"]]
        places = torch.arange(steps.shape[1], device=steps.device)
        plays = functional.pad(places * cards.any(2), (1, -1)).cummax(1).values
        faced = steps.gather(1, plays[..., None].expand_as(steps))
        faced = faced * (1 - steps[..., layout["leads"]])
        by_seat = seats[..., None] * cards[..., None, :]
        later = ((by_seat.sum(1, keepdim=True) - by_seat.cumsum(1)) * seats[..., None]).sum(2)
        made = ((seats * cards.any(2, keepdim=True)).cumsum(1) * seats).sum(2, keepdim=True)
        won = finished.scores.sign()
        fared = seats @ torch.stack([won, won * won[:, :1]], 2)
        read = torch.cat([steps, faced, 4 / 2**made, later / 2, fared], 2)
        units = self.step(padded(read.flatten(0, 1)), relu=True)
        # Most steps say nothing, and a gate learns sooner than a plain layer to leave them out.
        units = self.gate(units, relu=True) * self.gated(units)
        units = unpadded(units, steps.shape[:2].numel()).unflatten(0, steps.shape[:2])
        return self.evidence((units * seats.sum(2, keepdim=True)).sum(1) / self._seats)
