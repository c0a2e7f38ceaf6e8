"""Replies in free text. All are model-written."""

import pytest

from cpa.core.tasks import Task
from cpa.environments.crafting.environment import CRAFTING
from cpa.predictors.prompted.reading import read_answer, read_edges
from tests.support import BLUE, GOAL, GOLD, IRON, RED, SAND, tiny_game

VIEW = tiny_game().view(1)
GOLD_EDGES = {(RED, GOLD), (IRON, GOLD)}
BLUE_EDGES = {(IRON, BLUE), (SAND, BLUE)}
GOAL_EDGES = {(GOLD, GOAL), (BLUE, GOAL)}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Sure!\ngold block = red wool + iron block", GOLD_EDGES),
        ("<think>gold = red + sand?</think>Red + Iron = **Gold**", GOLD_EDGES),
        ("Here is the recipe:\n\n1. `gold block = red wool + iron block`", GOLD_EDGES),
        ("gold = red + iron\nGold cannot take soul sand and blue wool.", GOLD_EDGES),
        ("gold = red + iron, because blue takes the sand", GOLD_EDGES),
        ("gold = red + iron (my partner said so)", GOLD_EDGES),
        ("It can't be gold = red + sand. So gold = red + iron.", GOLD_EDGES),
        ("Is it gold = red + sand? No.\nAnswer: gold = red + iron", GOLD_EDGES),
        ("Based on the chat:\ngold block = red wool + iron block", GOLD_EDGES),
        ("The recipe is gold block = red wool + iron block.", GOLD_EDGES),
        ("gold = red + sand\nWait, that is wrong.", None),
        ("gold = red + sand\ngold = red + iron", None),
        ("gold = red + sand (not this one)", None),
        ("gold = red + sand or red + iron", None),
        ("gold is not red and sand", None),
        ("<think>Perhaps\ngold = red + sand\nbut", None),
        ("gold is shiny", None),
    ],
)
def test_recipes(reply, expected):
    assert read_edges(reply, VIEW, Task.OMK, CRAFTING) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("blue wool", BLUE_EDGES),
        ("Blue wool and obsidian.", BLUE_EDGES | GOAL_EDGES),
        ("- blue wool\n- obsidian", BLUE_EDGES | GOAL_EDGES),
        ("blue wool = iron block + soul sand", BLUE_EDGES),
        ("Blue wool. Your partner knows obsidian.", BLUE_EDGES),
        ("Your partner explained obsidian, so they have it.\n\nblue wool", BLUE_EDGES),
        ("Blue wool, because they told me obsidian.", BLUE_EDGES),
        ("They know:\n- obsidian\nLeft out:\n- blue wool", BLUE_EDGES),
        ("Obsidian, I note, was explained.\n**Answer:** blue wool", BLUE_EDGES),
        ("Recipes mentioned in the chat:\n- obsidian\n\nLeft out:\n- blue wool", BLUE_EDGES),
        ("Reasoning:\nThe partner asked.\n\nblue wool", BLUE_EDGES),
        ("Blue wool was left out of your partner's plan.", BLUE_EDGES),
        ("Blue wool as well as obsidian", BLUE_EDGES | GOAL_EDGES),
        ("Recipes your partner explained:\n- obsidian\n- blue wool\n\nSo none was left out.", None),
        ("Your partner already knows these.\nobsidian, blue wool", None),
        ("### Known\n- obsidian\n### Left out\n- blue wool", None),
        ("**Obsidian**\nThe partner explained it.\n\n**Blue wool**\nThe partner asked for it.", None),
        ("None, except blue wool", None),
        ("None.", set()),
        ("None. Your partner knows obsidian and blue wool.", set()),
        ("None, since they explained blue wool", set()),
        ("None of them - blue wool was explained.", set()),
        ("Your partner knows: obsidian, blue wool", None),
        ("Obsidian, blue wool and gold are all known.", None),
        ("obsidian (known)\nblue wool (left out)", None),
        ("obsidian\nblue wool - they asked", None),
        ("obsidian: none", None),
        ("They said nothing about blue wool.", None),
        ("<think>blue wool", None),
        ("", None),
    ],
)
def test_the_partners_gaps(reply, expected):
    assert read_edges(reply, VIEW, Task.PMK, CRAFTING) == expected


@pytest.mark.parametrize(
    ("task", "reply", "expected"),
    [
        ("status", "Yes, they have.", "YES"),
        ("status", "Yes, there is no doubt.", "YES"),
        ("status", "They said no such thing.\nAnswer: maybe", "MAYBE"),
        ("status", "**No**. They would say yes only after making it.", "NO"),
        ("status", "yes, no or maybe", None),
        ("status", "Yes they have.", "YES"),
        ("status", "No, wait, yes.", None),
        ("status", "No, sorry, I cannot answer that.", None),
        ("intention", "I'm not sure.", "NOT_SURE"),
        ("status", "No idea.", None),
        ("status", "<think>yes", None),
        ("intention", "Not sure", "NOT_SURE"),
        ("intention", "soul sand", SAND),
        ("intention", "Blue wool. They have made gold already.", BLUE),
        ("intention", "blue wool or gold", None),
    ],
)
def test_answers(task, reply, expected):
    assert read_answer(reply, VIEW, Task(task), CRAFTING) == expected
