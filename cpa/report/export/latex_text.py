"""Any text as LaTeX that prints it."""

import re
import textwrap

from pylatexenc.latexencode import unicode_to_latex

_LONGEST_WORD = 24  # A word with more letters, such as a path, may be broken.
# pdfLaTeX stops at what its default fonts lack: other scripts, most signs, and these few Latin letters.
_NEEDS_OTHER_FONTS = re.compile("[^ -~¡-žΑ-ΡΣ-ω–—‘’“”…†−←→≤≥]|[¸«»ÐÞðþĄąĐđĘęĮįŉŊŋŲųĦħĸŦŧΪ-ΰ]")
# In a table these would be read as part of the row's end before them. A plain | prints as a dash.
_MISREAD = {"[": "{[}", "]": "{]}", "*": "{*}", "|": "$|$"}


def _plain(value: object) -> str:
    """With true minus signs, and code points for what cannot be set."""
    text = re.sub(r"(?<![\w.-])-(?=\d)", "−", re.sub(r"[\r\n]", " ", str(value)))
    return _NEEDS_OTHER_FONTS.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


def _escaped_piece(piece: str) -> str:
    source: str = unicode_to_latex(piece).translate(str.maketrans(_MISREAD))
    return re.sub("-(?=-)", "-{}", source)  # Or LaTeX joins two hyphens into a dash.


def escaped(value: object) -> str:
    words = []
    for word in _plain(value).split(" "):
        pieces = textwrap.wrap(word, 12) if len(word) > _LONGEST_WORD else [word]
        words.append(r"\allowbreak{}".join(map(_escaped_piece, pieces)))
    return " ".join(words)
