"""Version 0 of the public arrays. It is frozen: a change belongs in a new version.

Each game's `v0.py` has its observation. Here are the move features, the hidden features that a
critic may read, and the history.
"""

from envs.encoding import hooks
from envs.encoding.decomposition import (
    SPLITS_ROOM,
    Decomposition,
    decompose,
    decompose_part,
    splits_of,
)
from envs.encoding.layout import Layout
from envs.engine.cards import total, without, write_cards, write_counts, write_level
from envs.engine.hooks import Tables, side_of
from envs.engine.state import (
    NONE,
    PLAY,
    State,
    logged_lead,
    logged_move,
    logged_phase,
    logged_seat,
    relative,
    unseen_by,
)
from envs.native.arrays import Int8Array, Int64Array
from envs.native.compiler import inner, kernel
from envs.native.intrinsics import scratch
from envs.native.records import named

PLAY_LEVELS, WEAK_LEVELS, CHANGE_LEVELS, THREAT_LEVELS, OTHER_SEATS = 9, 7, 3, 4, 3

_COMMON = Layout()
_add = _COMMON.add
AT_PLAYS = _add("plays_left", PLAY_LEVELS, "about how few plays empty the hand after it")
AT_WEAK = _add("weak_left", WEAK_LEVELS, "how few of those the unseen cards can beat in kind")
AT_PLAYS_CHANGE = _add("plays_change", CHANGE_LEVELS, "1 + the change in `plays_left`")
AT_WEAK_CHANGE = _add("weak_change", CHANGE_LEVELS, "1 + the change in `weak_left`")
AT_THREATS = _add("threats", THREAT_LEVELS, "how many unseen ranks beat it in kind")
AT_TRUMPS = _add("trumps", 2, "how many unseen plays of a stronger kind beat it")
AT_ANSWERS = _add("can_answer", OTHER_SEATS, "by other seat: whether it has as many cards")
AT_FINISHES = _add("can_finish", OTHER_SEATS, "by other seat: whether it has exactly as many")
AT_GAP = _add("gap", CHANGE_LEVELS, "how many ranks above the top play it is")
AT_CARDS = _COMMON.size
STRENGTH_SIZE = PLAY_LEVELS + WEAK_LEVELS


def move_layout(tables: Tables, kinds: int) -> Layout:
    """The features of one move. Numbers are thermometers, unless they are counts."""
    info = Layout()
    info.add("cards", tables.letters, "its cards, as counts", 4)
    info.add("rank", tables.letters, "its main part's lowest rank")
    info.add("hand_left", tables.letters, "the hand after it, as counts", 4)
    info.add("kind", kinds, "its kind")
    return _COMMON + info


def hidden_layout(tables: Tables, secrets: Layout) -> Layout:
    """`secrets` is what the game's own `reveal` writes."""
    hands, strengths = Layout(), Layout()
    size = (tables.seats - 1) * total(tables.deck)
    hands.add("other_hands", size, "by other seat: its cards, as flags")
    meaning = "by seat: `plays_left`, and `weak_left` against its opponents' true hands"
    strengths.add("strengths", tables.seats * STRENGTH_SIZE, meaning)
    return hands + secrets + strengths


def history_layout(tables: Tables, phases: int, kinds: int) -> Layout:
    layout = Layout()
    layout.add("cards", tables.letters, "its cards, as counts", 4)
    layout.add("seat", tables.seats, "who moved, counted from the own seat in the order of play")
    layout.add("leads", 1, "whether it led a trick")
    layout.add("phase", phases - PLAY, "its phase, as in the observation")
    layout.add("kind", kinds, "the kind of its cards, or the word that was said")
    return layout


@inner
def describe_play(tables: Tables, info: State, move: int, unseen: int, out: Int8Array) -> None:
    play, me = tables.moves[move], info.viewer
    write_counts(out, AT_CARDS, play.cards, tables.letters)
    write_level(out, AT_CARDS + tables.letters, play.rank + 1, tables.letters)
    in_kind, stronger = hooks.threats(tables, info, move, unseen)
    write_level(out, AT_THREATS, in_kind, THREAT_LEVELS)
    write_level(out, AT_TRUMPS, stronger, 2)
    for place in range(1, tables.seats):
        cards_left = info.cards_left[(me + place) % tables.seats]
        out[AT_ANSWERS + place - 1] = cards_left >= play.count
        out[AT_FINISHES + place - 1] = cards_left == play.count
    if info.top != NONE and tables.moves[info.top].kind == play.kind:
        write_level(out, AT_GAP, play.rank - tables.moves[info.top].rank, CHANGE_LEVELS)


@inner
def describe_move(
    tables: Tables,
    info: State,
    move: int,
    unseen: int,
    now: Decomposition,
    after: Decomposition,
    out: Int8Array,
) -> None:
    play, at_hand_left = tables.moves[move], AT_CARDS + 2 * tables.letters
    if play.cards:
        describe_play(tables, info, move, unseen, out)
        write_level(out, AT_PLAYS_CHANGE, 1 + after.plays - now.plays, CHANGE_LEVELS)
        write_level(out, AT_WEAK_CHANGE, 1 + after.weak - now.weak, CHANGE_LEVELS)
    write_level(out, AT_PLAYS, after.plays, PLAY_LEVELS)
    write_level(out, AT_WEAK, after.weak, WEAK_LEVELS)
    write_counts(out, at_hand_left, info.hand[info.viewer] - play.cards, tables.letters)
    out[at_hand_left + tables.letters + play.kind] = 1


@kernel
def describe_moves(
    tables: Tables, infos: Int64Array, moves: Int64Array, starts: Int64Array, features: Int8Array
) -> None:
    room = scratch(SPLITS_ROOM)
    for row in range(len(infos)):
        info = named(tables, infos[row])
        hand, unseen = info.hand[info.viewer], unseen_by(info, info.viewer, tables.deck)
        splits = splits_of(tables, hand, unseen, room)
        now = decompose_part(tables, splits, hand)
        for index in range(starts[row], starts[row + 1]):
            after = decompose_part(tables, splits, hand - tables.moves[moves[index]].cards)
            describe_move(tables, info, moves[index], unseen, now, after, features[index])


@inner
def rivals_of(tables: Tables, state: State, seat: int) -> int:
    """The most of each letter that one of its opponents holds."""
    rivals = 0
    for other in range(tables.seats):
        if side_of(tables, state, other) != side_of(tables, state, seat):
            rivals += without(state.hand[other], rivals)
    return rivals


@kernel
def describe_hidden(
    tables: Tables, states: Int64Array, viewers: Int64Array, hidden: Int8Array
) -> None:
    """Write what each viewer cannot see into zeros."""
    cards, at_strengths = total(tables.deck), hidden.shape[1] - tables.seats * STRENGTH_SIZE
    for row in range(len(states)):
        state, out = named(tables, states[row]), hidden[row]
        hooks.reveal(tables, state, viewers[row], out[(tables.seats - 1) * cards :])
        for place in range(tables.seats):
            seat = (viewers[row] + place) % tables.seats
            if place:
                write_cards(out, (place - 1) * cards, state.hand[seat], tables.deck)
            best = decompose(tables, state.hand[seat], rivals_of(tables, state, seat))
            at = at_strengths + place * STRENGTH_SIZE
            write_level(out, at, best.plays, PLAY_LEVELS)
            write_level(out, at + PLAY_LEVELS, best.weak, WEAK_LEVELS)


@kernel
def describe_histories(tables: Tables, infos: Int64Array, at_kind: int, out: Int8Array) -> None:
    """Write into zeros. In the log, a forced pass and a chosen one look the same."""
    at_leads = tables.letters + tables.seats
    for row in range(len(infos)):
        info = named(tables, infos[row])
        for step in range(info.steps):
            entry, cells = info.log[step], out[row, step]
            move = tables.moves[logged_move(entry)]
            write_counts(cells, 0, move.cards, tables.letters)
            cells[tables.letters + relative(logged_seat(entry), info.viewer, tables.seats)] = 1
            cells[at_leads] = logged_lead(entry)
            cells[at_leads + 1 + logged_phase(entry) - PLAY] = 1
            cells[at_kind + move.kind] = 1
