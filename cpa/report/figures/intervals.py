"""How every figure draws scores and contrasts with their intervals."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from cpa.analysis.scores.contrast import Contrast, Verdict
from cpa.report.figures.style import BLUE, GREEN, GREY, PINK, RED, Trace, axes, literal
from cpa.report.words.verdicts import verdict_sentence

Axis = Literal["x", "y"]
Interval = tuple[float, float] | None
_VERDICT_STYLES = {
    Verdict.HELPS: (GREEN, "triangle-up"),
    Verdict.HURTS: (RED, "triangle-down"),
    Verdict.EQUIVALENT: (BLUE, "square"),
    Verdict.SMALL: (PINK, "diamond"),
    Verdict.INCONCLUSIVE: (GREY, "circle"),
    Verdict.NO_EVIDENCE: (GREY, "x-thin-open"),
}
_HOVER_LETTERS = 60
_BAND_COLOUR = "rgba(138,143,152,0.13)"


def _other(axis: Axis) -> Axis:
    return "y" if axis == "x" else "x"


def error_bars(values: Sequence[float], intervals: Sequence[Interval], colour: str) -> dict[str, Any]:
    """A value without an interval gets no bar."""
    above = []
    below = []
    for value, interval in zip(values, intervals, strict=True):
        low, high = interval or (value, value)
        above.append(high - value)
        below.append(value - low)
    style = {"color": colour, "thickness": 1.5, "width": 3}
    return {"type": "data", "symmetric": False, "array": above, "arrayminus": below, **style}


def contrast_hover(name: str, difference: Contrast) -> str:
    return "<br>".join([literal(name), *textwrap.wrap(verdict_sentence(difference), _HOVER_LETTERS)])


def equivalence_bars(differences: Sequence[Contrast], places: Sequence[float], along: Axis, colour: str) -> Trace:
    """The 90% intervals as thick lines, since these decide whether a difference lies within the margin."""
    values: list[float | None] = []
    across: list[float | None] = []
    for difference, place in zip(differences, places, strict=True):
        if difference.equivalence_interval:
            values += [*difference.equivalence_interval, None]  # Plotly breaks the line at None.
            across += [place, place, None]
    line = {"color": colour, "width": 5}
    return {along: values, _other(along): across, "mode": "lines", "line": line, "opacity": 0.45, "hoverinfo": "skip"}


def contrast_traces(contrasts: Mapping[str, Contrast], place_of: Callable[[str], int], along: Axis) -> list[Trace]:
    """Traces for each verdict. The differences lie `along` one axis, and their places along the other."""
    traces = []
    for verdict, (colour, symbol) in _VERDICT_STYLES.items():
        names = [name for name in contrasts if contrasts[name].verdict is verdict]
        if not names:
            continue
        values = [contrasts[name].difference for name in names]
        places = list(map(place_of, names))
        traces.append(equivalence_bars([contrasts[name] for name in names], places, along, colour))
        traces.append(
            {
                along: values,
                _other(along): places,
                f"error_{along}": error_bars(values, [contrasts[name].interval for name in names], colour),
                "name": verdict.value,
                "marker": {"color": colour, "size": 9, "symbol": symbol},
                "hovertext": [contrast_hover(name, contrasts[name]) for name in names],
            }
        )
    return traces


def margin_band(number: int, margin: float, along: Axis) -> list[dict[str, Any]]:
    """For the panel `number`: the zero line, inside the band of differences too small to matter."""
    across = _other(along)
    where = {
        f"{along}ref": axes(number)[f"{along}axis"],
        f"{across}ref": f"{axes(number)[f'{across}axis']} domain",
        f"{across}0": 0,
        f"{across}1": 1,
    }
    band = {"type": "rect", f"{along}0": -margin, f"{along}1": margin, "fillcolor": _BAND_COLOUR, "line": {"width": 0}}
    zero = {"type": "line", f"{along}0": 0, f"{along}1": 0, "line": {"color": GREY, "width": 1}}
    return [band | where | {"layer": "below"}, zero | where]
