"""Choosing an agent, and adding one."""

import streamlit as st

from cpa.agents import registry
from cpa.agents.reference import AgentRef, told_apart
from cpa.agents.shipped import AGENTS
from cpa.core.errors import CpaError
from cpa.runs.spec_parsing import parse_settings
from cpa.ui import address, outcomes
from cpa.ui.session import current
from cpa.ui.text import literal_label


def _key(agent: AgentRef) -> str:
    """In an address. It never names a file, so a link cannot make a page run one."""
    return agent.id if agent.needs_own_process else agent.called.label


def choose_agent() -> AgentRef:
    environment = current().environment.name
    offered = [*registry.built_in(environment), *registry.named(environment)]
    agents = {_key(agent): agent for agent in offered}
    labels = {_key(agent): shown.called.words for agent, shown in zip(offered, told_apart(offered), strict=True)}
    return agents[address.choose("Your partner", "agent", labels)]


def about(agent: AgentRef) -> str:
    if agent.lacks_partner_model:
        return "This is Belief, but the chat tells it nothing about what its partner lacks."
    return f"{agent.called} {AGENTS[agent.name].about if agent.is_shipped else 'is your own agent'}."


def _added(typed: str, settings: str) -> AgentRef:
    environment = current().environment.name
    agent = registry.find(typed, environment, parse_settings(settings.split()))
    if agent.options and not agent.needs_own_process:
        raise CpaError(f"On this page {agent.name} takes no options. Leave them out.")
    registry.remember(agent, environment)
    return agent


def add_agent() -> None:
    environment = current().environment.name
    with st.expander("Add your own agent, or a language model"):
        with st.form("add agent", border=False):
            hint = "Loading it runs its code."
            typed = st.text_input("Agent", placeholder="folder/mine.py:Mine, or prompted", help=hint)
            settings = st.text_input("Options", placeholder="name=MODEL endpoint=http://127.0.0.1:8000/v1")
            if st.form_submit_button("Add it") and typed.strip():
                with outcomes.attempt("agent"):
                    address.write("agent", _key(_added(typed, settings)))
                    address.redraw()
            outcomes.show("agent")
        named = registry.named(environment)
        with st.container(horizontal=True):
            for place, (agent, shown) in enumerate(zip(named, told_apart(named), strict=True)):
                label = literal_label(f"Remove {shown.called}")
                hint = "It is no longer offered. Its matches stay."
                st.button(label, f"remove-{place}", hint, on_click=registry.forget, args=(agent, environment))
