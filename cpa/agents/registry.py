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
from cpa.plugins.blame import blaming
from cpa.plugins.loader import ModelModules
from cpa.plugins.process import call_in_host
from cpa.plugins.source import full_source
from cpa.predictors.custom.class_digest import class_digest
from cpa.predictors.interface.predictor import validated_options

SIDES = ("a", "b")  # An option's name may begin with one, as in "a.partner".
_REMEDY = "Restore it, or name it again and start anew."

Options = Mapping[str, Any]
_passed: dict[str, Callable[..., Agent]] = {}  # The classes and objects that were passed in Python, by their version.
_named_in_this_process: dict[tuple[str, str], AgentRef] = {}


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


def _describe_file(source: str, options: dict[str, Any]) -> tuple[dict[str, Any], Sequence[str]]:
    """Runs the agent's code."""
    modules = ModelModules(source, Agent, "agent")
    cls = modules.load_class()
    fields = {"version": digest([modules.code, cls.version]), "is_shipped": False, "source": source}
    with modules.active(), blaming(cls.__name__, what="agent"):
        found = _described(cls, modules.class_name, options, **fields)
    return asdict(found.agent), found.option_names


def _find_passed(agent: type[Agent] | Agent, options: Options) -> Found:
    version = class_digest(agent)
    fields = {"version": version, "is_shipped": False}
    if isinstance(agent, type):
        _passed[version] = agent
        return _described(agent, agent.__name__, options, **fields)
    with blaming(type(agent).__name__, what="agent"):
        _passed[version] = partial(deepcopy, deepcopy(agent))
    made_with = agent.options.model_dump() if hasattr(agent, "options") else {}
    return Found(_described(type(agent), type(agent).__name__, made_with, **fields).agent, ())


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
    source = full_source(place, class_name, Path.cwd())
    fields, option_names = call_in_host(source, _describe_file, source, dict(options))
    return Found(AgentRef(**fields), option_names)


def _find(agent: object, environment: str, options: Options) -> Found:
    if isinstance(agent, Agent) or (isinstance(agent, type) and issubclass(agent, Agent)):
        return _find_passed(agent, options)
    if not isinstance(agent, str):
        raise CpaError(f"{agent!r:.80} is not an agent. Give a name, file.py:Class, or a subclass of cpa.Agent.")
    found = _find_named(agent.strip(), environment, options)
    _named_in_this_process[found.agent.id, found.agent.source] = found.agent
    return found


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
    if agent.needs_own_process:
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


def _as_named(agent: AgentRef) -> AgentRef:
    """A stored job may come from anyone, so its own record of a file or a server is never trusted."""
    records = [record for record in (*_named_in_this_process.values(), *named()) if record == agent]
    if not records:
        raise CpaError(f"{agent.called} has changed since then, or was never named here. {_REMEDY}")
    return min(records, key=lambda record: record.source != agent.source)


def call_with(agents: Sequence[AgentRef], function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function that uses these agents, in a process of their own if they need one."""
    is_passed = any(agent.version in _passed for agent in agents)
    hosted = [_as_named(agent) for agent in agents if agent.needs_own_process]
    if is_passed or not hosted:
        return function(*arguments)
    return call_in_host(hosted[0].source or hosted[0].name, function, *arguments)


class Maker(NamedTuple):
    make: Callable[[], Agent]
    surroundings: Callable[[], AbstractContextManager[Any]] = nullcontext  # Within them, its helpers can be imported.


def maker_of(agent: AgentRef, environment: str) -> Maker:
    if agent.is_shipped:
        return Maker(partial(shipped_class(agent.name, environment), **agent.options))
    if agent.source:
        modules = ModelModules(_as_named(agent).source, Agent, "agent")
        cls = modules.load_class()
        if digest([modules.code, cls.version]) != agent.version:
            raise CpaError(f"{modules.file} has changed since this was asked for. {_REMEDY}")
        return Maker(partial(cls, **agent.options), modules.active)
    if agent.version not in _passed:
        raise CpaError(f"{agent.name} was made in a Python session. To play it elsewhere, name it as file.py:Class.")
    passed = _passed[agent.version]
    return Maker(partial(passed, **agent.options) if isinstance(passed, type) else passed)
