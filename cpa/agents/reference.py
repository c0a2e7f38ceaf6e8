"""An agent as a job or a page names it: plain data, with which no code is loaded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cpa.agents.shipped import AGENTS, WITHOUT_PARTNER_MODEL
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.names import Name, with_details

_WITHOUT_PARTNER = {"partner": False}


@dataclass(frozen=True)
class AgentRef:
    name: str
    version: str  # For a user's agent, a digest of its source.
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # Those that are not at their default.
    is_shipped: bool = True
    is_oracle: bool = False
    on_device: bool = False
    environments: list[str] = field(default_factory=list, compare=False)  # Empty for any.
    source: str = field(default="", compare=False)  # "file.py:Class" or "module:Class". Empty in a notebook.
    handle: str = field(default="", compare=False)  # If it was passed in Python, its name in that process.

    @property
    def id(self) -> str:
        return digest([self.name, self.version, self.options, self.is_shipped])

    def require_plays(self, environment: str) -> None:
        if self.environments and environment not in self.environments:
            raise CpaError(f"{self.name} does not play {environment} games. Choose {self.environments[0]} games.")

    @property
    def needs_own_process(self) -> bool:
        """It runs a user's code, loads torch or calls a server, and a page does none of these."""
        return not self.is_shipped or self.is_language_model

    @property
    def is_language_model(self) -> bool:
        return self.is_shipped and self.name == "prompted"

    @property
    def lacks_partner_model(self) -> bool:
        return self.is_shipped and self.name == "belief" and self.options == _WITHOUT_PARTNER

    @property
    def called(self) -> Name:
        if self.lacks_partner_model:
            return Name(WITHOUT_PARTNER_MODEL, "Belief (no partner model)")
        details = [f"{name}={value}" for name, value in self.options.items()]
        if self.is_shipped:
            return Name(with_details(self.name, details), with_details(AGENTS[self.name].title, details))
        label = with_details(self.name, [*details, "oracle"] if self.is_oracle else details)
        return Name(label, label)


def told_apart(agents: Sequence[AgentRef]) -> list[AgentRef]:
    """For showing: where classes of one name lie in several files, each gets its folder and file."""
    sources = defaultdict(set)
    for agent in agents:
        sources[agent.name].add(agent.source)
    return [
        replace(agent, name="/".join(Path(agent.source).parts[-2:]))
        if agent.source and len(sources[agent.name]) > 1
        else agent
        for agent in agents
    ]


def team_name(agents: Sequence[AgentRef]) -> Name:
    first, second = (agent.called for agent in told_apart(agents))
    return Name(f"{first.label}+{second.label}", f"{first} with {second}")
