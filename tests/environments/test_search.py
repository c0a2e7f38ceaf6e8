import pytest

from cpa.environments.browsing import search
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.matching.environment import MATCHING
from cpa.environments.matching.made_up import made_up_corpus
from cpa.environments.sources import load_corpus
from tests.lab_games import write
from tests.support import say


def game_saying(text):
    mined = [Node(name, mine="OAK_PLANKS") for name in ("COBBLESTONE", "LIME_WOOL")]
    plan = Plan((Node("OBSIDIAN", recipe=("COBBLESTONE", "LIME_WOOL")), *mined))
    return CraftingGame("one", 0, 100, plan, (frozenset(), frozenset()), (say(1, 2, "OPENING", text=text),), ())


@pytest.mark.parametrize(
    ("query", "said", "is_found"),
    [
        ("coulld", "cobblestone", False),
        ("lemme", "lime wool", False),
        ("cobblestone", "i coulld do it", False),
        ("lime", "lemme see", False),
        ("gold", "i hold it, so gald", False),
        ("lemme", "lemme see", True),
        ("cobblstone", "get cobble", True),
        ("cobblestone", "get coblestone", True),
        ("gold block", "not gold", True),
        ("lime, cobblestone", "cobble and lime", True),
        ('"lime wool"', "get lime", True),
        ("“how do”, make.", "How do I make it", True),
        ('"make lime"', "lime and sand make it", False),
        ("lime +", "lime and sand", False),
        ('"do how"', "how do I make it", False),
        ("don’t", "i don't know", True),
        ("???", "what???", True),
        ("???", "what", False),
        ("rice", "what a price", False),
        ("ate", "see you later", False),
        ("price", "what prices!", True),
        ('"o i"', "how do I make it", False),
        ("番茄", "我要番茄酱", True),
    ],
)
def test_what_a_query_finds(query, said, is_found):
    assert Browsing.of(CRAFTING).find(game_saying(said), query, "chat") == (said if is_found else None)


def test_quotes_and_commas_change_nothing_in_matching():
    game = made_up_corpus(1).games[0]
    said = next(said for said in game.messages if len(said.names) > 1)
    assert Browsing.of(MATCHING).find(game, ", ".join(f'"{name}"' for name in said.names), "chat") == said.text


@pytest.mark.parametrize(
    ("query", "within", "games"),
    [
        ("tomato paste", "chat", ["g1"]),
        ("tomato paste", "plans", ["g1"]),
        ("tomatoe paste", "plans", ["g1"]),
        ("tomato", "chat", ["g2"]),
        ("paste", "chat", ["g1", "g2"]),
        ("rice", "chat", ["g2"]),
        ("2", "names", ["g2"]),
    ],
)
def test_a_name_means_the_same_in_every_game(tmp_path, query, within, games):
    plans = "game,product,ingredient,hidden_from\ng1,soup,tomato paste,\ng2,soup,tomato,\ng2,soup,rice paste,\n"
    chat = "game,speaker,text\ng1,Ana,tomato paste at what a price\ng2,Ana,tomato and rice paste\n"
    assert list(search(load_corpus(write(tmp_path / "lab", plans=plans, chat=chat)), query, within)) == games
