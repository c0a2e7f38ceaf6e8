"""Finds an agent by name, and makes one for each game. A user's code runs only once they have named it here."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cpa.agents.interface import Agent
from cpa.agents.reference import AgentRef
from cpa.agents.shipped import AGENTS, BUILT_IN, WITHOUT_PARTNER_MODEL, shipped_class
from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.files.workspace import folder, home, remove, write_json
from cpa.plugins import loader
from cpa.plugins.blame import blaming
from cpa.plugins.process import handle_for, in_fresh_process, passed
from cpa.plugins.source import file_of, source_of
from cpa.predictors.interface.predictor import validated_options

SIDES = ("a", "b")  # An option's name may begin with one, as in "a.partner".
_REMEDY = "Restore it, or name it again and start anew."

Options = Mapping[str, Any]


class Found(NamedTuple):
    agent: AgentRef
    option_names: Sequence[str]  # All that it has.


def _described(cls: type[Agent], name: str, options: Options, **fields: Any) -> Found:
    """It takes those of the `options` that it has."""
    names = list(cls.Options.model_fields)
    validated = validated_options(cls.Options, name, {key: value for key, value in options.items() if key in names})
    changed = validated.model_dump(mode="json", exclude_defaults=True)
    fields |= {"is_oracle": cls.is_oracle, "on_device": cls.on_device, "environments": list(cls.environments)}
    return Found(AgentRef(name, options=changed, **fields), names)


def _version(cls: type[Agent]) -> str:
    return digest([source_of(cls).digest, cls.version])


def _describe_file(source: str, options: Options) -> Found:
    """Runs the agent's code."""
    plugin = loader.load(source, Agent, "agent")
    name = source.rpartition(":")[2]
    with plugin.surroundings(), blaming(name, "agent"):
        return _described(plugin.cls, name, options, version=_version(plugin.cls), is_shipped=False, source=source)


def _find_passed(agent: type[Agent] | Agent, options: Options) -> Found:
    cls = agent if isinstance(agent, type) else type(agent)
    file = file_of(cls)
    source = f"{file}:{cls.__name__}" if file else ""
    fields = {"version": _version(cls), "is_shipped": False, "source": source, "handle": handle_for(agent)}
    if isinstance(agent, type):
        return _described(cls, cls.__name__, options, **fields)
    made_with = agent.options.model_dump() if hasattr(agent, "options") else {}
    return Found(_described(cls, cls.__name__, made_with, **fields).agent, ())


def _find_named(typed: str, environment: str, options: Options) -> Found:
    name = typed.lower().replace("_", "-")
    if name == WITHOUT_PARTNER_MODEL:
        name, options = "belief", {**options, "partner": False}
    if name in AGENTS:
        cls = shipped_class(name, environment)
        return _described(cls, name, options, version=str(cls.version))
    if typed.endswith(".py"):
        raise CpaError(f"{typed} names a file but no class. Write {typed}:Class.")
    place, _, class_name = typed.rpartition(":")
    if not place:
        hint = suggest(name, [*AGENTS, WITHOUT_PARTNER_MODEL])
        raise CpaError(f"{typed!r} is not an agent. {hint} Your own is named as file.py:Class or module:Class.")
    source = loader.full_source(place, class_name, Path.cwd())
    return in_fresh_process(partial(_describe_file, source, dict(options)))


def _find(agent: object, environment: str, options: Options) -> Found:
    if isinstance(agent, Agent) or (isinstance(agent, type) and issubclass(agent, Agent)):
        return _find_passed(agent, options)
    if not isinstance(agent, str):
        raise CpaError(f"{agent!r:.80} is not an agent. Give a name, file.py:Class, or a subclass of cpa.Agent.")
    return _find_named(agent.strip(), environment, options)


def find_sides(sides: Sequence[Sequence[object]], environment: str, options: Options) -> list[list[AgentRef]]:
    """The agents of each side. An option goes to all that have it, or with "a." or "b." before it to one side."""
    agents, known = [], set[str]()
    for side, named in zip(SIDES, sides, strict=False):
        prefix = f"{side}."
        own = {name[len(prefix) :]: value for name, value in options.items() if name.lower().startswith(prefix)}
        found = [_find(agent, environment, {**options, **own}) for agent in named]
        agents.append([each.agent for each in found])
        for agent in agents[-1]:
            agent.require_plays(environment)
        for name in (name for each in found for name in each.option_names):
            known |= {name, prefix + name, prefix.upper() + name}
    if unknown := sorted(options.keys() - known):
        hint = suggest(unknown[0], sorted(name for name in known if "." not in name)) or "Leave it out."
        raise CpaError(f"No agent here takes the option {unknown[0]!r}. {hint}")
    return agents


def find(agent: object, environment: str, options: Options | None = None) -> AgentRef:
    """A shipped agent's name, "file.py:Class", "module:Class", a class or an object."""
    return find_sides([[agent]], environment, options or {})[0][0]


def environments_of(agent: object, options: Options, default: str) -> Sequence[str]:
    """Those that it declares, or else the `default`."""
    return _find(agent, default, options).agent.environments or [default]


def built_in(environment: str) -> list[AgentRef]:
    """The shipped agents that need no options, and no model."""
    return [find(name, environment) for name in BUILT_IN]


def _record_path(agent: AgentRef, environment: str) -> Path:
    """An edited file takes the place of its earlier version."""
    return home() / "agents" / f"{environment}-{digest([agent.source, agent.name, agent.options])}.json"


def remember(agent: AgentRef, environment: str) -> None:
    """For one that the user has just named. Workers may then load it, and Play offers it."""
    if agent.needs_own_process and not agent.handle:
        write_json(folder("agents") / _record_path(agent, environment).name, asdict(agent))


def forget(agent: AgentRef, environment: str) -> None:
    remove(_record_path(agent, environment))


def named(environment: str = "*") -> list[AgentRef]:
    """The users' agents and language models that were named here for these games, each as it was then."""
    agents = []
    for path in (home() / "agents").glob(f"{environment}-*.json"):
        with suppress(OSError, ValueError, TypeError):
            agents.append(AgentRef(**json.loads(path.read_bytes())))
    return sorted(agents, key=lambda agent: agent.called.words)


def require_named(agents: Sequence[AgentRef]) -> None:
    """A stored job may come from anyone, so its own record of a file or a server is never trusted."""
    for agent in (agent for agent in agents if agent.needs_own_process and agent.handle not in passed):
        if not any(record == agent and record.source == agent.source for record in named()):
            raise CpaError(f"{agent.called} has changed since then, or was never named here. {_REMEDY}")


def handles_of(agents: Sequence[AgentRef]) -> list[str]:
    """What a fresh process must be given of this one, to find the agents."""
    return [agent.handle for agent in agents if agent.handle in passed]


class Maker(NamedTuple):
    cls: type[Agent]
    make: Callable[[], Agent]
    surroundings: Callable[[], AbstractContextManager[Any]] = nullcontext  # Within them, its helpers can be imported.


def maker_of(agent: AgentRef, environment: str) -> Maker:
    given = shipped_class(agent.name, environment) if agent.is_shipped else passed.get(agent.handle)
    if isinstance(given, Agent):
        return Maker(type(given), partial(deepcopy, given))
    if given:
        return Maker(given, partial(given, **agent.options))
    plugin = loader.load(agent.source, Agent, "agent")
    if _version(plugin.cls) != agent.version:
        raise CpaError(f"{agent.source} has changed since this was asked for. {_REMEDY}")
    return Maker(plugin.cls, partial(plugin.cls, **agent.options), plugin.surroundings)
