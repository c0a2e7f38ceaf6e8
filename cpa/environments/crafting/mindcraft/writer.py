"""Writes a corpus as MindCraft folders."""

import re
import shutil
from datetime import datetime
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.players import PLAYERS
from cpa.core.splits import SPLITS
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.mindcraft.labels import LABELS_FILE, label_entries
from cpa.environments.crafting.mindcraft.plan_file import plan_json
from cpa.environments.crafting.mindcraft.reader import SIMULATED_MARK
from cpa.environments.crafting.mindcraft.server_log import server_log_text
from cpa.environments.crafting.mindcraft.split_file import SPLITS_FILE
from cpa.environments.crafting.mindcraft.web_log import web_log_text
from cpa.environments.crafting.simulator.drawing import SIDE
from cpa.environments.crafting.vocabulary import MATERIALS, MINES, MOVES, TOOLS
from cpa.files.pixels import write_gif
from cpa.files.video import VideoFile
from cpa.files.workspace import new_folder, write_json

_GROUP = "new_logs"


def write_corpus(corpus: Corpus, root: Path, *, video: bool = True) -> None:
    with new_folder(root) as scratch:
        _write(corpus, scratch, video)


def _write(corpus: Corpus, root: Path, video: bool) -> None:
    config = {
        SPLITS_FILE: {split: [f"data/{_GROUP}/{game.id}" for game in corpus.part(split)] for split in SPLITS},
        LABELS_FILE: {
            key: move for game in crafting_games(corpus.games) for key, move in label_entries(game, _GROUP).items()
        },
        "dialogue_move_label_names.json": {move: number for number, move in enumerate(MOVES)},
        "materials.json": MATERIALS,
        "mines.json": MINES,
        "tools.json": TOOLS,
    }
    if corpus.simulated:
        config[SIMULATED_MARK] = {"source": corpus.source}
    (root / "config").mkdir(parents=True)
    for name, value in config.items():
        write_json(root / "config" / name, value)
    for game in crafting_games(corpus.games):
        _write_game(game, root / "data" / _GROUP / game.id, video)


def _write_game(game: CraftingGame, folder: Path, video: bool) -> None:
    folder.mkdir(parents=True)
    date = re.search(r"(\d{8})_\d{6}", game.id)
    midnight = datetime.strptime(date[1] if date else "20240101", "%Y%m%d")
    write_json(folder / f"plan_{game.id}.json", plan_json(game))
    (folder / f"mcc_{game.id}.log").write_text(server_log_text(game), encoding="utf-8", newline="\n")
    (folder / f"web_{game.id}.log").write_text(web_log_text(game, midnight), encoding="utf-8", newline="\n")
    prefixes = {f"player{player}": f"play{game.account(player)}" for player in PLAYERS} | {"third": "third"}
    for view, recording in game.videos.items() if video else ():
        name = f"{prefixes[view]}_{game.id}"
        if isinstance(recording, VideoFile):
            shutil.copy(recording.path, folder / f"{name}{recording.path.suffix}")
        else:
            write_gif(recording, folder / f"{name}.gif", SIDE)
