"""Tables and figures as LaTeX floats, for a column or the text of a two-column A4 page with 2.5 cm margins.

Tables need booktabs alone. On a smaller page, one that is too large shrinks if graphicx is there.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence

from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.export.latex_text import escaped
from cpa.report.export.printed_table import Entry, PrintedTable, printed

_LETTERS = {"table": 52, "table*": 100}  # In a line of a column, and of the page.
_GAP_LETTERS = 2
_FEWEST_LETTERS = 16  # To which a cell is wrapped: an interval stays whole.
_HEAD_LETTERS = 10
_EM_A_LETTER = 0.5
_LINES = 56  # In one float.
_FITTED = (
    r"\ifdefined\resizebox",
    r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
    r"\ifdim\ht0>.4\textheight\sbox0{\resizebox{!}{.4\textheight}{\usebox0}}\fi% Half of it lies below the line.",
    r"\fi\centerline{\usebox0}",
)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


class _Typesetter:
    def __init__(self, table: PrintedTable, kind: str) -> None:
        self.table = table
        rows = [row for of_group in table.groups.values() for row in of_group]
        self.letters = [max(len(entry.text) for entry in column) for column in zip(*rows, strict=True)]
        # The widest columns are wrapped until a line holds them all.
        while self._line_letters() > _LETTERS[kind] and max(self.letters) > _FEWEST_LETTERS:
            self.letters[self.letters.index(max(self.letters))] -= 1

    def _head_lines(self, column: int) -> list[str]:
        return textwrap.wrap(self.table.heads[column], max(self.letters[column], _HEAD_LETTERS), break_long_words=False)

    def _line_letters(self) -> int:
        widths = [max([letters, *map(len, self._head_lines(column))]) for column, letters in enumerate(self.letters)]
        return sum(widths) + _GAP_LETTERS * (len(widths) - 1)

    def _head(self, column: int) -> str:
        lines = list(map(escaped, self._head_lines(column)))
        if len(lines) < 2:
            return "".join(lines)
        side = "l" if self.table.is_text[column] else "r"
        stacked = r"\\".join(rf"\strut {line}" for line in lines)
        return rf"\shortstack[{side}]{{{stacked}}}"

    def _cell(self, entry: Entry, column: int) -> str:
        source = rf"\textbf{{\boldmath {escaped(entry.text)}}}" if entry.is_best else escaped(entry.text)
        if len(entry.text) <= self.letters[column]:
            return source
        side = r"\raggedright" if self.table.is_text[column] else r"\raggedleft"
        width = f"{self.letters[column] * _EM_A_LETTER:.1f}em"
        return rf"\parbox[t]{{{width}}}{{{side}\hspace{{0pt}}{source}\strut}}"

    def _height(self, row: Sequence[Entry]) -> int:
        return max(len(textwrap.wrap(entry.text, letters)) for entry, letters in zip(row, self.letters, strict=True))

    def _heading(self, group: str) -> list[str]:
        return [r"\midrule", *([_row([self._spanning(group)])] if group else [])]

    def _spanning(self, text: str) -> str:
        return rf"\multicolumn{{{len(self.letters)}}}{{@{{}}l}}{{\itshape {escaped(text)}}}"

    def bodies(self) -> Iterator[list[str]]:
        """The rows of each float. A group is parted only if it is higher than a float."""
        body: list[str] = []
        height = 0
        for group, rows in self.table.groups.items():
            if body and height + sum(map(self._height, rows)) > _LINES:
                yield body
                body, height = [], 0
            for place, row in enumerate(rows):
                if height > _LINES:
                    yield body
                    body, height = [], 0
                if not place or not body:
                    body += self._heading(group)
                    height += 1
                body.append(_row([self._cell(entry, column) for column, entry in enumerate(row)]))
                height += self._height(row)
        yield body

    def tabular(self, body: Sequence[str]) -> list[str]:
        alignments = "".join("l" if is_text else "r" for is_text in self.table.is_text)
        head = _row([self._head(column) for column in range(len(self.letters))])
        return [
            rf"\sbox0{{\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
            r"\toprule",
            head,
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
        ]


def _provenance(exhibit: Exhibit) -> list[str]:
    return [f"% {line}" for line in textwrap.wrap(f"Runs: {' '.join(exhibit.run_ids) or 'none'}", 100)]


def _notes(text: str) -> list[str]:
    if not text.strip():
        return []
    return [rf"\par\smallskip{{\fontsize{{8}}{{9.5}}\selectfont\noindent {escaped(text.strip())}\par}}"]


def table_tex(exhibit: Exhibit) -> str:
    """Every column stands in one table. Only rows go on in a further float."""
    table = printed(exhibit)
    kind = "table" if exhibit.is_narrow else "table*"
    typesetter = _Typesetter(table, kind)
    notes = _notes(f"{'The best score is in bold.' if table.has_best else ''} {exhibit.notes}")
    source = _provenance(exhibit)
    for number, body in enumerate(typesetter.bodies(), 1):
        label = f"tab:{exhibit.unique_name}" + (f"-{number}" if number > 1 else "")
        caption = exhibit.caption if number == 1 else f"{exhibit.title} (continued)."
        source += [
            rf"\begin{{{kind}}}[tp]\sloppy",
            rf"\caption{{{escaped(caption)}}}\label{{{label}}}",
            r"\medskip\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{4pt}",
            *typesetter.tabular(body),
            *_FITTED,
            *(notes if number == 1 else ()),
            rf"\end{{{kind}}}",
            "",
        ]
    return "\n".join(source)


def figure_tex(exhibit: Exhibit, stem: str, folders: Sequence[str] = ()) -> str:
    """The float for `stem`.pdf, which is sought beside the paper and then in `folders`. It needs graphicx."""
    kind = "figure" if exhibit.is_narrow else "figure*"
    width = "221pt" if exhibit.is_narrow else "453pt"
    paths = "".join(f"{{{folder}/}}" for folder in folders if re.fullmatch(r"[A-Za-z0-9_./-]+", folder))
    opening = rf"\begin{{{kind}}}[tp]\sloppy"
    if paths:
        opening += rf"\graphicspath{{{paths}}}"
    return "\n".join(
        [
            *_provenance(exhibit),
            opening,
            rf"\centerline{{\includegraphics[width=\ifdim\linewidth<{width}\linewidth\else{width}\fi]{{{stem}.pdf}}}}",
            rf"\caption{{{escaped(exhibit.caption)}}}\label{{fig:{exhibit.unique_name}}}",
            *_notes(exhibit.notes),
            rf"\end{{{kind}}}",
            "",
        ]
    )
