"""Dou Dizhu and the encoder `history-1`, as what one thread of a GPU does for a table or a move.

They call the project's own kernels, a row at a time.
"""

from memory import buffer, copy_out, zeros

import envs
from agents.encoders import analysis_1, critic_features, history_1
from agents.network import belief
from envs.encoding import hooks
from envs.engine.cards import count_of
from envs.engine.rng import uniform
from envs.engine.runner import all_moves, conceal, deal_anew, play_on, restart
from envs.engine.state import MOST_LEGAL_MOVES, NONE, OVER, PLAY
from envs.games.doudizhu import v0
from envs.games.doudizhu.moves import HAND_SIZE, RANKS, SEATS
from envs.native.compiler import inner
from envs.native.records import copy_state, named, scratch_state

GAME = envs.get_game("doudizhu").versions()[-1]
TABLES, ENCODER = GAME.tables, history_1.Encoder
KEPT_MOVES, DROP_HISTORY = 8, 0.15
PLANES = len(history_1.PLANES)
OBSERVED, HISTORY = GAME.observation_size, SEATS * PLANES * RANKS
ANALYSED = OBSERVED + analysis_1.DECISION_SIZE
MOVE_SIZE, CRITIC_SIZE = ENCODER.move_layout(GAME).size, ENCODER.critic_layout(GAME).size
ADDED = OBSERVED - v0.OBSERVATION.size
AT_BEST = OBSERVED + analysis_1.AT_LEAST_PLAYS  # six flags and two levels, which all moves decide
AT_PASSED_ON, AT_LET_PASS = v0.AT_PASSED_ON, v0.AT_LET_PASS
DECISION_ROW, MOVE_ROW, CRITIC_ROW = (
    size + -size % 64 for size in (ANALYSED + HISTORY, MOVE_SIZE, CRITIC_SIZE + OBSERVED + HISTORY)
)

analyse_decisions = inner(analysis_1.analyse_decisions.py_func)
describe_pasts = inner(history_1.describe_pasts.py_func)
count_odds = inner(belief.count_odds.py_func)
write_deal = critic_features.write_deal

states = buffer("states", "int64", (GAME.state_size,), "tables")
blanks = buffer("blanks", "int64", (GAME.state_size,), "tables")
infos = buffer("infos", "int64", (1, GAME.state_size), "tables")
generators = buffer("generators", "uint64", (1,), "tables")
drops = buffer("drops", "float32", (2,), "tables")  # the chance a step, and whether `played` stays
legal = buffer("legal", "int64", (MOST_LEGAL_MOVES,), "tables")
counts = buffer("counts", "int64", (1,), "tables")
spans = buffer("spans", "int64", (2,), "tables")  # of its moves
decisions = buffer("decisions", "int8", (DECISION_ROW,), "tables")
odds = buffer("odds", "float32", (1, 5, SEATS - 1, RANKS), "tables")
hands = buffer("hands", "int8", (SEATS - 1, RANKS), "tables")
best_rows = buffer("best_rows", "int64", (KEPT_MOVES,), "tables")
best_moves = buffer("best_moves", "int64", (KEPT_MOVES,), "tables")
best_logits = buffer("best_logits", "float32", (KEPT_MOVES,), "tables")
played = buffer("played", "int64", (1,), "tables")  # NONE deals anew
owners = buffer("owners", "int64", (1,), "moves")
moves = buffer("moves", "int8", (MOVE_ROW,), "moves")
summaries = buffer("summaries", "int8", (16,), "moves")
logits = buffer("logits", "float32", (1,), "moves")
tried = buffer("tried", "int64", (2,), "valued")  # a table, and a move that it did not play
critic = buffer("critic", "int8", (CRITIC_ROW,), "valued")
facts = buffer("facts", "float32", (12,), "valued")
IS_OVER, STEPS, SCORES, FIRST, SEAT, PHASE, STAKES = 0, 1, 2, 5, 6, 7, 8

decision_row, critic_row = zeros("int8", 1, DECISION_ROW), zeros("int8", CRITIC_ROW)
analysed_row, move_row = zeros("int8", 1, ANALYSED), zeros("int8", 1, MOVE_SIZE)
plane_row, info_row = zeros("int8", 1, SEATS, PLANES, RANKS), zeros("int64", 1, GAME.state_size)
two_words, summary_row = zeros("int64", 2), zeros("int8", 16)
top_rows, top_logits = zeros("int64", KEPT_MOVES), zeros("float32", KEPT_MOVES)


@inner
def write_history(info, out):
    planes = plane_row()
    describe_pasts(TABLES, info, planes)
    for seat in range(SEATS):
        for plane in range(PLANES):
            for rank in range(RANKS):
                out[(seat * PLANES + plane) * RANKS + rank] = planes[0, seat, plane, rank]


def look(at, table):
    """All of a decision but its moves' features, and the labels of the belief."""
    state, info, seen = named(TABLES, states(at, table)), info_row(), analysed_row()
    conceal(TABLES, state, state.turn, named(TABLES, info[0]))
    copy_out(info, infos(at, table))
    counts(at, table)[0] = all_moves(TABLES, named(TABLES, info[0]), legal(at, table))
    hooks.observe(TABLES, named(TABLES, info[0]), seen[0])
    analyse_decisions(TABLES, info, legal(at, table), two_words(), seen, move_row())
    out = decision_row()[0]
    for index in range(ANALYSED):
        out[index] = seen[0, index]
    write_history(info, out[ANALYSED:])
    copy_out(out, decisions(at, table))
    count_odds(TABLES, info, odds(at, table))
    for place in range(1, SEATS):
        hand = state.hand[(state.turn + place) % SEATS]
        for rank in range(RANKS):
            hands(at, table)[place - 1, rank] = count_of(hand, rank)


def describe(at, row):
    """One move, as if it were its decision's only one."""
    table = owners(at, row)[0]
    start, end = spans(at, table)[0], spans(at, table)[1]
    if row >= end:
        return
    seen, out, one, summary = analysed_row(), move_row(), two_words(), summary_row()
    for index in range(AT_PASSED_ON, AT_LET_PASS):
        seen[0, index] = decisions(at, table)[index]
    one[1] = 1
    analyse_decisions(TABLES, infos(at, table), legal(at, table)[row - start :], one, seen, out)
    copy_out(out, moves(at, row))
    for index in range(8):
        summary[index] = seen[0, AT_BEST + index]
    copy_out(summary, summaries(at, row))


def summarise(at, table):
    best = summary_row()
    copy_out(summaries(at, spans(at, table)[0]), best)
    for row in range(spans(at, table)[0] + 1, spans(at, table)[1]):
        one = summary_row()
        copy_out(summaries(at, row), one)
        for index in range(6):
            best[index] = min(best[index], one[index])
        for index in range(6, 8):
            best[index] = max(best[index], one[index])
    for index in range(8):
        decisions(at, table)[AT_BEST + index] = best[index]


def rank(at, table):
    """The likeliest moves, in falling order. Spare places repeat a move, and rule it out."""
    rows, scores, start = top_rows(), top_logits(), spans(at, table)[0]
    for place in range(KEPT_MOVES):
        rows[place], scores[place] = start, -1e4
    for row in range(start, spans(at, table)[1]):
        logit, place = logits(at, row)[0], KEPT_MOVES - 1
        if logit > scores[place]:
            while place and logit > scores[place - 1]:
                rows[place], scores[place] = rows[place - 1], scores[place - 1]
                place -= 1
            rows[place], scores[place] = row, logit
    copy_out(rows, best_rows(at, table))
    copy_out(scores, best_logits(at, table))
    for place in range(KEPT_MOVES):
        best_moves(at, table)[place] = legal(at, table)[rows[place] - start]


@inner
def play_and_score(state, move, out):
    before = state.steps
    play_on(TABLES, state, move)
    out[IS_OVER], out[STEPS] = state.phase == OVER, state.steps - before
    for seat in range(SEATS):
        out[SCORES + seat] = state.score[seat]


@inner
def show_critic(at, state, row):
    """The critic's features, and then what their first seat has seen."""
    out, info, known = critic_row(), info_row(), facts(at, row)
    first = write_deal(TABLES, state, out)
    conceal(TABLES, state, first, named(TABLES, info[0]))
    hooks.observe(TABLES, named(TABLES, info[0]), out[CRITIC_SIZE:])
    for index in range(ADDED):
        out[CRITIC_SIZE - ADDED + index] = out[CRITIC_SIZE + OBSERVED - ADDED + index]
    write_history(info, out[CRITIC_SIZE + OBSERVED :])
    copy_out(out, critic(at, row))
    known[FIRST], known[SEAT], known[PHASE] = first, state.turn, state.phase
    stake, peasants = max(state.bid, 1) << state.bombs + state.hand_is_open, 0
    for seat in range(SEATS):
        if seat != state.landlord:
            known[STAKES + seat] = stake << count_of(state.doublings, seat)
            peasants += stake << count_of(state.doublings, seat)
    if state.landlord != NONE:
        known[STAKES + state.landlord] = peasants / 2


@inner
def cut(state, keeps_played):
    """As `States.without_history`."""
    state.first_bidder = state.face_up = NONE
    state.kitty = state.named_landlord = state.start_peasant_plays = 0
    for seat in range(SEATS):
        known = TABLES.moves[state.top].cards if seat == state.top_seat else 0
        known = state.played[seat] if keeps_played else known
        state.gone += state.played[seat] - known
        state.start_played[seat], state.dealt[seat] = known, state.hand[seat] + known
        state.start_shown[seat] = state.shown[seat]
        state.start_cards_left[seat] = state.cards_left[seat]
        if seat != state.landlord and state.cards_left[seat] < HAND_SIZE:
            state.start_peasant_plays = 1
    any_play = 2 * (state.cards_left[state.landlord] < v0.LARGEST_HAND)
    state.start_landlord_plays = min(state.landlord_plays, 2) if state.spring else any_play
    state.start_phase, state.start_turn, state.start_passes = state.phase, state.turn, state.passes
    state.start_top, state.start_top_seat = state.top, state.top_seat
    state.start_landlord, state.start_bid = state.landlord, state.bid
    state.start_bidder, state.start_doublings = state.bidder, state.doublings
    state.start_hand_is_open, state.start_bombs = state.hand_is_open, state.bombs
    state.from_position = 1
    restart(TABLES, state)


def foresee(at, row):
    table, move, state = tried(at, row)[0], tried(at, row)[1], scratch_state(TABLES)
    if table == NONE:
        return
    copy_state(named(TABLES, states(at, table)), state)
    play_and_score(state, move, facts(at, row))
    if state.phase != OVER:
        show_critic(at, state, row)


def advance(at, table):
    state, move = named(TABLES, states(at, table)), played(at, table)[0]
    random, drop = generators(at, table), drops(at, table)
    if move != NONE:
        play_and_score(state, move, facts(at, table))
    if move == NONE or state.phase == OVER:
        deal_anew(TABLES, state, named(TABLES, blanks(at, table)), random, 0)
        play_on(TABLES, state, NONE)
        share = uniform(random, 0)
        drop[0] = share * share if uniform(random, 0) < DROP_HISTORY else 0.0
        drop[1] = uniform(random, 0) < 0.5
    if state.phase == PLAY and uniform(random, 0) < drop[0]:
        cut(state, drop[1] > 0)
    show_critic(at, state, table)


THREADS = look, describe, summarise, rank, foresee, advance
