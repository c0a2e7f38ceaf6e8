"""Opens pages without a browser."""

import json
import re
from unittest.mock import patch
from urllib.parse import unquote

import streamlit as st
from streamlit.testing.v1 import AppTest

from tests.support import ROOT, SMALL


def visit(view, corpus=SMALL, **query):
    name, _, given = view.partition("?")
    page = str(ROOT / "pages" / f"{name}.py")
    script = f"import runpy, streamlit as st\nfrom cpa.ui.shell import serve\nserve(lambda: runpy.run_path({page!r}))"
    app = AppTest.from_string(script, default_timeout=60)
    app.query_params.update(
        {"corpus": str(corpus), **dict(map(unquote, pair.split("=", 1)) for pair in given.split("&") if pair), **query}
    )
    return rerun(app)


def _plain_link(page, label, **options):
    st.html(f'<a data-page="{page.stem}">{label}</a>')


def rerun(app_or_widget):
    with patch("streamlit.page_link", _plain_link):  # The real one needs the navigation.
        app = app_or_widget.run()
    assert not app.exception, app.exception
    return app


def address_of(app):
    return {key: value if isinstance(value, str) else value[0] for key, value in app.query_params.items()}


def press(app, label):
    return rerun(next(button for button in app.button if button.label == label).click())


def add_sentence(app, text):
    app.text_input(key="sentence").set_value(text)
    return press(app, "Add")


def sent_to(app, component):
    """The data of each viewer or chart on the page."""
    protos = (element.proto for element in app.get("bidi_component"))
    return [json.loads(proto.json) for proto in protos if proto.component_name == f"cpa_{component}"]


def markup(app):
    """The page's HTML, and what its viewer is given to show."""
    bodies = [element.proto.body for element in app.get("html")]
    scenes = [json.dumps(scene, ensure_ascii=False) for scene in sent_to(app, "viewer")]
    return " ".join([*(body for body in bodies if not body.startswith(("<script", "<style"))), *scenes])


def assert_sound(app):
    assert 'role="alert"' not in markup(app), markup(app)
    assert not re.search(r"\bnan\b", markup(app), re.IGNORECASE)
