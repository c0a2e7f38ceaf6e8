"""The figures and tables of a look inside a network."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.experiments.inside_verdicts import RIVALS, over_games
from cpa.analysis.experiments.looking_inside import Look, finished_look, networks
from cpa.analysis.scores.results import Jobs, Results
from cpa.analysis.scores.setups import Setup
from cpa.environments.extensions.wording import note_on
from cpa.inside.concepts import concepts_of
from cpa.inside.erasure import CONTROL, ERASED, RESIDUAL, WHOLE
from cpa.inside.probing import INPUTS, RAW, SHUFFLED, TRAINED, UNTRAINED
from cpa.inside.samples import END, MOMENTS
from cpa.report.exhibits.exhibit import Exhibit, slug
from cpa.report.figures.intervals import error_bars
from cpa.report.figures.style import GREY, RED, Trace, axes, figure, heading, literal, margins, one_legend, panel, span
from cpa.report.tables.cells import bounds, gain, number, p_value
from cpa.report.viewer.pictures import Picture
from cpa.report.words import captions
from cpa.report.words.inside import cautions, erasure_caution
from cpa.report.words.verdicts import signed

_TITLES = {TRAINED: "Trained network", UNTRAINED: "Untrained", RAW: "Raw input", SHUFFLED: "Shuffled labels"}
_CHANCE = 50
_LEAST_TOP = 70  # Of the colour scale, so that noise around chance stays pale.
_LEAST_RANGE = {"include": [-1, 1]}  # Or the axis would magnify float error where no edit changes anything.
_SHADES = [[0, "rgba(58,154,212,0.05)"], [1, "rgba(58,154,212,0.8)"]]
_SCOPES = {WHOLE: "The whole concept", RESIDUAL: "Its residual"}
_EDITS = {ERASED: ("erased", RED, "circle", -0.17), CONTROL: ("control edit", GREY, "diamond", 0.17)}


def exhibit_of(
    look: Look, name: str, title: str, content: pd.DataFrame | go.Figure | Picture, **fields: Any
) -> Exhibit:
    network = look.network
    corpus = network.corpus
    file_name = slug(f"{name} {look.concept.name} {look.task} {network.label}")
    setup = Setup.of(network.runs[0].spec)
    remark = captions.sentences(*cautions(look))
    title = f"{title}, in {network.name} trained on {look.task.label}"
    return Exhibit(file_name, title, content, corpus.name, note_on(corpus), setup, network.runs, remark, **fields)


def _site_axis(look: Look, *, labelled: bool = True) -> dict[str, Any]:
    places = list(range(len(look.sites)))
    ticks = {"tickvals": places, "ticktext": list(map(literal, look.sites)), "showticklabels": labelled, "ticks": ""}
    return {"range": [len(places) - 0.5, -0.5], "showgrid": False, "zeroline": False, **ticks}


def _left_margin(look: Look) -> int:
    return 24 + 7 * max(map(len, look.sites))


def _cell_id(site: str, moment: int) -> str:
    return f"{moment}/{site}"


def clicked_cell(cell_id: str) -> tuple[str, int]:
    """The site and the moment of a cell of the map."""
    moment, _, site = cell_id.partition("/")
    return site, int(moment)


def _map(look: Look, source: str, top: float) -> Trace:
    presence = look.presence

    def text(site: str, moment: int) -> str:
        auc = f"{presence.aucs[site, source, moment]:.0f}"
        return f"<b>{auc}*</b>" if (source, moment) == (TRAINED, END) and site in presence.emerged else auc

    def hover(site: str, moment: int) -> str:
        return f"{literal(site)}, after {moment}% of the chat: AUC {presence.aucs[site, source, moment]:.1f}"

    return {
        "type": "heatmap",
        "x": list(MOMENTS),
        "y": list(range(len(look.sites))),
        "z": [[presence.aucs[site, source, moment] for moment in MOMENTS] for site in look.sites],
        "text": [[text(site, moment) for moment in MOMENTS] for site in look.sites],
        "hovertext": [[hover(site, moment) for moment in MOMENTS] for site in look.sites],
        "customdata": [[[_cell_id(site, moment)] for moment in MOMENTS] for site in look.sites],
        "texttemplate": "%{text}",
        "textfont": {"size": 12},
        "hoverinfo": "text",
        "colorscale": _SHADES,
        "zmin": _CHANCE,
        "zmax": top,
        "xgap": 1,
        "ygap": 1,
        "showscale": False,
    }


def _map_figure(look: Look) -> go.Figure:
    top = max(look.presence.aucs.max(), _LEAST_TOP)
    traces = []
    layout: dict[str, Any] = {"annotations": []}
    for place, source in enumerate(INPUTS, 1):
        traces.append(_map(look, source, top) | axes(place))
        across = {"domain": span(place - 1, len(INPUTS), 0.025), "tickvals": list(MOMENTS), "tickangle": 0}
        across |= {"title": {"text": "% of the chat", "standoff": 8}, "showgrid": False, "zeroline": False, "ticks": ""}
        layout |= panel(place, across, _site_axis(look, labelled=place == 1))
        layout["annotations"].append(heading(f"<b>{_TITLES[source]}</b>", place, 13))
    margin = margins(left=_left_margin(look), top=22, bottom=48, right=5)
    return figure(traces, 74 + 24 * len(look.sites), margin=margin, **layout)


def _probe_table(look: Look) -> pd.DataFrame:
    presence = look.presence
    rows = []
    for site in look.sites:
        for source in INPUTS:
            evaluation = presence.at_end[site, source]
            lead = presence.leads[source][site] if source in RIVALS else None
            row: dict[str, object] = {"site": site, "input": source}
            row |= {f"{moment}%": number(presence.aucs[site, source, moment]) for moment in MOMENTS}
            row["95% interval"] = bounds(over_games(evaluation).interval, form=".1f")
            row["trained's lead"] = gain(lead.difference if lead else None)
            rows.append(row | {"test": p_value(lead.p if lead else None)})
    return pd.DataFrame(rows)


@lru_cache(maxsize=16)
def presence_exhibits(look: Look) -> tuple[Exhibit, Exhibit]:
    """The map of site by moment, and its table."""
    design = captions.design([look.presence.at_end[look.sites[0], TRAINED]])
    title = f"Probes for {look.concept.words}"
    key = captions.sentences(
        f"A cell is a linear probe's AUC on {design}, where 50 is chance.",
        "" if look.marks_input else "The raw input is the player's part, and counts of who named what.",
        "* It beats all three controls." if look.presence.emerged else "",
    )
    table_key = (
        f"AUC after a share of the chat, on {design}. Intervals and leads are for the whole chat, and p allows for the "
        "number of sites."
    )
    return (
        exhibit_of(look, "probes-figure", title, _map_figure(look), key=key),
        exhibit_of(look, "probes", title, _probe_table(look), key=table_key, grouped_by=("site",)),
    )


def _site_note(look: Look, site: str) -> str:
    if site in look.use.at_the_head:
        return "proves nothing"
    return "used" if site in look.use.used else ""


def _change_trace(look: Look, scope: str, edit: str) -> Trace:
    name, colour, symbol, offset = _EDITS[edit]
    changes = [look.use.changes[site, scope, edit] for site in look.sites]
    points = [change.difference for change in changes]
    return {
        "x": points,
        "y": [place + offset for place in range(len(points))],
        "error_x": error_bars(points, [change.interval for change in changes], colour),
        "marker": {"color": colour, "symbol": symbol, "size": 8},
        "name": name,
        "hovertext": [f"{name}: {signed(point)}" for point in points],
    }


def _erasure_figure(look: Look) -> go.Figure:
    beside = {"x": 1, "xref": "paper", "xanchor": "left", "xshift": 6, "showarrow": False, "font": {"size": 12}}
    notes = {place: _site_note(look, site) for place, site in enumerate(look.sites)}
    annotations = [beside | {"y": place, "text": note} for place, note in notes.items() if note]
    traces = []
    layout: dict[str, Any] = {}
    for place, (scope, title) in enumerate(_SCOPES.items(), 1):
        traces += [_change_trace(look, scope, edit) | axes(place) for edit in _EDITS]
        across = {"domain": span(place - 1, len(_SCOPES), 0.05), "showgrid": True, "autorangeoptions": _LEAST_RANGE}
        across |= {"title": {"text": f"change in F1 on {look.task.label}", "standoff": 8}}
        zero = {"zeroline": True, "zerolinecolor": GREY}
        layout |= panel(place, across | zero, _site_axis(look, labelled=place == 1))
        annotations.append(heading(f"<b>{title}</b>", place, 13))
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    margin = margins(left=_left_margin(look), top=48, bottom=48, right=95)
    return figure(
        one_legend(traces), 100 + 26 * len(look.sites), margin=margin, legend=legend, annotations=annotations, **layout
    )


def _erasure_table(look: Look) -> pd.DataFrame:
    use = look.use
    rows = []
    for site, scope in product(look.sites, _SCOPES):
        erased = use.changes[site, scope, ERASED]
        row: dict[str, object] = {"site": site, "erased": scope, "change": gain(erased.difference)}
        row["95% interval"] = bounds(erased.interval)
        row["control"] = gain(use.changes[site, scope, CONTROL].difference)
        row["test"] = p_value(use.beyond_control[scope][site].p)
        rows.append(row | {"verdict": _site_note(look, site) or "not shown"})
    return pd.DataFrame(rows)


def _steering_table(look: Look) -> pd.DataFrame:
    rows = []
    for site in (site for site in look.sites if site in look.use.steering):
        steering = look.use.steering[site]
        row = {"site": site, "rightly (%)": number(steering.rightly.score)}
        row["95% interval"] = bounds(steering.rightly.interval, form=".1f")
        rows.append(row | {"wrongly (%)": number(steering.wrongly), "mean move": number(steering.shift, "z.2f")})
    return pd.DataFrame(rows)


@lru_cache(maxsize=16)
def use_exhibits(look: Look) -> tuple[Exhibit, Exhibit, Exhibit]:
    """The cost of erasure beside its control, its table, and that of steering, which may be empty."""
    design = captions.design([look.use.intact])
    title = f"The cost of erasing {look.concept.words}"
    key = captions.sentences(
        "The residual is what the player's own part does not predict of the concept.",
        "A control edit has the same rank and size, and erases nothing.",
        f"Intervals are paired, at 95%, over {design}.",
    )
    caveats = dict.fromkeys(erasure_caution(look, site) for site in look.sites)
    test = "The test is of erasure against its control, and allows for the number of sites."
    steering_key = f"How often a steered edge's probability moves as the true answer would, on {design}."
    return (
        exhibit_of(look, "erasure-figure", title, _erasure_figure(look), key=key),
        exhibit_of(look, "erasure", title, _erasure_table(look), key=captions.sentences(key, test, *caveats)),
        exhibit_of(look, "steering", f"Steering {look.concept.words}", _steering_table(look), key=steering_key),
    )


def inside_exhibits(results: Results, setup: Setup, jobs: Jobs) -> Iterator[Exhibit]:
    """Of each network of the set-up and each concept, as far as their jobs have finished."""
    for network in networks(results):
        if network.folds != setup.folds or not setup.admits(network.spec):
            continue
        for concept in concepts_of(results.corpus).values():
            if probed := finished_look(network, "probe", concept, jobs):
                yield from presence_exhibits(probed)
            if erased := finished_look(network, "erase", concept, jobs):
                yield from use_exhibits(erased)
