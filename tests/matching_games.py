"""Invented games of reviewer matching, in the form of DialOp's file."""

import json
import random

from cpa.environments.matching.lines import read_game
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS, grid_of

AVA, DANIEL, SOFIA, ANDREI, MORGAN, JOSEPH, ETHAN, NOAH = REVIEWERS
CELLS = grid_of(REVIEWERS)


def message(player, text):
    return {"type": "message", "player": player - 1, "message": {"data": text}}


def proposal(player, columns):
    return {"type": "proposal", "player": player - 1, "proposal_ids": list(map(list, enumerate(columns))), "time": 1.5}


def response(player, accept):
    return {"type": "proposal_response", "player": player - 1, "response": {"accept": accept}, "time": 2.5}


def invented_line(number):
    """Each player names their three best cells, and then one proposes at random."""
    draw = random.Random(number)
    masks = [[[int(draw.random() < 0.4) for _ in PAPERS] for _ in REVIEWERS] for _ in range(2)]
    table = [[draw.randrange(100) if masks[0][r][c] or masks[1][r][c] else 50 for c in range(8)] for r in range(8)]
    log = []
    for player, mask in enumerate(masks, 1):
        seen = sorted(((table[r][c], r, c) for r in range(8) for c in range(8) if mask[r][c]), reverse=True)
        log += [message(player, f"{REVIEWERS[r].split()[0]} for {PAPERS[c]}") for _, r, c in seen[:3]]
    log += [proposal(1, draw.sample(range(8), 8)), response(2, True)]
    scales = {"scale1": 2.5, "scale2": 7.25}
    return {
        "start_time": 1000.25 + number,
        "table": table,
        "mask1": masks[0],
        "mask2": masks[1],
        **scales,
        "action_log": log,
    }


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines), encoding="utf-8"
    )
    return path


def game_with(mine, theirs, *log):
    """Player 1 sees the cells and values `mine`, and player 2 `theirs`. All others are 50."""
    grids = {
        "table": lambda cell: (mine | theirs).get(cell, 50),
        "mask1": lambda cell: cell in mine,
        "mask2": lambda cell: cell in theirs,
    }
    line = {key: [[of((reviewer, paper)) for paper in PAPERS] for reviewer in REVIEWERS] for key, of in grids.items()}
    return read_game(json.dumps(line | {"start_time": 1, "scale1": 2, "scale2": 5, "action_log": list(log)}))


def chat(script):
    """Messages from "1 hello | 2 hi"."""
    return [message(int(part[0]), part[2:]) for part in script.split(" | ")]


def invented_game(number):
    return read_game(json.dumps(invented_line(number)))
