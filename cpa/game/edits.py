"""Changes to a copy of a view, for asking "what if?"."""

from dataclasses import dataclass, replace

from cpa.game.events import Utterance
from cpa.game.game import View


@dataclass(frozen=True)
class Edit:
    removed: tuple[int, ...] = ()  # Places in the game's chat. A changed message is removed and added.
    added: tuple[Utterance, ...] = ()
    off: tuple[str, ...] = ()  # Modalities and ToM tasks that the model is denied.
    until: int | None = None

    def apply(self, view: View) -> View:
        kept = [said for place, said in enumerate(view.utterances) if place not in self.removed]
        chat = sorted([*kept, *self.added], key=lambda said: said.second) if self.added else kept
        if "M" in self.off:
            chat = [replace(said, move=None) for said in chat]
        if "D" in self.off:
            chat = [replace(said, text="") for said in chat]
        view = replace(view, utterances=tuple(chat), video=None if "V" in self.off else view.video)
        return view if self.until is None else view.until(self.until)
