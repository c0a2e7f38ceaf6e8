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

import pandas as pd

from cpa.report.cells import Cell
from cpa.report.exhibit import Exhibit

_COLUMN, _ARTICLE = 220, 342  # Widths in points, less a little for error.
_GAP = 8  # Between columns.
_WRAPS = (110, 95, 80, 65)  # Widths at which text is wrapped. A narrower one is taken where it saves a cut.
_LINES = 42  # In one float.
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "},
    **{"±": r"$\pm$", "·": r"$\cdot$", "–": "--", "−": "$-$", "→": r"$\to$", "…": r"\ldots{}"},
}
# Computer Modern at 8 points, rounded up. Anything else is taken as 4.8.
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
    return "".join(c if _is_known(c) else f"[U+{ord(c):04X}]" for c in text)


def _escaped(text: str) -> str:
    # A long word, such as a path, may break anywhere.
    words = [textwrap.wrap(word, 12) if len(word) > 24 else [word] for word in text.split(" ")]
    set_words = (
        r"\allowbreak{}".join("".join(_LATEX.get(c, c) for c in re.sub("-(?=-)", "-\0", part)) for part in word)
        for word in words
    )
    return " ".join(set_words).replace("\0", "{}")


def _width(text: str, bold: bool = False) -> float:
    return sum(_WIDTHS.get(character, 4.8) for character in text) * (1.16 if bold else 1)


@dataclass(frozen=True)
class _Column:
    head: str
    cells: list[str]
    bold: list[bool]
    is_text: bool
    wrap: int = _WRAPS[0]

    @property
    def width(self) -> float:
        cells = max(map(_width, self.cells, self.bold))
        words = [_width(word[:24]) for text in (self.head, *self.cells) for word in text.split()]
        return ceil(max(min(cells, self.wrap) if self.is_text else cells, *words, min(_width(self.head), 20)))

    def lines(self, text: str) -> int:
        return 1 if _width(text) <= self.width else ceil(1.25 * _width(text) / self.width)

    def set(self, text: str, bold: bool = False, *, head: bool = False) -> str:
        if bold:
            return rf"\textbf{{\boldmath {_escaped(text)}}}"
        if _width(text) <= self.width:
            return _escaped(text)
        side = r"\raggedright" if self.is_text else r"\raggedleft"
        return rf"\parbox[{'b' if head else 't'}]{{{self.width}pt}}{{{side}\hspace{{0pt}}{_escaped(text)}\strut}}"


def _best(exhibit: Exhibit) -> pd.DataFrame:
    scores = exhibit.table.map(
        lambda cell: round(cell.numbers[""] or 0, 1) if isinstance(cell, Cell) and cell.is_score else None
    ).astype(float)
    along, across = (1, 0) if exhibit.best_by_row else (0, 1)
    return scores.eq(scores.max(axis=along).where(scores.count(axis=along) > 1), axis=across)


def _columns(exhibit: Exhibit) -> tuple[list[_Column], str]:
    """The columns to print, and a sentence for those that say the same in every row."""
    columns, constant, best = [], [], _best(exhibit)
    for name, cells in exhibit.table.items():
        texts, is_text = list(map(_plain, cells)), all(isinstance(cell, str) for cell in cells)
        if is_text and len(texts) > 1 and len(set(texts)) == 1:
            constant += [f"{name}: {texts[0]}"] if texts[0] else []
        elif any(texts):
            columns.append(_Column(_plain(name), texts, best[name].tolist(), is_text))
    return columns, f" In every row, {'; '.join(constant)}." if constant else ""


def _total(columns: Sequence[_Column]) -> float:
    return sum(column.width for column in columns) + _GAP * (len(columns) - 1)


def _blocks(columns: list[_Column]) -> list[list[_Column]]:
    """Groups of columns that each fit, all beginning with the text that names the rows."""
    keys = columns[: next((n for n, column in enumerate(columns) if not column.is_text), 1)]
    while len(keys) > 1 and _total(keys) + _GAP + max((c.width for c in columns[len(keys) :]), default=0) > _ARTICLE:
        keys.pop()
    blocks = [list(keys)]
    # A score stays with its interval where it can: their heads begin with the same word.
    for _, found in groupby(columns[len(keys) :], lambda column: column.head.partition(" ")[0]):
        related = list(found)
        for group in [related] if _total([*keys, *related]) <= _ARTICLE else [[column] for column in related]:
            if _total([*blocks[-1], *group]) > _ARTICLE:
                blocks.append(list(keys))
            blocks[-1] += group
    return blocks


def _tabulars(block: list[_Column]) -> Iterator[tuple[int, list[str]]]:
    """Each with its height in lines."""
    head = [
        rf"\begin{{tabular}}{{@{{}}{''.join('l' if column.is_text else 'r' for column in block)}@{{}}}}",
        *(r"\toprule", " & ".join(column.set(column.head, head=True) for column in block) + r" \\", r"\midrule"),
    ]
    top = 3 + max(column.lines(column.head) for column in block)
    height, body = top, list[str]()
    for row in range(len(block[0].cells)):
        texts = [column.cells[row] for column in block]
        # Leading text that repeats the row above is left out.
        same = next((n for n, c in enumerate(block) if not (body and c.is_text and c.cells[row - 1] == texts[n])), 0)
        if any(texts[1:]) or len(block) == 1:
            body.append(
                " & ".join(c.set("" if n < same else texts[n], c.bold[row]) for n, c in enumerate(block)) + r" \\"
            )
            height += max(column.lines(text) for column, text in zip(block[same:], texts[same:], strict=True))
        if body and (height >= _LINES or row == len(block[0].cells) - 1):
            yield height, [*head, *body, r"\bottomrule", r"\end{tabular}\par"]
            height, body = top, []


def _provenance(exhibit: Exhibit) -> list[str]:
    return [f"% {line}" for line in textwrap.wrap(f"Runs: {' '.join(exhibit.run_ids) or 'none'}", 100)]


def table_tex(exhibit: Exhibit) -> str:
    columns, constant = _columns(exhibit)
    blocks = min((_blocks([replace(column, wrap=wrap) for column in columns]) for wrap in _WRAPS), key=len)
    floats, room = list[list[str]](), 0
    for height, lines in (part for block in blocks for part in _tabulars(block)):
        if height > room:
            floats.append([])
            room = _LINES
        floats[-1] += [r"\medskip", *lines]
        room -= height
    kind = "table" if max(map(_total, blocks)) <= _COLUMN else "table*"
    bold = " The best score is in bold." * any(any(column.bold) for column in columns)
    caption, text = _escaped(_plain(f"{exhibit.title}.{bold}{constant} {exhibit.source}")), _provenance(exhibit)
    for place, lines in enumerate(floats):
        label = f"tab:{exhibit.unique_name}" + f"-{place + 1}" * bool(place)
        text += [
            rf"\begin{{{kind}}}[tp]\sloppy",
            rf"\caption{{{_escaped(_plain(exhibit.title)) + ' (continued).' if place else caption}}}\label{{{label}}}",
            r"\centering\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{4pt}",
            *(*lines, rf"\end{{{kind}}}", ""),
        ]
    return "\n".join(text)


def figure_tex(exhibit: Exhibit, stem: str, folders: Sequence[str] = ()) -> str:
    """The float for `stem`.pdf, which is sought beside the paper and then in `folders`. It needs graphicx."""
    kind, width = ("figure", "221pt") if exhibit.is_narrow else ("figure*", "453pt")
    paths = "".join(f"{{{folder}/}}" for folder in folders if re.fullmatch(r"[A-Za-z0-9_./-]+", folder))
    return "\n".join(
        [
            *_provenance(exhibit),
            rf"\begin{{{kind}}}[tp]\sloppy" + rf"\graphicspath{{{paths}}}" * bool(paths),
            rf"\centerline{{\includegraphics[width=\ifdim\linewidth<{width}\linewidth\else{width}\fi]{{{stem}.pdf}}}}",
            rf"\caption{{{_escaped(_plain(exhibit.caption))}}}\label{{fig:{exhibit.unique_name}}}",
            *(rf"\end{{{kind}}}", ""),
        ]
    )
