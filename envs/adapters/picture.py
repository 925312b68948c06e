"""A deal as an image, for `rgb_array`."""

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageDraw, ImageFont

from envs.core.game import Game
from envs.core.view import View

WIDTH, ROW, MARGIN = 720, 80, 16
CARD_WIDTH, CARD_HEIGHT, CARD_STEP = 32, 46, 34
FELT, PAPER, CHALK, GOLD, RED, BLACK = "#17603c", "white", "#e8f2ec", "#ffd760", "#c21f2c", "black"


def draw(game: Game, view: View, hands: list[str]) -> npt.NDArray[np.uint8]:
    image = Image.new("RGB", (WIDTH, ROW * (game.seats + 1) + 48), FELT)
    pen = ImageDraw.Draw(image)
    small, large = ImageFont.load_default(15), ImageFont.load_default(20)

    def row(index: int, label: str, cards: str, colour: str) -> None:
        top = 40 + index * ROW
        pen.text((MARGIN, top), label, colour, small)
        for position, letter in enumerate(cards):
            left = MARGIN + position * CARD_STEP
            box = (left, top + 22, left + CARD_WIDTH, top + 22 + CARD_HEIGHT)
            pen.rounded_rectangle(box, 4, PAPER)
            centre = (left + CARD_WIDTH / 2, top + 22 + CARD_HEIGHT / 2)
            pen.text(centre, letter, RED if letter == "R" else BLACK, large, "mm")

    pen.text((MARGIN, 10), " | ".join([game.title, view.phase, *game.status(view)]), CHALK, large)
    for seat, hand in enumerate(hands):
        score = [f"score {view.scores[seat]:+d}"] if view.scores is not None else []
        label = ", ".join([f"seat {seat}", *game.seat_notes(view, seat), *score])
        row(seat, label, hand, GOLD if seat == view.turn else CHALK)
    if view.to_beat is not None:
        row(game.seats, f"to beat, from seat {view.to_beat_seat}", view.to_beat, CHALK)
    return np.array(image)
