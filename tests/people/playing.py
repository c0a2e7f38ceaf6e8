"""Scripted people. The agent `helpful` chooses their moves."""

import secrets

from cpa.agents.shipped import shipped_class
from cpa.core.turns import Act
from cpa.environments.crafting.vocabulary import spoken
from cpa.people import moves, participants, partners, sittings
from cpa.people.participants import Design


def design_of(corpus, partners=None, **changes):
    fields = {"name": "pilot", "consent": "May we?", "instructions": "Play.", "code": None, "most_games": 100}
    fields |= {"wait_seconds": 60, "move_seconds": 60}
    design = Design(corpus=corpus, partners=partners or {"person": None}, **fields | changes)
    participants.open_study(design)
    return design


def arrive(design, outside_id):
    """Consents, and reads the instructions. Everyone who waits is present."""
    token = secrets.token_hex(16)
    participants.consent(design, outside_id, token)
    present = {each.pseudonym for each in participants.of_study(design.name)}
    participants.assign(design, participants.holding(design.name, token), present)
    return participants.holding(design.name, token)


class Script:
    def __init__(self):
        self.minds = {}

    def move(self, sitting, player):
        """As a browser would send it."""
        turn, play = len(sitting.turns), sitting.play
        if sitting.questions(player):
            return {"turn": turn, "answers": list(play.agents_answers(player, None))}
        mind = self.minds.setdefault((sitting.id, player), shipped_class("helpful", sitting.study.environment)())
        meant = play.read(mind.act(play.observe()))
        if meant.message:
            return {"turn": turn, "say": f"{meant.message} x{sitting.id}"}  # Or two games would be copies.
        if meant.act is Act.PROPOSE:
            rows = play.observe().view.plan.reviewers
            return {"turn": turn, "chosen": {row: [paper] for row, paper in zip(rows, meant.names, strict=True)}}
        if meant.names:
            return {"turn": turn, "chosen": {"Ingredients": list(map(spoken, meant.names))}}
        return {"turn": turn, "press": meant.act}


def say(sitting_id, text):
    sitting = sittings.load(sitting_id)
    moves.make(sitting_id, sitting.play.player, moves.Move(turn=len(sitting.turns), say=text))


def play_out(sitting_id):
    script = Script()
    while (sitting := sittings.load(sitting_id)).awaited:
        player = sitting.awaited[0]
        if player == sitting.agents_side:
            partners.reply(sitting_id)
        else:
            moves.make(sitting_id, player, moves.Move(**script.move(sitting, player)))
    return sitting


def filled(design, people):
    """The study's games, once so many people have come and played."""
    for number in range(people):
        arrive(design, f"prolific-{number}")
    return [play_out(sitting.id) for sitting in sittings.of_study(design.name)]


def holding(words, root):
    """The files under `root` that have these words."""
    return [file for file in root.rglob("*") if file.is_file() and words.encode() in file.read_bytes()]
