"""Dou Dizhu's observation, version 1: that of version 0, and then what the apps' rules add."""

from envs.encoding import hooks
from envs.encoding.layout import Layout
from envs.engine.cards import count_of, write_level
from envs.games.doudizhu import v0
from envs.games.doudizhu.calls import DOUBLING, SHOWING
from envs.games.doudizhu.moves import CALL, SEATS, DoudizhuTables
from envs.games.doudizhu.state import APP, CONTEST, ONE_ROUND, ROBBING, DoudizhuState
from envs.native.arrays import Int8Array
from envs.native.compiler import implements

MOST_ROBS, MOST_DOUBLINGS = 3, 4

OBSERVATION = v0.OBSERVATION + Layout()
_add = OBSERVATION.add
AT_RULES = _add(
    "more_rules", 5, "auction `once` and `rob`, doubling `contest` and `app`, `open_hand`"
)
AT_PHASE = _add("later_phase", 2, "`double`, `show`")
AT_ROBS = _add("robs", MOST_ROBS, "how many there were, a thermometer")
AT_OPEN = _add("hand_is_open", 1, "whether the landlord showed its hand")
AT_FACTORS = _add(
    "factors", SEATS * MOST_DOUBLINGS, "by seat: how often its factor doubled, a thermometer"
)
AT_POSITION = _add(
    "position", 2, "whether the deal began at a position, and whether `played` lacks some cards"
)
_add("spare", 16, "zeros, kept for more rules")


@implements(hooks.observe, DoudizhuTables)
def observe(tables: DoudizhuTables, info: DoudizhuState, out: Int8Array) -> None:
    v0.observe(tables, info, out)
    if len(tables.moves) == CALL:  # version 0's tables
        return
    out[AT_RULES], out[AT_RULES + 1] = info.auction == ONE_ROUND, info.auction == ROBBING
    out[AT_RULES + 2], out[AT_RULES + 3] = info.doubling == CONTEST, info.doubling == APP
    out[AT_RULES + 4], out[AT_OPEN] = info.open_hand, info.hand_is_open
    out[AT_PHASE], out[AT_PHASE + 1] = info.phase == DOUBLING, info.phase == SHOWING
    out[AT_POSITION], out[AT_POSITION + 1] = info.from_position, info.gone != 0
    for robs in range(MOST_ROBS):
        out[AT_ROBS + robs] = info.auction == ROBBING and info.bid >> robs > 1
    for place in range(SEATS):
        doublings = count_of(info.doublings, (info.viewer + place) % SEATS)
        write_level(out, AT_FACTORS + place * MOST_DOUBLINGS, doublings, MOST_DOUBLINGS)
