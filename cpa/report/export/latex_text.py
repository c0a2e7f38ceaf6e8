"""Any text as LaTeX that prints it."""

import re
import textwrap
import unicodedata

_LONGEST_WORD = 24  # A word with more letters, such as a path, may be broken.
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "},
    **{"±": r"$\pm$", "·": r"$\cdot$", "–": "--", "−": "$-$", "→": r"$\to$", "…": r"\ldots{}", "†": r"\dag{}"},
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
    source = ""
    for place, character in enumerate(piece):
        source += _LATEX.get(character, character)
        if piece.startswith("--", place):
            source += "{}"  # Or LaTeX joins the two hyphens into a dash.
    return source


def escaped(value: object) -> str:
    words = []
    for word in _plain(value).split(" "):
        pieces = textwrap.wrap(word, 12) if len(word) > _LONGEST_WORD else [word]
        words.append(r"\allowbreak{}".join(map(_escaped_piece, pieces)))
    return " ".join(words)
