"""The controls with which a what-if makes a network believe that the partner knows an edge, or does not."""

import streamlit as st

from cpa.analysis.experiments.looking_inside import condition_around, why_no_sites
from cpa.environments.extensions.wording import Wording
from cpa.inside.concepts import OF_CANDIDATES
from cpa.inside.steering import can_be_steered
from cpa.report.viewer.pictures import edge_id
from cpa.report.words.inside import steering_answer
from cpa.runs.jobs import AtSite
from cpa.ui import address
from cpa.ui.inspections import looks_or_offer
from cpa.ui.predictions import Prediction
from cpa.ui.session import current
from cpa.ui.text import small

KEY = "steer"
_NONE = "none"
_BELIEFS = {"knows": "knows it", "lacks": "does not"}


def in_words(steering: AtSite) -> str:
    assert steering.edge
    edge = Wording.of(current().environment).edge_text(steering.edge)
    belief = "knows" if steering.holds else "does not know"
    return f"Steered at {steering.site} to believe that the partner {belief} {edge}."


def choose(shown: Prediction) -> AtSite | None:
    """None unless the predictor has sites and the user has picked an edge."""
    session = current()
    source = shown.source
    if source not in session.results.runs or why_no_sites(source.spec) or not can_be_steered(source.spec):
        return None
    likeliest_first = sorted(shown.stored(), key=lambda row: -row.probability)
    edges = {edge_id(row.edge): row for row in likeliest_first}
    labels = {
        name: f"{Wording.of(session.environment).edge_text(row.edge)} ({row.probability:.2f})"
        for name, row in edges.items()
    }
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        chosen = address.choose("Steer its belief about an edge", KEY, {_NONE: "None"} | labels)
    if chosen == _NONE:
        return None

    network = condition_around(session.results, source)
    (look,) = looks_or_offer("the probes that steer it", network, OF_CANDIDATES[source.task], "erase")
    if look is None:
        return None
    with controls:
        belief = address.choose("The partner", "belief", _BELIEFS, buttons=True)
        site = address.choose("Site", "site", look.sites, width=160)
    small(steering_answer(look, site))
    return AtSite(look.entry_of(source).id, site, edges[chosen].edge, belief == "knows")
