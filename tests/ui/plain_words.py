"""What every page owes a newcomer."""

import html
import re

from cpa.report.words.glossary import TERMS
from tests.ui.driving import sent_to

SPELT_OUT = {
    "OMK": "own missing knowledge",
    "PMK": "partner's missing knowledge",
    "CPA": "collaborative plan acquisition",
    "ToM": "Theory of Mind",
}
JARGON = {
    "a modality's letter": r"(?<=\w · )[DVM](\+[DVM])*\b",
    "a move's code": r"\b(Statement|Inquiry|Directive)-\w+|BACKCHANNEL",
    "a plural of one": r"(?<![\w.,-])1 (games|runs|seeds|edges|messages|cases|views)\b",
    "a wrong article": r"\b[Aa] (Intention|OMK)\b",
}


def visible_words(app):
    """Without tooltips and drop-down lists, which a reader may never open."""
    bodies = [element.proto.body for element in app.get("html")]
    texts = [re.sub(r"<[^>]*>", "", body) for body in bodies if not body.startswith(("<script", "<style"))]
    texts += [element.value for element in app.markdown]
    texts += [str(box.value) for box in app.selectbox]
    texts += [str(getattr(option, "content", option)) for group in app.get("button_group") for option in group.options]
    for scene in sent_to(app, "viewer"):
        texts += [panel[part] for panel in scene["panels"] for part in ("title", "subtitle", "note")]
        texts += [message["about"] for message in scene["chat"] or ()]
    return html.unescape("\n".join(texts))


def assert_plain(app):
    words = visible_words(app)
    for short, long in SPELT_OUT.items():
        assert TERMS[short].gist.startswith(long)
        assert short not in words or long in words, f"{short} is not spelt out"
    for name, pattern in JARGON.items():
        lines = [line for line in words.splitlines() if re.search(pattern, line)]
        assert not lines, f"{name}: {lines[0]}"
    assert app.main.get("html")[-1].proto.body.startswith("<a data-page"), "The page ends without a next step."
