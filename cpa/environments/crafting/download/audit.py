"""Checks a copy of the real corpus against what was published, and our guess about speakers against its chat."""

from collections.abc import Sequence
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.reader import DIFFERS, DISTRUST
from cpa.core.splits import SPLITS
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.vocabulary import STATES_RECIPE

PUBLISHED = {"games": 162, "training": 96, "validation": 33, "test": 33}


def stated_recipes(games: Sequence[CraftingGame]) -> dict[str, int]:
    """How many whole recipes were stated, how many match the plan, and how many of those the speaker was shown.

    Only recipes hidden from one player tell the speakers apart, so those are counted on their own too.
    """
    counts = dict.fromkeys(("stated", "match_plan", "known_to_speaker", "one_sided", "one_sided_known"), 0)
    for game in games:
        for said in game.utterances:
            if not said.move or said.move.name != STATES_RECIPE:
                continue
            product, *parts = said.move.args
            if product in game.plan.recipes and all(parts):
                matches = set(parts) == set(game.plan.recipes[product])
                known = matches and product not in game.hidden[said.speaker - 1]
                one_sided = matches and any(product in hidden for hidden in game.hidden)
                for name, holds in zip(counts, (True, matches, known, one_sided, one_sided and known), strict=True):
                    counts[name] += holds
    return {"games": len(games), **counts}


def audit(corpus: Corpus) -> dict[str, Any]:
    found = {"games": len(corpus.games), **{split: len(corpus.part(split)) for split in SPLITS}}
    return {
        **found,
        "differences": [
            f"{name}: {found[name]} here, {count} published"
            for name, count in PUBLISHED.items()
            if found[name] != count
        ],
        "recipes": {
            name: stated_recipes([game for game in crafting_games(corpus.games) if game.swapped == swapped])
            for name, swapped in (("plain", False), ("swapped", True))
        },
    }


def audit_lines(report: dict[str, Any]) -> list[str]:
    lines = [f"{DIFFERS}: {text}." for text in report["differences"]]
    lines = lines or ["162 games, split 96/33/33, as published."]
    for name, counts in report["recipes"].items():
        lines.append(
            "In {games} {name} games, {stated} recipes were stated: {match_plan} match the plan, "
            "and the speaker had been shown {known_to_speaker} of those "
            "({one_sided_known} of the {one_sided} that only one player was shown).".format(name=name, **counts)
        )
        if 2 * counts["one_sided_known"] < counts["one_sided"]:
            lines.append(f"So the speakers of {name} games are probably the wrong way round. {DISTRUST}")
    return lines
