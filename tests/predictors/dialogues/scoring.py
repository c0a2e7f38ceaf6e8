"""Scores the listener's belief on short dialogues. A language model wrote them and their expected meanings.

    python -m tests.predictors.dialogues.scoring FILE.toml [CORPUS]

prints those that it gets wrong, before any fit or after one on CORPUS. A dialogue is seen from player 1's side.
"""

import sys
import tomllib
from pathlib import Path

import cpa
from cpa.core.events import Utterance
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.lexicon import Lexicon
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.crafting.vocabulary import NO_MINE, spoken
from cpa.predictors import Listener

FOLDER = Path(__file__).parent
SLACK = 0.05


def plan_of(recipes, hidden, starting, **traits):
    nodes = [Node(product, recipe=tuple(parts)) for product, parts in recipes.items()]
    nodes += [Node(name) for name in hidden] + [Node(name, mine=NO_MINE) for name in starting]
    return Plan(tuple(nodes), **traits)


PLANS = {
    "blocks": plan_of(
        {
            "OBSIDIAN": ["MAGENTA_WOOL", "CYAN_WOOL"],
            "MAGENTA_WOOL": ["GOLD_BLOCK", "ORANGE_WOOL"],
            "CYAN_WOOL": ["EMERALD_BLOCK", "BLUE_WOOL"],
            "ORANGE_WOOL": ["YELLOW_WOOL", "BROWN_WOOL"],
            "IRON_BLOCK": ["BLACK_WOOL", "COBBLESTONE"],
        },
        ["GOLD_BLOCK", "EMERALD_BLOCK"],
        [
            "COBBLESTONE",
            *(f"{colour}_WOOL" for colour in ("BLUE", "YELLOW", "BROWN", "BLACK", "LIME", "GREEN", "WHITE")),
        ],
    ),
    "kitchen": plan_of(
        {
            "lasagne": ["tomato sauce", "béchamel", "pasta sheets", "pesto"],
            "béchamel": ["milk", "roux"],
            "roux": ["butter", "flour"],
            "pasta sheets": ["egg", "dough"],
            "dough": ["flour", "water", "salt"],
        },
        ["tomato sauce", "pesto"],
        [
            "milk",
            "butter",
            "flour",
            "egg",
            "water",
            "salt",
            "tomato",
            "garlic",
            "onion",
            "basil",
            "olive oil",
            "pine nuts",
        ],
        lexicon=Lexicon(is_minecraft=False),
        has_mindcraft_rules=False,
    ),
}


def read(path):
    return tomllib.loads(Path(path).read_text(encoding="utf-8"))["dialogue"]


def view_of(plan, lines):
    chat = tuple(Utterance(10 * number, int(line[0]), line[2:].strip()) for number, line in enumerate(lines))
    return CraftingGame("dialogue", 0, 1000, PLANS[plan], (frozenset(), frozenset()), chat, ()).view(1)


class Judge:
    def __init__(self, corpus=None):
        self.omk, self.pmk = (Listener(task) for task in ("omk", "pmk"))
        if corpus:
            self.omk.fit_on(corpus)
            self.pmk.load_state(self.omk.state())  # Both tasks fit the same belief.

    def recipes(self, view):
        """The predicted ingredients of each hidden product."""
        accepted = [edge for edge, (_, is_accepted) in self.omk.predict(view).items() if is_accepted]
        return {spoken(made): {spoken(part) for part, to in accepted if to == made} for made in view.plan.hidden}

    def chance(self, view, product, parts):
        """Of one whole recipe."""
        belief = self.omk.mind._belief(self.omk.inputs_for(view))
        place = list(map(spoken, view.plan.hidden)).index(product)
        row = [spoken(name) in parts for name in view.plan.materials]
        return belief.of_completions @ (belief.own.completions.takes[:, place] == row).all(1)

    def lacks(self, view):
        return {spoken(product): chance for (_, product), (chance, _) in self.pmk.predict(view).items()}

    def faults(self, dialogue):
        """Empty if the dialogue is wholly right."""
        view, silent = view_of(dialogue["plan"], dialogue["lines"]), view_of(dialogue["plan"], [])
        faults = []
        predicted = self.recipes(view)
        for product, parts in dialogue.get("recipes", {}).items():
            if predicted[product] != set(parts):
                faults.append(f"{product} is {sorted(predicted[product])}, not {parts}")
        for product, parts in dialogue.get("not_recipes", {}).items():
            before, after = (self.chance(shown, product, parts) for shown in (silent, view))
            if after > before / 2 + 1e-9 or predicted[product] == set(parts):
                faults.append(f"{product} = {parts} goes from {before:.3f} to {after:.3f}")

        before, after = self.lacks(silent), self.lacks(view)
        named = {spoken(name) for said in view.utterances for name in said.names}
        # Knowing one recipe makes it likelier that any other is lacked, so the yardstick is one that nobody named.
        unnamed = max((chance for product, chance in after.items() if product not in named), default=0)
        is_right = {
            "lacks": lambda product: after[product] > max(before[product] + SLACK, 0.5),
            "knows": lambda product: after[product] < min(before[product] - SLACK, 0.5),
            "not_lacks": lambda product: after[product] <= max(before[product], unnamed) + SLACK,
        }
        for meaning, holds in is_right.items():
            for product in dialogue.get(meaning, []):
                if not holds(product):
                    faults.append(f"{meaning} {product}: from {before[product]:.2f} to {after[product]:.2f}")
        return faults


def main(path, corpus=None):
    from cpa.predictors.listener.crafting.chat.conversation import read_chat

    judge, dialogues = Judge(corpus and cpa.load_corpus(corpus)), read(path)
    right = 0
    for dialogue in dialogues:
        faults = judge.faults(dialogue)
        right += not faults
        if faults:
            view = view_of(dialogue["plan"], dialogue["lines"])
            for line, reading in zip(dialogue["lines"], read_chat(view.utterances, view.plan, 1), strict=True):
                print(line, "⇒", "; ".join(claim.in_words for claim in reading.claims))
            print("   ✗", "; ".join(faults))
    print(f"{right} of {len(dialogues)} are wholly right.")


if __name__ == "__main__":
    main(*sys.argv[1:])
