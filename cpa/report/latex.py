"""Tables and figures as LaTeX floats that fit a two-column A4 page with 2.5 cm margins, and a plain article.

Tables need booktabs alone, so nothing is scaled: widths are worked out from the font's, and a wide table is cut up.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil
from typing import NamedTuple

import pandas as pd

from cpa.report.cells import Cell
from cpa.report.exhibit import Exhibit

# Widths are in points. These two leave a little room for error.
_COLUMN = 220  # One column of the two-column page.
_ARTICLE = 342  # The text of a plain article.
_GAP = 8  # Between columns.
_WRAPS = (110, 95, 80, 65)  # Widths at which text is wrapped. A narrower one is taken where it saves a cut.
_LINES = 42  # In one float.
_LONGEST_WORD = 24  # A word with more letters, such as a path, may be broken.
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "},
    **{"±": r"$\pm$", "·": r"$\cdot$", "–": "--", "−": "$-$", "→": r"$\to$", "…": r"\ldots{}"},
}
# Computer Modern at 8 points, rounded up.
_USUAL_WIDTH = 4.8  # Of any character that is not listed.
_BOLD_FACTOR = 1.16
_WIDTHS = {
    **dict.fromkeys(" .,:;'!il[]·|", 2.9),
    **dict.fromkeys("()-fjrst", 3.4),
    **dict.fromkeys("0123456789aceogz", 4.3),
    **dict.fromkeys("ABCDEFGHIJKLNOPQRSTUVXYZw+=<>±−&@#", 6.7),
    **dict.fromkeys("MWm%→…", 8.8),
}


def _is_known(character: str) -> bool:
    """pdfLaTeX knows the accented Latin letters, and stops at any other."""
    accented = 0xC0 <= ord(character) <= 0xFF and unicodedata.decomposition(character) != ""
    return character in _LATEX or ((character.isascii() or accented) and character.isprintable())


def _plain(value: object) -> str:
    """With true minus signs, and code points for what cannot be set."""
    text = re.sub(r"(?<![\w.-])-(?=\d)", "−", str(value))
    return "".join(character if _is_known(character) else f"[U+{ord(character):04X}]" for character in text)


def _escaped_piece(piece: str) -> str:
    escaped = ""
    for place, character in enumerate(piece):
        escaped += _LATEX.get(character, character)
        if piece.startswith("--", place):
            escaped += "{}"  # Or LaTeX joins the two hyphens into a dash.
    return escaped


def _escaped(text: str) -> str:
    words = []
    for word in text.split(" "):
        pieces = textwrap.wrap(word, 12) if len(word) > _LONGEST_WORD else [word]
        words.append(r"\allowbreak{}".join(map(_escaped_piece, pieces)))
    return " ".join(words)


def _width(text: str, bold: bool = False) -> float:
    width = sum(_WIDTHS.get(character, _USUAL_WIDTH) for character in text)
    return width * _BOLD_FACTOR if bold else width


@dataclass(frozen=True)
class _Column:
    head: str
    cells: list[str]
    bold: list[bool]
    is_text: bool
    wrap: int = _WRAPS[0]

    @property
    def is_constant_text(self) -> bool:
        return self.is_text and len(self.cells) > 1 and len(set(self.cells)) == 1

    @property
    def width(self) -> float:
        widest_cell = max(map(_width, self.cells, self.bold))
        if self.is_text:  # Text wraps, and numbers do not.
            widest_cell = min(widest_cell, self.wrap)
        word_widths = [_width(word[:_LONGEST_WORD]) for text in (self.head, *self.cells) for word in text.split()]
        least_for_head = min(_width(self.head), 20)
        return ceil(max(widest_cell, *word_widths, least_for_head))

    def lines(self, text: str) -> int:
        if _width(text) <= self.width:
            return 1
        return ceil(1.25 * _width(text) / self.width)  # Wrapped lines are not full.

    def typeset(self, text: str, bold: bool = False, *, head: bool = False) -> str:
        if bold:
            return rf"\textbf{{\boldmath {_escaped(text)}}}"
        if _width(text) <= self.width:
            return _escaped(text)
        side = r"\raggedright" if self.is_text else r"\raggedleft"
        anchor = "b" if head else "t"
        return rf"\parbox[{anchor}]{{{self.width}pt}}{{{side}\hspace{{0pt}}{_escaped(text)}\strut}}"


class _Tabular(NamedTuple):
    height: int  # In printed lines.
    source: list[str]


def _printed_score(cell: object) -> float | None:
    if isinstance(cell, Cell) and cell.is_score:
        return round(cell.numbers[""] or 0, 1)
    return None


def _is_best(exhibit: Exhibit) -> pd.DataFrame:
    """For each cell, whether it has the best score of its column, or row. A score with no rival is not the best."""
    scores = exhibit.table.map(_printed_score).astype(float)
    along = 1 if exhibit.best_by_row else 0
    has_rivals = scores.count(axis=along) > 1
    best = scores.max(axis=along).where(has_rivals)
    return scores.eq(best, axis=1 - along)


def _columns(exhibit: Exhibit) -> tuple[list[_Column], list[str]]:
    """The columns to print, and "name: text" for those that say the same in every row. Empty ones are dropped."""
    columns = []
    is_best = _is_best(exhibit)
    for name, cells in exhibit.table.items():
        texts = [_plain(cell) for cell in cells]
        if not any(texts):
            continue
        is_text = all(isinstance(cell, str) for cell in cells)
        columns.append(_Column(_plain(name), texts, is_best[name].tolist(), is_text))
    constant = [column for column in columns if column.is_constant_text]
    if len(constant) == len(columns):
        return columns, []
    varying = [column for column in columns if not column.is_constant_text]
    return varying, [f"{column.head}: {column.cells[0]}" for column in constant]


def _total_width(columns: Sequence[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _fits(columns: Sequence[_Column]) -> bool:
    return _total_width(columns) <= _ARTICLE


def _key_columns(columns: list[_Column]) -> list[_Column]:
    """The leading text columns, which name the rows: as many as leave room for any one other column."""
    count = next((place for place, column in enumerate(columns) if not column.is_text), 1)
    while count > 1:
        widest_other = max(columns[count:], key=lambda column: column.width)
        if _fits([*columns[:count], widest_other]):
            break
        count -= 1
    return columns[:count]


def _blocks(columns: list[_Column]) -> list[list[_Column]]:
    """Groups of columns that each fit, all beginning with the text that names the rows."""
    keys = _key_columns(columns)
    blocks = [list(keys)]
    # A score stays with its interval where it can: their heads begin with the same word.
    for _, same_first_word in groupby(columns[len(keys) :], lambda column: column.head.partition(" ")[0]):
        related = list(same_first_word)
        groups = [related] if _fits(keys + related) else [[column] for column in related]
        for group in groups:
            if not _fits(blocks[-1] + group):
                blocks.append(list(keys))
            blocks[-1] += group
    return blocks


def _repeated_cells(block: list[_Column], row: int) -> int:
    """How many leading text cells repeat the row above. 0 if the whole row does, so that it is not left blank."""
    for place, column in enumerate(block):
        if not column.is_text or column.cells[row] != column.cells[row - 1]:
            return place
    return 0


def _row_source(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabulars(block: list[_Column]) -> Iterator[_Tabular]:
    """The block, cut into parts that each fit the height of a float."""
    alignments = "".join("l" if column.is_text else "r" for column in block)
    opening = [
        rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}",
        r"\toprule",
        _row_source([column.typeset(column.head, head=True) for column in block]),
        r"\midrule",
    ]
    closing = [r"\bottomrule", r"\end{tabular}\par"]
    empty_height = 3 + max(column.lines(column.head) for column in block)  # The 3 is for the rules and the spacing.
    row_count = len(block[0].cells)

    height = empty_height
    body: list[str] = []
    for row in range(row_count):
        has_content = len(block) == 1 or any(column.cells[row] for column in block[1:])
        if has_content:
            blanks = _repeated_cells(block, row) if body else 0
            texts = ["" if place < blanks else column.cells[row] for place, column in enumerate(block)]
            cells = list(zip(block, texts, strict=True))
            body.append(_row_source([column.typeset(text, column.bold[row]) for column, text in cells]))
            height += max(column.lines(text) for column, text in cells)
        if body and (height >= _LINES or row == row_count - 1):
            yield _Tabular(height, opening + body + closing)
            height = empty_height
            body = []


def _floats(blocks: list[list[_Column]]) -> list[list[str]]:
    """The source of each float's tabulars. A float takes as many as fit."""
    floats: list[list[str]] = []
    lines_left = 0
    for block in blocks:
        for tabular in _tabulars(block):
            if tabular.height > lines_left:
                floats.append([])
                lines_left = _LINES
            floats[-1] += [r"\medskip", *tabular.source]
            lines_left -= tabular.height
    return floats


def _table_caption(exhibit: Exhibit, columns: Sequence[_Column], constants: Sequence[str]) -> str:
    sentences = [f"{exhibit.title}."]
    if any(any(column.bold) for column in columns):
        sentences.append("The best score is in bold.")
    if constants:
        sentences.append(f"In every row, {'; '.join(constants)}.")
    sentences.append(exhibit.source)
    return _escaped(_plain(" ".join(sentences)))


def _provenance(exhibit: Exhibit) -> list[str]:
    return [f"% {line}" for line in textwrap.wrap(f"Runs: {' '.join(exhibit.run_ids) or 'none'}", 100)]


def table_tex(exhibit: Exhibit) -> str:
    columns, constants = _columns(exhibit)
    layouts = [_blocks([replace(column, wrap=wrap) for column in columns]) for wrap in _WRAPS]
    blocks = min(layouts, key=len)  # Of those with the fewest cuts, the one that wraps least.
    kind = "table" if max(map(_total_width, blocks)) <= _COLUMN else "table*"

    source = _provenance(exhibit)
    for number, tabulars in enumerate(_floats(blocks), 1):
        if number == 1:
            caption = _table_caption(exhibit, columns, constants)
            label = f"tab:{exhibit.unique_name}"
        else:
            caption = f"{_escaped(_plain(exhibit.title))} (continued)."
            label = f"tab:{exhibit.unique_name}-{number}"
        source += [
            rf"\begin{{{kind}}}[tp]\sloppy",
            rf"\caption{{{caption}}}\label{{{label}}}",
            r"\centering\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{4pt}",
            *tabulars,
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
            rf"\caption{{{_escaped(_plain(exhibit.caption))}}}\label{{fig:{exhibit.unique_name}}}",
            rf"\end{{{kind}}}",
            "",
        ]
    )
