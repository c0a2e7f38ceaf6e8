"""How a game's materials are named in its chat."""

from dataclasses import dataclass
from functools import cached_property

from cpa.core.events import Mention, Message
from cpa.environments.crafting.mentions import GOAL_NAMES, mentions
from cpa.environments.names import Aliases, find_names, without_overlaps


@dataclass(frozen=True)
class Lexicon:
    is_minecraft: bool = True  # Its blocks have nicknames and look-alikes that we know.
    aliases: Aliases = ()  # The corpus's own.

    def find(self, text: str, materials: tuple[str, ...]) -> tuple[Mention, ...]:
        """Each place where the text names one of a plan's `materials`, the first of which is its goal."""
        if self.is_minecraft and not self.aliases:
            return mentions(text, materials)
        own = find_names(text, materials, self.aliases, tuple((word, materials[0]) for word in GOAL_NAMES))
        if not self.is_minecraft:
            return own
        spellings = {alias.casefold() for alias, _ in self.aliases}
        aliased = [mention for mention in own if text[mention.start : mention.end].casefold() in spellings]
        return without_overlaps([*aliased, *mentions(text, materials)])


MINECRAFT_NAMES = Lexicon()


@dataclass(frozen=True)
class CraftingMessage(Message):
    plan_materials: tuple[str, ...] = ()
    lexicon: Lexicon = MINECRAFT_NAMES

    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        return self.lexicon.find(self.text, self.plan_materials)

    @property
    def materials(self) -> tuple[str, ...]:
        """The plan's materials that the text names, each once, in order."""
        return self.names
