"""Draws a plan, and which recipes each player lacks."""

from random import Random

from cpa.environments.crafting.plan import MAX_USES, Node, Plan
from cpa.environments.crafting.vocabulary import MATERIALS, MINES, TOOLS


def draw_plan(rng: Random) -> Plan:
    while True:
        crafted = rng.choices((3, 4, 5), (30, 38, 32))[0]
        mined = rng.randint(max(2, crafted - 2), crafted)
        size = crafted + mined
        # Ingredients come later in the list than their products, which rules out cycles.
        parts: list[list[int]] = [[] for _ in range(crafted)]
        for node in range(1, size):
            parts[rng.choice([p for p in range(min(node, crafted)) if len(parts[p]) < 2])].append(node)
        for product, recipe in enumerate(parts):
            while len(recipe) < 2:
                spare = [node for node in range(product + 1, size) if node not in recipe]
                recipe += rng.choices(spare, [3 if node >= crafted else 1 for node in spare])
            rng.shuffle(recipe)
        if all(sum(node in recipe for recipe in parts) <= MAX_USES for node in range(size)):
            break
    names, mines = rng.sample(MATERIALS, size), rng.sample(MINES, mined)
    tools = rng.sample(TOOLS, rng.choice((2, 3, 3)))
    nodes = [Node(names[n], rng.choice(tools), recipe=(names[a], names[b])) for n, (a, b) in enumerate(parts)]
    nodes += [Node(name, rng.choice(tools), mine=mine) for name, mine in zip(names[crafted:], mines, strict=True)]
    return Plan(tuple(nodes))


def draw_hidden(rng: Random, plan: Plan) -> tuple[frozenset[str], frozenset[str]]:
    """One or two recipes each, never the goal's and never the same one. A few games hide none."""
    products = [product for product in plan.recipes if product != plan.goal]
    rng.shuffle(products)
    if rng.random() < 0.03:
        return frozenset(), frozenset()
    counts = [1, 1]
    for player in rng.sample((0, 1), 2):
        if sum(counts) < len(products) and rng.random() < 0.25:
            counts[player] += 1
    return frozenset(products[: counts[0]]), frozenset(products[counts[0] : sum(counts)])
