"""The JSON in which a server is asked to reply."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cpa.core.environment import Environment
from cpa.core.events import Utterance
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.extensions.prompts import Prompts
from cpa.predictors.prompted.prompts import offered_answers


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """OpenAI's strict mode wants every property required, and no other allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _one_of(words: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def values_in(reply: str, key: str) -> list[Any]:
    """The value of `key` in each of the reply's JSON objects that has one."""
    values = []
    for start in (match.start() for match in re.finditer(r"\{", reply)):
        with suppress(ValueError, KeyError):
            values.append(json.JSONDecoder().raw_decode(reply, start)[0][key])
    return values


def answer_in(reply: str) -> Any:
    """The last. None if there is none."""
    return next(reversed(values_in(reply, "answer")), None)


@dataclass(frozen=True)
class Form:
    """For one view: {"answer": a word} for a ToM task, or {"answer": [a record for each edge]}."""

    view: View
    task: Task
    environment: Environment

    @property
    def _ends(self) -> dict[str, int]:
        """A record's fields, each with the end of an edge that it names."""
        source, target = self.environment.end_names
        return {target: 1} if Prompts.of(self.environment).names_targets_only(self.task) else {source: 0, target: 1}

    @property
    def instruction(self) -> str:
        if self.task.is_tom:
            return 'Write it as JSON alone: {"answer": "..."}'
        shape = json.dumps({"answer": [dict.fromkeys(self._ends, "...")]})
        each = " and ".join(self._ends)
        return f"Reply with JSON alone, as: {shape}. The list has an item for each {each}, and may be empty."

    @property
    def schema(self) -> dict[str, Any]:
        if self.task.is_tom:
            return object_schema({"answer": _one_of(list(offered_answers(self.view, self.task, self.environment)))})
        edges = candidates(self.view, self.task)
        fields = {
            field: _one_of(sorted({self.environment.spoken(edge[end]) for edge in edges}))
            for field, end in self._ends.items()
        }
        return object_schema({"answer": {"type": "array", "items": object_schema(fields)}})

    def edge_reply(self, edges: Set[Edge]) -> str:
        """The right reply, for a solved example."""
        rows = sorted({tuple(self.environment.spoken(edge[end]) for end in self._ends.values()) for edge in edges})
        return json.dumps({"answer": [dict(zip(self._ends, row, strict=True)) for row in rows]}, ensure_ascii=False)

    def _node(self, words: object, nodes: Sequence[str]) -> str | None:
        exact = [node for node in nodes if self.environment.spoken(node) == words]
        named = exact or self.view.plan.read(Utterance(0, self.view.player, str(words))).names
        return named[0] if len(named) == 1 and named[0] in nodes else None

    def edges(self, records: Sequence[object]) -> set[Edge] | None:
        """None unless every record names nodes of the plan."""
        plan = self.view.plan
        edges: set[Edge] = set()
        for record in records:
            if not isinstance(record, dict) or not record.keys() >= self._ends.keys():
                return None
            named = [self._node(record[field], (plan.sources, plan.targets)[end]) for field, end in self._ends.items()]
            match named:
                case [str(source), str(target)]:
                    edges.add((source, target))
                case [str(target)]:
                    edges |= {edge for edge in candidates(self.view, self.task) if edge[1] == target}
                case _:
                    return None
        return edges
