"""Scores the listener claim by claim, on loosely worded chat. A language model wrote it and its meanings.

    python -m tests.predictors.dialogues.claims FILE.toml [CORPUS]

prints the claims that it does not read rightly, with the weights of the agent `belief`, or after a fit on CORPUS.
"""

import sys
from collections import Counter
from dataclasses import replace

import cpa
from cpa.agents.matching import belief
from cpa.core.events import Utterance
from cpa.environments.crafting.vocabulary import spoken
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.vocabulary import CELL_COUNT, REVIEWERS
from cpa.predictors import Listener
from tests.predictors.dialogues.scoring import Judge, read, view_of

RIGHT, WRONG_WAY, MISSED = "right", "wrong way", "missed"
NOTABLE = 0.02  # The least change of a probability that the viewer shows.
NOTABLE_VALUE = 1  # The same for the expected value of a cell, which runs from 0 to 99.
BLIND = MatchingGame("1", 9, (50,) * CELL_COUNT, (frozenset(), frozenset()), (1, 1), ())


def outcome(change, least, is_whole=True):
    """`change` counts in the direction that was meant."""
    return WRONG_WAY if change < -least else RIGHT if change > least and is_whole else MISSED


class CraftingClaims(Judge):
    def edge(self, view, product, part):
        chances = {(spoken(a), spoken(b)): chance for (a, b), (chance, _) in self.omk.predict(view).items()}
        return chances[part, product]

    def outcomes(self, dialogue):
        view, silent = view_of(dialogue["plan"], dialogue["lines"]), view_of(dialogue["plan"], [])
        for product, parts in dialogue.get("recipes", {}).items():
            rise = min(self.edge(view, product, part) - self.edge(silent, product, part) for part in parts)
            is_predicted = self.recipes(view)[product] == set(parts)
            yield product, RIGHT if is_predicted else outcome(rise, NOTABLE, is_whole=False)
        for product, parts in dialogue.get("not_recipes", {}).items():
            before, after = (self.chance(shown, product, parts) for shown in (silent, view))
            yield product, RIGHT if after <= before / 2 else outcome(before - after, NOTABLE, is_whole=False)
        for product, parts in dialogue.get("without", {}).items():
            for part in parts:
                before, after = (self.edge(shown, product, part) for shown in (silent, view))
                yield product, RIGHT if after <= before / 2 else outcome(before - after, NOTABLE, is_whole=False)
        before, after = self.lacks(silent), self.lacks(view)
        for product in dialogue.get("lacks", []):
            yield product, outcome(after[product] - before[product], NOTABLE, after[product] > 0.5)
        for product in dialogue.get("knows", []):
            yield product, outcome(before[product] - after[product], NOTABLE, after[product] < 0.5)


class MatchingClaims:
    """The player sees no cell, and a claim counts by the value that they then expect."""

    def __init__(self, corpus=None):
        self.listener = Listener("omk", environment="matching")
        if corpus:
            self.listener.fit_on(corpus)
        else:
            self.listener.mind.model = belief._MODEL

    def values(self, lines):
        chat = tuple(Utterance(number, int(line[0]), line[2:].strip()) for number, line in enumerate(lines, 1))
        view = replace(BLIND, utterances=chat).view(1)
        expected = self.listener.mind._belief(self.listener.inputs_for(view)).expected_values
        first_names = {name: name.split()[0] for name in REVIEWERS}
        return {
            f"{first_names[row]} {paper}": value for (row, paper), value in zip(view.plan.grid, expected, strict=True)
        }

    def outcomes(self, dialogue):
        # My own question moves the belief too, so the yardstick is the chat without the partner.
        before = self.values([line for line in dialogue["lines"] if line[0] == "1"])
        after = self.values(dialogue["lines"])
        for cell in dialogue.get("up", []):
            yield cell, outcome(after[cell] - before[cell], NOTABLE_VALUE)
        for cell in dialogue.get("down", []):
            yield cell, outcome(before[cell] - after[cell], NOTABLE_VALUE)
        for cell in dialogue.get("not_up", []):
            yield cell, WRONG_WAY if after[cell] - before[cell] > NOTABLE_VALUE else RIGHT


def scored(path, corpus=None):
    """Each claim's dialogue, subject and outcome."""
    dialogues = read(path)
    judge = (CraftingClaims if "plan" in dialogues[0] else MatchingClaims)(corpus)
    return [(dialogue, *judged) for dialogue in dialogues for judged in judge.outcomes(dialogue)]


def main(path, corpus=None):
    claims = scored(path, corpus and cpa.load_corpus(corpus))
    for dialogue, subject, result in claims:
        if result != RIGHT:
            print(f"{result}, on {subject}:", " / ".join(dialogue["lines"]))
    counts = Counter(result for *_, result in claims)
    shares = (f"{result} {counts[result] / len(claims):.1%}" for result in (RIGHT, WRONG_WAY, MISSED))
    print(f"Of {len(claims)} claims: {', '.join(shares)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
