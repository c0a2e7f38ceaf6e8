"""How our agents and the numbered choices word their actions."""

from collections.abc import Iterable

from cpa.environments.crafting.vocabulary import spoken


def joined(parts: Iterable[str]) -> str:
    return " + ".join(map(spoken, parts))


def making(parts: Iterable[str]) -> str:
    return f"make {joined(sorted(parts))}"


def question(product: str) -> str:
    return f"how do I make {spoken(product)}?"


def statement(product: str, parts: Iterable[str]) -> str:
    return f"{spoken(product)} is made from {joined(parts)}"


def admission(product: str) -> str:
    return f"I don't know how to make {spoken(product)}"
