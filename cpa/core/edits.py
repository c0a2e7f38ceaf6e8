"""Changes to a copy of a view, for asking "what if?"."""

from dataclasses import dataclass, replace

from cpa.core.events import Message, Utterance
from cpa.core.view import View


@dataclass(frozen=True)
class Edit:
    removed: tuple[int, ...] = ()  # Places in the game's chat.
    added: tuple[Utterance, ...] = ()
    off: tuple[str, ...] = ()  # Modalities and ToM tasks that the model is denied.
    until: int | None = None
    before_questions: bool = False  # The questions of the last second have not been asked yet.
    changed: tuple[tuple[int, Utterance], ...] = ()  # By place, which each keeps among the messages of its second.

    def messages(self, view: View) -> list[Message]:
        """By place: the view's, with the changes and the removed ones, and then those that were added."""
        messages = [*view.utterances, *map(view.plan.read, self.added)]
        for place, said in self.changed:
            messages[place] = view.plan.read(said)
        return messages

    def apply(self, view: View) -> View:
        kept = [said for place, said in enumerate(self.messages(view)) if place not in self.removed]
        chat = sorted(kept, key=lambda said: said.second) if self.added or self.changed else kept
        view = replace(view, utterances=tuple(chat)).without(self.off)
        if self.until is not None:
            view = view.until(self.until)
        if self.before_questions:
            earlier = (question for question in view.questions if view.step(question.second) < view.duration - 1)
            view = replace(view, questions=tuple(earlier))
        return view
