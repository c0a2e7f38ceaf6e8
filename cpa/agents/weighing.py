"""What the agents with a belief share: they weigh their actions, and take the best."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cpa.agents.interface import Agent
from cpa.core.events import Message
from cpa.core.turns import Observation
from cpa.predictors.interface import options
from cpa.predictors.interface.options import option

# The readers of the chat must find no claim in it.
NOT_UNDERSTOOD = "That was unclear to me. Please rephrase."
_POLITE_WORDS = (
    "hi|hello|hey|there|ready|thanks|thank you|thx|ty|np|lol|ok|okay|k|kk|alright|done|got it|yes|yeah|yep|no|sure|"
    "looks|sounds|works|that|great|cool|nice|good|fine|perfect|deal|agreed|to me|for me|go ahead|let's do it|let's go|"
    "all|on my side"
)
_PLEASANTRY = re.compile(rf"\W*(?:(?:{_POLITE_WORDS})\b\W*)*", re.IGNORECASE)


class Choice(NamedTuple):
    saving: float  # What it is expected to save, in the environment's own unit.
    action: str
    reason: str


class Believer(Agent):
    class Options(options.Options):
        partner: bool = option(True, "Whether the chat tells it anything about what the partner lacks.")

    keeps_state = False
    version = 2


def last_heard(observation: Observation) -> Message | None:
    """The message that the partner has just sent, if their turn was one."""
    if observation.turns and observation.turns[-1].message and observation.turns[-1].player != observation.view.player:
        return observation.view.utterances[-1]
    return None


def is_unclear(said: Message | None, claims: Sequence[object]) -> bool:
    """Whether the message meant more than a greeting, and yet gave no claim."""
    if said is None or claims:
        return False
    return not _PLEASANTRY.fullmatch(said.text.replace(NOT_UNDERSTOOD, ""))


def with_apology(action: str) -> str:
    """A message, or a pass, that also says that the last one was not understood."""
    if action == "pass":
        return f"say {NOT_UNDERSTOOD}"
    return action.replace("say ", f"say {NOT_UNDERSTOOD} ", 1) if action.startswith("say ") else action
