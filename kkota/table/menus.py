"""Each game's options in plain words, as the page offers them."""

from typing import Any

from envs import Game
from envs.core.text import places_round

# By option: its label, and the words for its values unless it is a yes or a no.
LABELS: dict[str, tuple[str, dict[str, str]]] = {
    "bidding": ("An auction decides the landlord", {}),
    "auction": (
        "The auction",
        {"points": "Bid 1, 2 or 3", "once": "Bid in one round only", "rob": "Call and rob"},
    ),
    "doubling": (
        "Doubling",
        {
            "none": "Nobody may double",
            "contest": "Peasants first",
            "app": "Anyone, by 2 or by 4",
        },
    ),
    "open_hand": ("The landlord may show its hand, for twice the stake", {}),
    "show_kitty": ("Everyone sees the kitty", {}),
    "spring": ("A spring, or shut-out, doubles the stake", {}),
    "distinct_attachments": ("Attached singles must differ in rank", {}),
    "time_of_day": ("Who leads", {"day": "The 3♥, as by day", "evening": "The 3♠, as by evening"}),
    "bar_opening_threes": ("The first play may hold neither the 3♥ nor the 3♠", {}),
    "double_sequences": ("Pairs of consecutive ranks can be played together", {}),
    "own_jata": ("A player may claim their own single with a jata", {}),
    "open_teams": ("Everyone sees the teams", {}),
}
PRESETS = {"app": "As in the apps", "contest": "As in contests"}


def cards_and_seats(game: Game) -> dict[str, Any]:
    """What the page needs to set up a position."""
    keys = {key: getattr(game, key) for key in ("name", "title", "letters", "looks", "hand_size")}
    deck, places = game.spell(game.tables.deck), places_round(0, game.seats)
    return keys | {"deck": deck, "places": places, "menu": menu_of(game)}


def menu_of(game: Game) -> dict[str, Any]:
    """Every preset has a value for every option."""
    defaults = {option.name: option.default for option in game.all_options}
    presets = {PRESETS.get(name, name): defaults | dict(p) for name, p in game.presets.items()}
    labels = {name: words for name, words in LABELS.items() if name in defaults}
    return {"options": labels, "presets": {"Standard": defaults} | presets}
