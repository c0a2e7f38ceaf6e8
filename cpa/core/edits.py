"""Changes to a copy of a view, for asking "what if?"."""

from dataclasses import dataclass, replace

from cpa.core.events import Utterance
from cpa.core.view import View


@dataclass(frozen=True)
class Edit:
    removed: tuple[int, ...] = ()  # Places in the game's chat. A changed message is removed and added.
    added: tuple[Utterance, ...] = ()
    off: tuple[str, ...] = ()  # Modalities and ToM tasks that the model is denied.
    until: int | None = None
    before_questions: bool = False  # The questions of the last second have not been asked yet.

    def apply(self, view: View) -> View:
        kept = [said for place, said in enumerate(view.utterances) if place not in self.removed]
        added = [view.plan.read(said) for said in self.added]
        chat = sorted([*kept, *added], key=lambda said: said.second) if added else kept
        view = replace(view, utterances=tuple(chat)).without(self.off)
        if self.until is not None:
            view = view.until(self.until)
        if self.before_questions:
            earlier = (question for question in view.questions if view.step(question.second) < view.duration - 1)
            view = replace(view, questions=tuple(earlier))
        return view
