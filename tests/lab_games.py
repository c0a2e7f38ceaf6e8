"""A lab's games as tables."""

import csv
import io

from cpa.environments.crafting.made_up import told_game

PLANS = """game,product,ingredient,hidden_from
g1,pizza,dough,
g1,pizza,tomato sauce,
g1,pizza,crème fraîche,
g1,dough,flour,Ana
g1,dough,water,Ana
g1,tomato sauce,tomato,Ben
"""
CHAT = """game,speaker,text
g1,Ana,how do i make the dough?
g1,Ben,"flour, water"
g1,Ben,no idea about the sauce
"""


def write(folder, **tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in ({"plans": PLANS, "chat": CHAT} | tables).items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def write_lab(folder, seeds=range(10), size=11):
    """With questions, moves and tools, and without times."""
    plans = [["game", "product", "ingredient", "hidden_from", "tool"]]
    chat = [["game", "speaker", "text", "move", *(f"argument_{number}" for number in range(1, 6))]]
    questions = [
        ["game", "speaker", "second", "status_material", "status", "knowledge_material", "knowledge", "intention"]
    ]
    for game in (told_game(seed, size) for seed in seeds):
        for product, parts in game.plan.recipes.items():
            lacking = "".join(str(player) for player in (1, 2) if product in game.hidden[player - 1])
            plans += [[game.id, product, part, lacking, "pan" if len(parts) > 2 else "bowl"] for part in parts]
            for player in (1, 2):
                knows = "no" if str(player) in lacking else "yes"
                questions.append([game.id, player, len(parts) - 1, parts[0], knows, product, knows, product])
        for said in game.messages:
            move = ["Inquiry-Recipe", *said.names] if len(said.names) == 1 else []
            if len(said.names) > 1:
                product = next(name for name, parts in game.plan.recipes.items() if set(parts) <= set(said.names))
                move = ["Statement-Recipe", product, *game.plan.recipes[product]]
            chat.append([game.id, said.speaker, said.text, *move])
    return write(folder, plans=as_csv(plans), chat=as_csv(chat), questions=as_csv(questions))
