"""A table or figure with its title and where its numbers come from. Pages, reports and exports share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.scores.conditions import unswept
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.errors import counted
from cpa.core.hashing import digest
from cpa.report.viewer.pictures import Picture
from cpa.report.words.captions import sentences
from cpa.report.words.notes import import_cautions

Content: TypeAlias = pd.DataFrame | go.Figure | Picture
CAPTION_WORDS = 60


def slug(text: str) -> str:
    return "-".join("".join(c if c.isalnum() and c.isascii() else " " for c in text.replace("+", "").lower()).split())


@dataclass(frozen=True, eq=False)
class Exhibit:
    name: str  # Of its files in a report.
    title: str
    content: Content
    corpus: str
    note: str
    setup: Setup | None  # None for published figures and matches, whose `note` is all their source.
    runs: tuple[Source, ...] = ()
    remark: str = ""  # What a reader must know about these scores.
    background: str = ""  # What a careful reader may want to know. It is never in the caption.
    key: str = ""  # What a figure's marks and bars are, or a table's numbers.
    is_narrow: bool = False  # It is printed at a column's width, and not the page's.
    best_by_row: bool = False  # A table whose rivals stand side by side.
    grouped_by: tuple[str, ...] = ()  # A table's columns that print as headings over groups of rows.
    stacks: tuple[str, ...] = ()  # A table's columns that begin with one of these print below one another.
    matches: tuple[str, ...] = ()  # The ids of those that it shows.
    other_setups: tuple[Setup, ...] = ()  # Where it compares predictors of several.
    says_nothing: bool = False  # A figure that still lacks what it is there to show.

    @property
    def is_table(self) -> bool:
        return isinstance(self.content, pd.DataFrame)

    @property
    def table(self) -> pd.DataFrame:
        assert isinstance(self.content, pd.DataFrame)
        return self.content

    @property
    def figure(self) -> go.Figure:
        assert isinstance(self.content, go.Figure)
        return self.content

    @property
    def is_empty(self) -> bool:
        if isinstance(self.content, Picture):
            return False
        if isinstance(self.content, pd.DataFrame):
            return self.content.empty or len(self.content.columns) < 2
        return self.says_nothing or not any(len(trace.x or ()) for trace in self.content.data)

    @property
    def seeds(self) -> list[int]:
        return sorted({run.spec.seed for run in self.runs if run.spec.is_seeded})

    @property
    def run_ids(self) -> list[str]:
        return sorted({*(run.id for run in self.runs), *self.matches})

    @cached_property
    def _has_uneven_seeds(self) -> bool:
        have = {(unswept(run.spec), run.spec.seed) for run in self.runs if run.spec.is_seeded}
        return len(have) < len({spec for spec, _ in have}) * len(self.seeds)

    @cached_property
    def _origin(self) -> str:
        if self.setup is None:
            return self.note
        runs = counted(len(self.run_ids), "run") if self.runs else "rules only"
        if self.seeds:
            unevenness = " (not each in every condition)" if self._has_uneven_seeds else ""
            noun = "seeds" if len(self.seeds) > 1 else "seed"
            runs = f"{noun} {', '.join(map(str, self.seeds))}{unevenness}; {runs}"
        has_networks = any(run.spec.predictor.neural for run in self.runs)
        setups = (each.in_words if has_networks else each.testing_in_words for each in (self.setup, *self.other_setups))
        setup = " against ".join(sorted(set(setups)))
        return f"Corpus {self.corpus}; {setup}; {runs}."

    @property
    def _cautions(self) -> list[str]:
        return [self.remark, *import_cautions(self.runs)]

    @property
    def _corpus_note(self) -> str:
        return self.note if self.setup else ""

    @property
    def source(self) -> str:
        """All that is known of where its numbers come from."""
        return sentences(self._origin, *self._cautions, self.background, self._corpus_note)

    @cached_property
    def _in_caption(self) -> list[str]:
        """Its title and origin, and then what else fits, the weightiest first."""
        parts = [f"{self.title}.", self._origin]
        for part in (*self._cautions, self.key, self._corpus_note):
            if len(sentences(*parts, part).split()) <= CAPTION_WORDS:
                parts.append(part)
        return parts

    @property
    def _parts(self) -> list[str]:
        return [f"{self.title}.", self.key, self._origin, *self._cautions, self.background, self._corpus_note]

    @property
    def caption(self) -> str:
        return sentences(*(part for part in self._parts if part in self._in_caption))

    @property
    def notes(self) -> str:
        """What the caption has no room for."""
        return sentences(*(part for part in self._parts if part not in self._in_caption))

    @cached_property
    def unique_name(self) -> str:
        """For downloads and LaTeX labels: two exports share it only if they show the same."""
        columns = list(map(str, self.table.columns)) if self.is_table else []
        return (
            f"{self.name[:80]}-{slug(self.corpus)[:24]}-{digest([self.name, self._parts, self.run_ids, columns])[:5]}"
        )
