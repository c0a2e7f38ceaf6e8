"""The sidebar's choice of a corpus, and what could not be read of it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.environments.registry import downloads
from cpa.environments.simulated import SIMULATED
from cpa.environments.sources import as_source, is_present, split_subset, subsets_of
from cpa.files.downloads import corpus_root
from cpa.people import exports
from cpa.runs import packing
from cpa.ui import address, outcomes
from cpa.ui.session import Jobs, opened_corpus
from cpa.ui.text import small, without_folders
from cpa.ui.upload import kept_uploads, open_uploaded

_MOST_LISTED, _MOST_TOLD = 50, 3  # Problems.


def _labels(sources: Iterable[str]) -> dict[str, str]:
    """Each by its name, and where two share one, with its folder's."""
    names = {source: Path(source).name or source for source in sources}
    uses = Counter(names.values())
    return {
        source: f"{name} in {Path(source).parent.name}" if uses[name] > 1 else name for source, name in names.items()
    }


def choose_corpus(jobs: Jobs) -> str:
    refs = dict.fromkeys(status.job.corpus for _, status in jobs if status.job)
    used = {ref.source: ref.place for ref in refs}
    asked = address.read("corpus")
    # A link from before the corpus moved, or from the workspace that a bundle came from.
    moved = used.get(asked or "") or used.get(packing.without_paths(asked))
    if moved and moved != asked and not is_present(asked or ""):
        address.write("corpus", moved)
    downloaded = [name for name in downloads() if corpus_root(name).is_dir()]
    kept = map(as_source, [*kept_uploads(), *exports.in_workspace()])
    opened = {source: corpus for source, (_, corpus) in st.session_state.get("corpora", {}).items()}
    subsets = [subset for corpus in opened.values() for subset in subsets_of(corpus)]
    sources = [SIMULATED, *downloaded, address.read("corpus") or SIMULATED, *opened, *subsets, *used.values(), *kept]
    return address.choose("Corpus", "corpus", _labels(sources), named=True)


def _in_brief(problems: Iterable[str], corpus: Corpus) -> list[str]:
    whole = split_subset(corpus.source)[0]
    root = str(corpus_root(whole)) if whole in downloads() else whole
    return [without_folders(problem, root) for problem in problems]


def _switch_to(corpus: Corpus) -> None:
    address.write("corpus", corpus.source)
    if corpus.skipped:
        count = f"{counted(len(corpus.games), 'game')} could be read, and {len(corpus.skipped)} could not."
        outcomes.tell(outcomes.TOP, "\n".join([count, *_in_brief(corpus.skipped[:_MOST_TOLD], corpus)]), "warning")


def _open_typed() -> None:
    with outcomes.attempt(outcomes.TOP):
        if typed := st.session_state["folder"].strip().strip("\"'"):  # "Copy as path" on Windows adds the quotes.
            _switch_to(opened_corpus(typed))
        st.session_state["folder"] = ""


def _open_upload(key: str) -> None:
    with outcomes.attempt(outcomes.TOP):
        _switch_to(open_uploaded({file.name: file.getvalue() for file in st.session_state[key]}))
        st.session_state["uploads"] += 1


def open_another() -> None:
    st.text_input("Open a file, folder or archive", key="folder", on_change=_open_typed, placeholder="path, then Enter")
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"  # A new key empties the widget.
    with st.popover("Upload games", icon=":material/upload:", width="stretch", key=f"open-{key}"):
        files = st.file_uploader(
            "A workbook, or plans.csv with chat.csv, or an archive", key=key, accept_multiple_files=True
        )
        st.button("Open", key="open upload", type="primary", disabled=not files, on_click=_open_upload, args=(key,))


def problems(corpus: Corpus) -> None:
    for listed, noun in ((corpus.skipped, "skipped game"), (corpus.warnings, "warning")):
        if listed:
            with st.popover(counted(len(listed), noun), icon=":material/warning:", width="stretch"):
                small("\n".join(_in_brief(listed[:_MOST_LISTED], corpus)))
