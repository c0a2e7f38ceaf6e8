import pytest

from cpa.runs.worker import pool


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(pool, "ensure_worker", lambda *args: None)
    monkeypatch.setattr("streamlit.page_link", lambda *args, **options: None)  # It needs the navigation.
