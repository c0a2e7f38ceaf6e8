import pytest

from cpa.environments.crafting.lexicon import CraftingMessage
from cpa.environments.crafting.mentions import mentions
from cpa.environments.crafting.vocabulary import MATERIALS

BY_WORD = {name.split("_")[0].lower(): name for name in MATERIALS}


def named(text, plan=None):
    materials = tuple(BY_WORD[word] for word in plan.split()) if plan else MATERIALS
    return " ".join(name.split("_")[0].lower() for name in CraftingMessage(0, 1, text, None, materials).materials)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("put Gold Block on grey to get soul sand", "gold gray soul"),
        ("red stone + red wool = obsidain", "redstone red obsidian"),
        ("cran, dimand, gery, bue, cobb, cyanwool, laplice", "cyan diamond gray blue cobblestone lapis"),
        ("yelow+ornage->majenta", "yellow orange magenta"),
        ("emrald, whtie, blak, borwn, irn, glod, obsi, rde", "emerald white black brown iron gold obsidian red"),
        ("lime green wool", "lime"),
        ("line wool and read wool", "lime red"),
        ("GOLD_BLOCK, goldblock, golden blocks", "gold"),
        ("my iron picaxe, gold hoe, diamond shovle and golden axe break IRON_BLOCK", "iron"),
        ("iron, pick it up", "iron"),
        ("good time, i can't go back while you read and write", ""),
        ("ready? i'm tired, hold the line", ""),
    ],
)
def test_names_as_people_type_them(text, expected):
    assert named(text) == expected


@pytest.mark.parametrize(
    ("text", "plan", "expected"),
    [
        ("the goal needs red", "gold red", "gold red"),
        ("that gives the target block", "red gold", "red"),
        ("obsidian and gold", "gold red", "gold"),
        ("the green one", "gold lime", "lime"),
        ("the green one", "gold lime green", "green"),
        ("green wool", "gold lime", ""),
        ("gre", "gold green", "green"),
    ],
)
def test_only_the_plans_materials_are_found_and_the_first_is_the_goal(text, plan, expected):
    assert named(text, plan) == expected


def test_a_mention_spans_the_whole_name():
    text = "Lime green wool on the cobble stone, then soul and gold"
    spans = [text[start:end] for _, start, end in mentions(text, MATERIALS)]
    assert spans == ["Lime green wool", "cobble stone", "soul", "gold"]
