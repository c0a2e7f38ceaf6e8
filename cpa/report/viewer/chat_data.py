"""Messages as the JSON that cpa/web/viewer shows. types.js there describes it."""

from collections.abc import Collection, Mapping, Sequence

from cpa.core.environment import Environment
from cpa.core.events import Message
from cpa.environments.extensions.wording import Wording
from cpa.report.viewer.picture_data import Json

NOT_UNDERSTOOD = "Not understood as a claim"


def _words(said: Message, environment: Environment) -> list[Json]:
    """Those that were read as a name have its colour."""
    pieces: list[Json] = []
    done = 0
    for name, start, end in said.mentions:
        about = f"read as {environment.spoken(name)}"
        pieces.append({"text": said.text[done:start]})
        pieces.append({"text": said.text[start:end], "colour": environment.colour(name), "about": about})
        done = end
    return [*pieces, {"text": said.text[done:]}]


def sent_at(second: int, text: str, environment: Environment) -> str:
    """Without a clock, a move with no words has no number of its own."""
    when = Wording.of(environment).when(second)
    return when if text or environment.has_clock else f"after {when}"


def _about(said: Message, environment: Environment) -> str:
    parts = [sent_at(said.second, said.text, environment), f"player {said.speaker}"]
    if said.move:
        words = Wording.of(environment).move_words(said.move)
        parts.append(f"label: {words}" if said.text else words)
    return " · ".join(parts)


def messages_data(
    chat: Sequence[Message],
    environment: Environment,
    read: Mapping[int, Sequence[str]],
    *,
    added: Collection[int] = (),
    removed: Collection[int] = (),
) -> list[Json]:
    """In order of time. `read`, `added` and `removed` go by a message's place."""
    messages = []
    for place, said in sorted(enumerate(chat), key=lambda item: item[1].second):
        lines = read.get(place, [])
        # Most other messages without a claim are small talk, which needs no line of its own.
        expects_claim = place in read and said.text and (said.names or place in added)
        messages.append(
            {
                "place": place,
                "speaker": said.speaker,
                "words": _words(said, environment),
                "names": said.names,
                "about": _about(said, environment),
                "readings": [NOT_UNDERSTOOD] if expects_claim and not lines else lines,
                "removed": place in removed,
            }
        )
    return messages
