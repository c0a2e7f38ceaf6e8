"""What pages say about crafting."""

from typing import Any

from cpa.core.corpus import Corpus
from cpa.environments.crafting.vocabulary import MINES, MOVE_WORDS, STATES_RECIPE
from cpa.environments.extensions.wording import Wording

_NOTES = {
    "human-moves": "human-moves is no benchmark. Its move labels describe people's chat, but its plans were derived "
    "from that chat and its text comes from templates, so listening pays more here than it may on the real logs.",
    "human-chat": "People's chat, reconstructed plans. Which player lacked each recipe was partly guessed, so scores "
    "on what the partner lacks (PMK) are uncertain, and cannot show whether the in-game answers help there.",
}
# By content, since a co-author's copy may have any name.
_NAMES = {"172f05d8bd60b446": "human-chat", "a724e923ca3c2812": "human-moves"}
_ARROWS = "The players make the item on top, and each lacks some recipes. An arrow runs from ingredient to product."


class CraftingWording(Wording):
    introduction = "In **MindCraft**, two players each hold part of a crafting plan and chat to finish it."
    edges_note = f"{_ARROWS} The tab on a material names its tool."
    timeline_note = "On the slider a dot is a message, a star a stated recipe, and a diamond an in-game question."
    scores_note = (
        "Move labels are notes on what each message does. They were written with the plan in view and know more "
        "than was said, so a score from them is an upper bound. "
        "A rule that reads no chat shows what the plan's shape alone gives away."
    )
    moves_caution = "were written with the plan in view, so they can give the answer away"
    questions_note = (
        "The players have no score here: that takes a question which both have answered, and there is none."
    )
    moves_help = "It reads the move and its materials, of which a recipe's product comes first."
    key_move = STATES_RECIPE

    @property
    def move_arguments(self) -> tuple[str, ...]:
        return (*self.environment.names, *MINES, *self.environment.tools)

    def move_name(self, name: str) -> str:
        return MOVE_WORDS.get(name, name)

    def note(self, corpus: Corpus) -> str:
        return _NOTES.get(corpus.name) or _NOTES.get(_NAMES.get(corpus.digest, ""), "")


class OwnWordsWording(CraftingWording):
    introduction = "In these games, two players each hold part of a crafting plan and chat to finish it."

    def __init__(self, environment: Any) -> None:
        super().__init__(environment)
        if not environment.tools:
            self.edges_note = _ARROWS
