"""Choosing an agent, and adding one."""

import streamlit as st

from cpa.agents import registry
from cpa.agents.reference import AgentRef
from cpa.agents.shipped import AGENTS
from cpa.core.errors import CpaError
from cpa.runs.spec_parsing import parse_settings
from cpa.ui import address
from cpa.ui.faults import fault
from cpa.ui.session import current


def _key(agent: AgentRef) -> str:
    """In an address. It never names a file, so a link cannot make a page run one."""
    return agent.id if agent.needs_own_process else agent.called.label


def choose_agent() -> AgentRef:
    environment = current().environment.name
    offered = [*registry.built_in(environment), *registry.named(environment)]
    agents = {_key(agent): agent for agent in offered}
    return agents[address.choose("Your partner", "agent", {key: agent.called.words for key, agent in agents.items()})]


def about(agent: AgentRef) -> str:
    if agent.lacks_partner_model:
        return "This is Belief, but the chat tells it nothing about what its partner lacks."
    return f"{agent.called} {AGENTS[agent.name].about if agent.is_shipped else 'is your own agent'}."


def add_agent() -> None:
    with st.expander("Add your own agent, or a language model"), st.form("add agent", border=False):
        typed = st.text_input("Agent", placeholder="folder/mine.py:Mine, or prompted", help="Loading it runs its code.")
        settings = st.text_input("Options", placeholder="name=MODEL endpoint=http://127.0.0.1:8000/v1")
        if not st.form_submit_button("Add it") or not typed.strip():
            return
        try:
            agent = registry.find(typed, current().environment.name, parse_settings(settings.split()))
            if agent.options and not agent.needs_own_process:
                raise CpaError(f"On this page {agent.name} takes no options. Leave them out.")
        except CpaError as error:
            fault(error)
            return
    address.write("agent", _key(agent))
    st.rerun()
