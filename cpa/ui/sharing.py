"""Buttons that pack and unpack a corpus's runs, and the fields that name one."""

import tempfile
from functools import partial
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.report.exhibits.exhibit import slug
from cpa.runs import packing, unpacking
from cpa.runs.store import StoredJob
from cpa.ui import address, outcomes, show
from cpa.ui.session import current
from cpa.ui.text import small, strong
from cpa.ui.upload import as_file


def _packed(corpus: Corpus, with_games: bool) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "bundle.zip")
        packing.pack(corpus, out, with_games=with_games)
        return out.read_bytes()


def share_form() -> None:
    corpus, runs = current().corpus, current().results.runs
    out, back = st.columns(2, gap="large")
    with out:
        strong("Pack")
        with_games = address.switch("Put the games in too", "with-games")
        small("The bundle holds:")
        for sentence in packing.contents(corpus, with_games=with_games):
            small(sentence)
        show.download(
            "Download the bundle",
            partial(_packed, corpus, with_games),
            f"{slug(corpus.name)}-runs.zip",
            "bundle",
            disabled=not runs,
        )
    with back:
        strong("Unpack")
        upload = st.file_uploader("Every file is checked. Nothing is overwritten, and nothing is run.", type="zip")
        if st.button("Unpack", type="primary", disabled=upload is None) and upload:
            with outcomes.attempt("unpack"), as_file(upload) as path:
                added = unpacking.unpack(path)
                outcomes.tell("unpack", unpacking.unpacked_in_words(added))
                address.write("corpus", added["source"] or corpus.source)
                address.redraw()
        outcomes.show("unpack")


def name_and_note(entry: StoredJob) -> None:
    def save(field: str, key: str) -> None:
        entry.annotate(**{field: st.session_state[key]})

    with st.container(horizontal=True):
        for field, text in entry.notes().items():
            key = f"{field}-{entry.id}"
            if st.session_state.get(key) != text:  # Or a redrawing would overwrite what is being typed.
                st.session_state[key] = text
            st.text_input(
                field.title(), key=key, on_change=save, args=(field, key), width=260 if field == "name" else "stretch"
            )
