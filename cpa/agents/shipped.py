"""The agents that come with the project."""

from importlib import import_module
from typing import NamedTuple

from cpa.agents.interface import Agent
from cpa.core.errors import CpaError

_ENVIRONMENTS = ("crafting", "matching")


class Shipped(NamedTuple):
    place: str  # Its module and class, with {} for the environment.
    title: str
    about: str


AGENTS = {
    "belief": Shipped(
        "{}.belief:Belief", "Belief", "keeps Listener's belief, and asks, tells or acts as it expects to save the most"
    ),
    "oracle": Shipped("{}.belief:Oracle", "Oracle", "is Belief, handed the truth about what its partner lacks"),
    "helpful": Shipped("{}.rules:Helpful", "Helpful", "is a short rule that asks, and tells what the partner may need"),
    "silent": Shipped("{}.rules:Silent", "Silent", "experiments, and never talks"),
    "tell-all": Shipped("{}.rules:TellAll", "Tell-all", "first says all that it knows"),
    "never-asks": Shipped("{}.rules:NeverAsks", "Never-asks", "is Helpful without its questions"),
    "misspeaks": Shipped("{}.rules:Misspeaks", "Misspeaks", "is Helpful, but some of what it tells is wrong"),
    "mimic": Shipped("{}.rules:Mimic", "Mimic", "is Helpful, in the words of the corpus's own players"),
    "prompted": Shipped("prompted:Prompted", "Language model", "is given the game as text"),
}
WITHOUT_PARTNER_MODEL = "belief-no-partner"  # Short for belief with partner=false.
BUILT_IN = ("belief", WITHOUT_PARTNER_MODEL, *(name for name in AGENTS if name not in ("belief", "prompted")))


def shipped_class(name: str, environment: str) -> type[Agent]:
    place = AGENTS[name].place
    if "{}" in place and environment not in _ENVIRONMENTS:
        raise CpaError(f"{name} does not play {environment} games. Name prompted, or an agent of your own.")
    module, _, class_name = place.format(environment).partition(":")
    cls: type[Agent] = getattr(import_module(f"cpa.agents.{module}"), class_name)
    return cls
