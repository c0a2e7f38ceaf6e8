"""Opens pages without a browser."""

from urllib.parse import unquote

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


def rerun(app_or_widget):
    app = app_or_widget.run()
    assert not app.exception, app.exception
    return app


def address_of(app):
    return {key: value if isinstance(value, str) else value[0] for key, value in app.query_params.items()}


def press(app, label):
    return rerun(next(button for button in app.button if button.label == label).click())


def markup(app):
    return " ".join(element.proto.body for element in app.get("html"))


def assert_sound(app):
    assert 'role="alert"' not in markup(app), markup(app)
    assert "nan" not in markup(app).lower().replace(">", " ").replace("<", " ").replace("%", " ").split()
