"""`kkota.decisions`: saved deals as a table of their choices."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any

from envs import BadInput, View, get_game
from envs.checks.errors import brief
from envs.games.registry import game_of
from envs.records.deal_files import PlacedDeal, placed
from envs.records.deals import state_of
from kkota import cores
from kkota.coach.adviser import Adviser, Opinion
from kkota.coach.sources import deals_in, hinted_steps, known_steps, players_of, real_choices

ROWS_TOGETHER = 1024
COLUMNS = (
    *("deal", "game", "step", "seat", "player", "role", "phase", "hand", "to_beat", "to_beat_seat"),
    *("on_partner", "choices", "move", "kind", "score", "hinted", "seconds"),
)
AGENT_COLUMNS = ("agent_move", "agent_probability", "agent_value", "agent_win")


def _seconds(deal: PlacedDeal) -> Sequence[Any]:
    seconds = deal.get("seconds", [])
    if not isinstance(seconds, list | tuple) or len(seconds) not in (0, len(deal["moves"])):
        raise BadInput(f"seconds must be a list with a time for each move, not {brief(seconds)}")
    return seconds


def _rows(number: int, deal: PlacedDeal) -> Iterator[tuple[View, dict[str, Any]]]:
    """Roles and partners are the true ones, so they need every hand."""
    game = get_game(deal["game"])
    with placed(deal):
        players, hinted, seconds = players_of(deal, game), hinted_steps(deal), _seconds(deal)
        steps, roles, sides, scores = real_choices(known_steps(deal)), [], [], None
        if None not in deal["hands"]:
            game, state = state_of(deal)
            roles = [game.roles[index] for index in game.role_indices(state.row[None])[0]]
            sides, scores = game.sides(state.row[None])[0].tolist(), game.view(state, 0).scores
    for view, move in steps:
        seat, step, owner = view.seat, len(view.history), view.to_beat_seat
        row: dict[str, Any] = {"deal": number, "step": step, "player": players[seat], "move": move}
        row["role"], row["score"] = roles[seat] if roles else None, scores and scores[seat]
        if sides and owner is not None:
            row["on_partner"] = owner != seat and sides[owner] == sides[seat]
        row["choices"], row["hinted"] = len(view.legal_moves), step in hinted
        row["kind"] = game_of(view).kind_name(game_of(view).action_id(move))
        row["seconds"] = seconds[step] if step < len(seconds) else None
        yield view, row


def _of_agent(opinion: Opinion, move: str) -> dict[str, Any]:
    policy, value = opinion.policy, opinion.value or {}
    cells = opinion.move, policy and policy.get(move, 0.0), value.get("points"), value.get("win")
    return dict(zip(AGENT_COLUMNS, cells, strict=True))


def decisions(deals: Any, agent: Any = None) -> dict[str, list[Any]]:
    """Turn deals into a table, with a row for each real choice of each hand that is known.

    Args:
        deals: A deal, a list of deals, a deal file, or a folder of deal files.
        agent: A name or an object, whose opinion of each choice is to be added.

    Returns:
        A dict of columns of equal length, which ``pandas.DataFrame`` takes.
    """
    table = {name: list[Any]() for name in COLUMNS + AGENT_COLUMNS * (agent is not None)}
    rows = (row for pair in enumerate(deals_in(deals, None, {})) for row in _rows(*pair))
    advisers = dict[str, Adviser]()
    with ExitStack() as stack, cores.one_torch_thread():
        while some := list(islice(rows, ROWS_TOGETHER)):
            for game in dict.fromkeys(view.game for view, _ in some if agent is not None):
                if game not in advisers:
                    advisers[game] = Adviser(agent, get_game(game))
                    stack.enter_context(closing(advisers[game].player))
                views, own = zip(*(pair for pair in some if pair[0].game == game), strict=True)
                for row, opinion in zip(own, advisers[game].opinions(views), strict=True):
                    row |= _of_agent(opinion, row["move"])
            for name, column in table.items():
                column += [row.get(name, getattr(view, name, None)) for view, row in some]
    return table
