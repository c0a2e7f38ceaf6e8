"""The dashboard's navigation. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from cpa.ui.shell import serve
from cpa.ui.web import ROUTES

PAGES = {
    "overview": "home",
    "games": "sports_esports",
    "train": "play_circle",
    "predictions": "account_tree",
    "compare": "compare_arrows",
    "ablations": "science",
    "probing": "biotech",
    "correlation": "scatter_plot",
    "play": "forum",
    "people": "groups",
}


def main() -> None:
    # An emoji, since the browser would fetch a Material icon from the network.
    st.set_page_config(page_title="MindCraft CPA", page_icon="🧩", layout="wide", initial_sidebar_state=240)
    folder = Path(__file__).parent / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=name.title(), icon=f":material/{icon}:") for name, icon in PAGES.items()
    ]
    page = st.navigation(pages)
    serve(page.run, page.title)


# As an App, so that a link opened first on a fresh server still passes through `main`.
app = st.App(main, routes=ROUTES)
