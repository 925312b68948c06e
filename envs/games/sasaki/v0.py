"""Sasaki's part of the public arrays, version 0. It is frozen."""

from envs.encoding import hooks
from envs.encoding.layout import Layout
from envs.engine.cards import (
    at_least,
    count_of,
    higher_runs,
    holds,
    pack,
    total,
    write_cards,
    write_counts,
    write_level,
)
from envs.engine.state import (
    NONE,
    OVER,
    PASS,
    PLAY,
    logged_lead,
    logged_move,
    logged_phase,
    logged_seat,
    relative,
    sits_out,
    unseen_by,
)
from envs.games.sasaki.moves import (
    BLACK_TENS,
    DECK,
    DECK_SIZE,
    DOUBLE_SEQUENCE,
    HAND_SIZE,
    KINDS,
    LETTER_COUNT,
    LETTERS,
    PIG,
    QUAD,
    RANKS,
    RED_TENS,
    SASAKI,
    SEATS,
    SEQUENCE,
    SINGLE,
    TRIPLE,
    SasakiTables,
    by_rank,
    red_tens_in,
)
from envs.games.sasaki.rules import (
    JATA,
    RUNNING,
    STOPPING,
    barred_threes,
    is_red,
    kind_when_played,
    known_side,
    red_tens_seen,
    teams_known,
)
from envs.games.sasaki.state import SasakiState
from envs.native.arrays import Int8Array
from envs.native.compiler import implements, inner

FAMILIES = 4  # singles, pairs, sequences, the rest
SASAKI_CARDS = pack("44A", LETTERS)
MOST_COUNTED = 6

OBSERVATION = Layout()
_add = OBSERVATION.add
# The time of day changes nothing that a seat does not know already.
AT_RULES = _add("rules", 4, "a free opening, `double_sequences`, no own jata, `open_teams`")
AT_PHASE = _add("phase", 5, "`play`, `run`, `stop`, `jata`, `kkota`")
AT_SEAT = _add("seat", SEATS, "own seat number, which sets the order of declarations")
AT_TURN = _add("turn", SEATS, "the seat on turn")
AT_HAND = _add("hand", DECK_SIZE, "own cards, as flags")
AT_UNSEEN = _add("unseen", DECK_SIZE, "cards neither played nor in the hand, as flags")
AT_PLAYED = _add("played", SEATS * LETTER_COUNT, "by seat: the cards that it played, as counts", 4)
AT_LEFT = _add("cards_left", SEATS * HAND_SIZE, "by seat: a thermometer")
AT_PLACES = _add("places", SEATS * 3, "by seat: whether it went out first, second, third")
AT_RED = _add("red_tens", SEATS * 2, "by seat: the red tens seen with it, a thermometer")
AT_PUBLIC_RED = _add("red_shown", SEATS, "by seat: whether everyone has seen it with a red ten")
AT_TEAMS_KNOWN = _add("teams_known", 1, "whether both red tens have been seen")
AT_PARTNERS = _add("partners", SEATS, "seats known to be on the own side")
AT_OPPONENTS = _add("opponents", SEATS, "seats known to be on the other side")
AT_DECLARED = _add("declared", SEATS * 4, "by seat: did not run, ran, did not stop, stopped")
AT_OPENER = _add("opener", SEATS, "the opener, once known")
AT_THREE_SHOWN = _add("holds_three", SEATS, "the opener, while it must still hold a three")
AT_BARRED = _add("barred_threes", 2, "own threes barred from the first play, a thermometer")
AT_TOP = _add("to_beat", LETTER_COUNT, "the top play, as counts", 4)
AT_TOP_KIND = _add("to_beat_kind", len(KINDS) - SINGLE, "its kind")
AT_TOP_RANK = _add("to_beat_rank", RANKS, "its lowest rank, a thermometer")
AT_TOP_SEAT = _add("to_beat_seat", SEATS, "its owner")
AT_LAST_PLAY = _add("last_play", SEATS * LETTER_COUNT, "by seat: its latest play, as counts", 4)
AT_JUST_PASSED = _add("just_passed", SEATS, "by seat: whether its latest move in turn was a pass")
AT_PASSED_ON = _add(
    "passed_on",
    SEATS * FAMILIES,
    "by seat and family: 12 less the lowest rank that it passed on, or 0",
    RANKS,
)
AT_LET_PASS = _add("passed_over", SEATS * SEATS, "by seat and owner: plays passed on, up to 6", 6)
AT_BEAT = _add("beat", SEATS * SEATS, "by seat and owner: plays beaten in turn, up to 6", 6)
AT_CLAIMED = _add("claimed", SEATS * SEATS, "by seat and owner: plays claimed, up to 6", 6)
AT_DECLINED = _add(
    "declined",
    SEATS * RANKS,
    "by seat and rank: 1 if it let a jata go, 2 if it let a kkota go",
    2,
)

SECRETS = Layout()
AT_TRUE_RED = SECRETS.add("red_team", SEATS, "by seat: whether it was dealt a red ten")
AT_TRUE_PARTNERS = SECRETS.add("true_partners", SEATS, "the seats on the own side")
AT_LONE = SECRETS.add("lone", SEATS, "the seat that was dealt both red tens")
AT_TRUE_BAR = SECRETS.add("true_opener", SEATS + 2, "the opener; its barred threes, a thermometer")


@implements(hooks.observe, SasakiTables)
def observe(tables: SasakiTables, info: SasakiState, out: Int8Array) -> None:
    me = info.viewer
    out[AT_RULES], out[AT_RULES + 1] = not info.bar_opening_threes, info.double_sequences
    out[AT_RULES + 2], out[AT_RULES + 3] = not info.own_jata, info.open_teams
    if info.phase != OVER:
        out[AT_PHASE + info.phase - 1] = 1
    out[AT_SEAT + me] = 1
    write_cards(out, AT_HAND, info.hand[me], DECK)
    write_cards(out, AT_UNSEEN, unseen_by(info, me, DECK), DECK)
    write_level(out, AT_BARRED, barred_threes(info, me), 2)
    for seat in range(SEATS):
        place = relative(seat, me, SEATS)
        out[AT_TURN + place] = seat == info.turn
        out[AT_OPENER + place] = seat == info.opener
        out[AT_THREE_SHOWN + place] = count_of(info.shown[seat], 0)
        out[AT_TOP_SEAT + place] = seat == info.top_seat
        write_counts(out, AT_PLAYED + place * LETTER_COUNT, info.played[seat], LETTER_COUNT)
        write_level(out, AT_LEFT + place * HAND_SIZE, info.cards_left[seat], HAND_SIZE)
        if info.place[seat]:
            out[AT_PLACES + place * 3 + info.place[seat] - 1] = 1
    if info.top != NONE:
        top = tables.moves[info.top]
        write_counts(out, AT_TOP, top.cards, LETTER_COUNT)
        out[AT_TOP_KIND + info.top_kind - SINGLE] = 1
        write_level(out, AT_TOP_RANK, top.rank + 1, RANKS)
    observe_teams(info, out)
    observe_history(tables, info, out)


@inner
def observe_teams(info: SasakiState, out: Int8Array) -> None:
    out[AT_TEAMS_KNOWN] = teams_known(info)
    for seat in range(SEATS):
        place = relative(seat, info.viewer, SEATS)
        write_level(out, AT_RED + place * 2, red_tens_seen(info, seat), 2)
        out[AT_PUBLIC_RED + place] = red_tens_in(info.shown[seat] + info.played[seat]) > 0
        side = known_side(info, seat)
        out[AT_PARTNERS + place], out[AT_OPPONENTS + place] = side > 0, side < 0


@inner
def at_passed_on(place: int, kind: int) -> int:
    return AT_PASSED_ON + place * FAMILIES + min(kind, SEQUENCE + 1) - SINGLE


@inner
def count_one(out: Int8Array, at: int) -> None:
    out[at] = min(out[at] + 1, MOST_COUNTED)


@inner
def observe_history(tables: SasakiTables, info: SasakiState, out: Int8Array) -> None:
    top, owner = tables.moves[PASS], 0
    if info.start_top > PASS:
        top, owner = tables.moves[info.start_top], relative(info.start_top_seat, info.viewer, SEATS)
        write_counts(out, AT_LAST_PLAY + owner * LETTER_COUNT, top.cards, LETTER_COUNT)
        passer = owner
        for _ in range(info.start_passes):
            passer = (passer + 1) % SEATS
            while sits_out(info, (info.viewer + passer) % SEATS):
                passer = (passer + 1) % SEATS
            out[AT_JUST_PASSED + passer] = 1
    for step in range(info.steps):
        entry = info.log[step]
        move, phase = logged_move(entry), logged_phase(entry)
        place = relative(logged_seat(entry), info.viewer, SEATS)
        if phase == PLAY:
            out[AT_JUST_PASSED + place] = move == PASS
        if phase in (RUNNING, STOPPING):
            out[AT_DECLARED + place * 4 + (phase - RUNNING) * 2 + (move != PASS)] = 1
        elif move != PASS:
            if not logged_lead(entry):
                count_one(out, (AT_BEAT if phase == PLAY else AT_CLAIMED) + place * SEATS + owner)
            top, owner = tables.moves[move], place
            write_counts(out, AT_LAST_PLAY + place * LETTER_COUNT, top.cards, LETTER_COUNT)
        elif phase == PLAY:
            at = at_passed_on(place, top.kind)
            out[at] = max(out[at], RANKS - top.rank)
            count_one(out, AT_LET_PASS + place * SEATS + owner)
        else:
            out[AT_DECLINED + place * RANKS + top.rank] = 1 if phase == JATA else 2


@implements(hooks.reveal, SasakiTables)
def reveal(tables: SasakiTables, state: SasakiState, viewer: int, out: Int8Array) -> None:
    for seat in range(SEATS):
        place = relative(seat, viewer, SEATS)
        out[AT_TRUE_RED + place] = is_red(state, seat)
        out[AT_TRUE_PARTNERS + place] = is_red(state, seat) == is_red(state, viewer)
        out[AT_LONE + place] = red_tens_in(state.dealt[seat]) == 2
        out[AT_TRUE_BAR + place] = seat == state.opener
    write_level(out, AT_TRUE_BAR + SEATS, barred_threes(state, state.opener), 2)


@implements(hooks.by_rank, SasakiTables)
def with_tens_together(tables: SasakiTables, cards: int) -> int:
    return by_rank(cards)


@implements(hooks.top_pair, SasakiTables)
def top_pair(tables: SasakiTables, hand: int) -> int:
    return RED_TENS if holds(hand, RED_TENS) and hand != RED_TENS else 0


@implements(hooks.threats, SasakiTables)
def threats(tables: SasakiTables, state: SasakiState, move: int, rivals: int) -> tuple[int, int]:
    play, ranks = tables.moves[move], by_rank(rivals)
    kind = kind_when_played(state, play)
    if state.phase != PLAY:  # only a kkota answers a claim
        return int(state.phase == JATA and ranks >> 4 * play.rank & 15 > 0), 0
    if kind == PIG:
        return 0, int(holds(rivals, BLACK_TENS))
    stronger = int(holds(rivals, RED_TENS))
    if kind < QUAD:
        stronger += total(at_least(ranks, 3 if kind < DOUBLE_SEQUENCE else 4))
    if kind < DOUBLE_SEQUENCE or kind == TRIPLE:
        stronger += holds(rivals, SASAKI_CARDS)
    in_kind = 0 if kind == SASAKI else higher_runs(ranks, play.copies, play.length, play.rank)
    return in_kind, stronger
