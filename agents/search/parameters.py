"""Search's settings. Each can be set after the name, as in `search:pretrained,depth=12`."""

from pydantic import Field

from agents.network.settings import BELIEF_WEIGHT, Section


class SearchParameters(Section):
    """The settings of `search:`. The defaults were chosen against our own older agents."""

    samples: int = Field(default=32, ge=1, le=100_000)
    """The most determinizations in which a move is tried."""
    draws: int = Field(default=3, ge=1, le=64)
    """Determinizations drawn for each sample, since most prove unlikely."""
    belief_weight: float = Field(default=BELIEF_WEIGHT, ge=0, le=4)
    """On the belief head's logits. At 0, the unseen cards lie at random."""
    likelihood_temperature: float = Field(default=2.0, ge=0.01, le=100)
    """The temperature of the policy that stands for the others, since they may be strangers."""
    likelihood_weight: float = Field(default=1.0, ge=0, le=16)
    """The power of the likelihood of the others' moves, shared among their seats."""
    least_probability: float = Field(default=1e-5, gt=0, le=1)
    """Added to each of those moves' probabilities, so that no move rules a deal out."""
    belief_overlap: float = Field(default=0.5, ge=0, le=1)
    """The share of the belief that the likelihood repeats, and that is taken out again."""
    candidates: int = Field(default=8, ge=1, le=1024)
    """The most moves that are tried, from the policy's likeliest on."""
    logit_gap: float = Field(default=20.0, ge=0, le=1e6)
    """A move whose logit is further below the best is not tried."""
    depth: int = Field(default=6, ge=0, le=1000)
    """The decisions that a rollout plays before the critic takes over."""
    critic_weight: float = Field(default=0.3, ge=0, le=1)
    """The share of a rollout's value that the critic gives right after the move."""
    q_weight: float = Field(default=128.0, ge=0, le=1e6)
    """The c of π·exp(c·Q) with unlimited samples, for Q in units of the stake."""
    half_weight_samples: int = Field(default=32, ge=0, le=100_000)
    """With this many samples, Q gets half of `q_weight`."""
    first_samples: int = Field(default=8, ge=1, le=100_000)
    """The samples in the first round of successive elimination."""
    growth: int = Field(default=4, ge=2, le=64)
    """Each round brings the samples to so many times the last one's."""
    z_cutoff: float = Field(default=0.8, ge=0, le=100)
    """A candidate that is more standard errors behind the leader drops out."""
    solver: bool = True
    """Whether to look for proofs first."""
    calls: bool = False
    """Whether to search Dou Dizhu's bids, doubles and shows too."""
