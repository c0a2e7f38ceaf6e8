"""The sidebar's upload. Its files are kept in the workspace, since runs and workers open a corpus by its place."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.environments.sources import load_corpus
from cpa.files.legacy import NEEDS_NO_CONVERSION
from cpa.files.sheets import CSV_SUFFIXES
from cpa.files.workspace import folder, replacing
from cpa.ui import address
from cpa.ui.text import notice


def open_uploaded(files: Mapping[str, bytes]) -> Corpus:
    """`files` has each one's content by its name. The same upload gets the same place."""
    content = digest(sorted([name, hashlib.sha256(data).hexdigest()] for name, data in files.items()))
    place = folder("corpora", "uploads") / f"upload-{content[:8]}"
    is_new = not place.exists()
    if is_new:
        place.mkdir()
        (place / NEEDS_NO_CONVERSION).touch()
    paths = [place / Path(name).name for name in files]
    for path, data in zip(paths, files.values(), strict=True):
        if not path.exists():
            with replacing(path) as scratch:
                scratch.write_bytes(data)
    is_one_file = len(paths) == 1 and paths[0].suffix.lower() not in CSV_SUFFIXES
    try:
        return load_corpus(paths[0] if is_one_file else place)
    except CpaError as error:
        if is_new:
            shutil.rmtree(place)
        raise CpaError(str(error).replace(str(place / "_")[:-1], "").replace(str(place), "The upload")) from None


def upload_form() -> None:
    key = f"upload-{st.session_state.get('uploads', 0)}"  # A new key empties the widget.

    def open_files() -> None:
        try:
            corpus = open_uploaded({file.name: file.getvalue() for file in st.session_state[key]})
        except (CpaError, OSError) as error:
            st.session_state["upload fault"] = str(error)
            return
        address.write("corpus", corpus.source)
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1

    with st.expander("Upload games", icon=":material/upload:"):
        files = st.file_uploader(
            "A workbook, or plans.csv with chat.csv, or an archive", key=key, accept_multiple_files=True
        )
        st.button("Open", key="open upload", type="primary", disabled=not files, on_click=open_files)
        if problem := st.session_state.pop("upload fault", None):
            notice(problem, "error")
