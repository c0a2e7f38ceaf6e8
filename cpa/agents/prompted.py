"""A language model as an agent: the observation goes in as text, and an action comes out."""

import re
from functools import cache

from cpa.agents.interface import Agent
from cpa.core.turns import Observation
from cpa.predictors.interface.options import option
from cpa.predictors.prompted import ModelOptions
from cpa.predictors.prompted.reading import without_reasoning
from cpa.predictors.prompted.writer import Writer

_ACTION_LINE = re.compile(
    r"^\W*(?:action\W+)?((?:say|make|pass|propose|accept|reject)\b.*?)[`*\s]*$", re.IGNORECASE | re.MULTILINE
)
_QUOTED_LETTERS = 300

_writer = cache(Writer)  # A server's client is slow to make, and remembers which parameters were refused.


class Prompted(Agent):
    class Options(ModelOptions):
        max_tokens: int | None = option(None, "Of a reply, reasoning included. By default the model's own.", ge=1)

    on_device = True
    keeps_state = False

    def act(self, observation: Observation) -> str:
        writer = _writer(self.options.name, self.options.endpoint, self.options.max_tokens)
        writer.forget_faulty_replies()
        reply = writer.reply([{"role": "user", "content": observation.text}], self.device)
        answer = without_reasoning(reply.text).strip()
        self.reason = (
            f"The model wrote{', until it was cut off' if reply.is_cut_off else ''}: {answer[:_QUOTED_LETTERS]}"
        )
        if reply.is_cut_off:  # Its last line may be half an action.
            answer = answer.rpartition("\n")[0]
        # A model that thinks aloud comes to its action last.
        lines = _ACTION_LINE.findall(answer)
        return str(lines[-1]) if lines else answer
