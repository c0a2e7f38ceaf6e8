"""Does knowing the partner's mind make a better teammate?"""

from cpa.ui import address, playing, teams
from cpa.ui.fragments import draw_alone
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening

PARTS = {"game": ("Play a game", playing.draw), "teams": ("Agents with each other", teams.draw)}


def draw() -> None:
    opening = Opening("Play", "Does knowing the partner's mind make a better teammate?")
    environment = current().environment
    if environment.play is None:
        opening.answer(f"These {environment.name} games have no rules for agents to play by. Choose another corpus.")
        next_steps(("games", "Browse the games", {}))
        return
    titles = {name: title for name, (title, _) in PARTS.items()}
    part = "game"
    if address.read("play") is None:  # A game needs the room.
        part = address.choose("Part", "part", titles, buttons=True, label_visibility="collapsed")
    PARTS[part][1](opening)


draw_alone(draw)
