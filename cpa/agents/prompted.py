"""A language model as an agent: the observation goes in as text, and an action comes out."""

from functools import cached_property

from cpa.agents.interface import Agent
from cpa.core.turns import Observation
from cpa.predictors.interface.options import option
from cpa.predictors.prompted import ModelOptions
from cpa.predictors.prompted.reading import without_reasoning
from cpa.predictors.prompted.replies import replies_to_use
from cpa.predictors.prompted.structured import object_schema, values_in
from cpa.predictors.prompted.writer import Writer

_FORM = 'Write it as JSON alone: {"action": "..."}'
_SCHEMA = object_schema({"action": {"type": "string"}})
_UNREADABLE = ""  # No rule takes it as an action.
_QUOTED_LETTERS = 300


def action_in(answer: str) -> str:
    """The one action that is given as JSON, or a reply of one line. A guess would put our faults into its score."""
    given = values_in(answer, "action")
    if not given:
        return answer if len(answer.splitlines()) == 1 else _UNREADABLE
    is_one_action = isinstance(given[0], str) and all(action == given[0] for action in given)
    return str(given[0]) if is_one_action else _UNREADABLE


class Prompted(Agent):
    class Options(ModelOptions):
        max_tokens: int | None = option(None, "Of a reply, reasoning included. By default the model's own.", ge=1)

    on_device = True
    keeps_state = False
    version = 2

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self.options.name, self.options.endpoint, self.options.max_tokens)

    def act(self, observation: Observation) -> str:
        chat = [{"role": "user", "content": f"{observation.text} {_FORM}"}]
        reply = self._writer.reply(replies_to_use(), chat, self.device, _SCHEMA)
        answer = without_reasoning(reply.text).strip()
        self.reason = (
            f"The model wrote{', until it was cut off' if reply.is_cut_off else ''}: {answer[:_QUOTED_LETTERS]}"
        )
        return _UNREADABLE if reply.is_cut_off else action_in(answer)
