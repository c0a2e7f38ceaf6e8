"""What one rerun knows: the corpus in use and the state of the workspace."""

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import streamlit as st

from cpa.analysis.scores.results import Results, load_results
from cpa.analysis.studies.study import Study, load_study, shipped_studies
from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.environments.registry import is_the_papers
from cpa.environments.sources import load_corpus
from cpa.files.workspace import dashboard_folder
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.shipped import models_in
from cpa.runs.jobs import Job
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import Status, StoredJob, folder_stamps, statuses

T = TypeVar("T")
Jobs = list[tuple[StoredJob, Status]]
_RECHECK_SECONDS = 3  # How long a folder is taken to be unchanged. Checking costs as much as a click.


@dataclass(frozen=True)
class Session:
    corpus: Corpus
    jobs: Jobs
    asked_corpus: str  # As the address names it.
    stamps: Mapping[str, int]  # Of the jobs' folders, from just before `jobs` were read.
    _worked_out: dict[Hashable, object] = field(default_factory=dict)

    @property
    def environment(self) -> Environment:
        return self.corpus.environment

    @property
    def models(self) -> list[Declaration]:
        """The shipped ones that work on this corpus, the featured one first."""
        return models_in(self.environment.name)

    def spec(self, task: Task, model: str | None = None, **fields: Any) -> RunSpec:
        """A run that a page can offer on this corpus."""
        return make_spec({"task": task, "model": model or self.models[0], **fields}, self.corpus)

    def first_specs(self, tasks: Sequence[Task]) -> list[RunSpec]:
        """Of the featured model and of a network: on the paper's games its own, as `starter` has it, or else ours."""
        if is_the_papers(self.environment):
            inputs = "M" if self.corpus.has_moves else "D"
            networks = [self.spec(task, "graph", modalities=inputs) for task in tasks]
        else:
            networks = [self.spec(task, "grounded") for task in tasks]
        return list(dict.fromkeys([*map(self.spec, tasks), *networks]))

    def study(self, name: str, **overrides: Any) -> Study:
        if name in shipped_studies():
            return self.remembered(load_study, name, self.corpus, **overrides)
        return load_study(name, self.corpus, **overrides)  # A user's file may be edited at any time.

    @cached_property
    def statuses(self) -> dict[str, Status]:
        return {entry.id: status for entry, status in self.jobs}

    def remembered(self, work_out: Callable[..., T], *arguments: Hashable, **keywords: Hashable) -> T:
        """The call's result, for as long as neither the corpus nor any job changes."""
        key = work_out, arguments, tuple(keywords.items())
        if key not in self._worked_out:
            self._worked_out[key] = work_out(*arguments, **keywords)
        return cast(T, self._worked_out[key])

    @cached_property
    def active(self) -> set[str]:
        return {entry.id for entry, status in self.jobs if status.active}

    @cached_property
    def under_way(self) -> list[Job]:
        jobs = []
        for entry in (entry for entry, status in self.jobs if status.active):
            with suppress(CpaError):  # Train shows the damage.
                jobs.append(entry.job())
        return jobs

    @cached_property
    def results(self) -> Results:
        return load_results(self.corpus, self.jobs)


def current() -> Session:
    session: Session = st.session_state["session"]
    return session


def opened_corpus(source: str) -> Corpus:
    known: dict[str, tuple[float, Corpus]] = st.session_state.setdefault("corpora", {})
    if source not in known or time.monotonic() - known[source][0] > _RECHECK_SECONDS:
        known[source] = time.monotonic(), load_corpus(source)
    return known[source][1]


def latest_jobs() -> tuple[Jobs, Mapping[str, int]]:
    """With their folders' stamps. They are those of the last run, unless one has changed."""
    session: Session | None = st.session_state.get("session")
    stamps = folder_stamps()
    if session and stamps == session.stamps:
        # A job that has ended cannot start again without a change in its folder.
        active = ((entry, status.state) for entry, status in session.jobs if status.active)
        if all(entry.state_since(state) is state for entry, state in active):
            return session.jobs, stamps
    return statuses(), stamps


def begin(source: str, jobs: Jobs, stamps: Mapping[str, int]) -> None:
    """What was worked out is kept if neither the corpus nor the jobs have changed."""
    session: Session | None = st.session_state.get("session")
    corpus = opened_corpus(source)
    if not (session and session.jobs is jobs and session.corpus is corpus and session.asked_corpus == source):
        st.session_state["session"] = Session(corpus, jobs, source, stamps)


def refresh_when_done(job_ids: set[str]) -> None:
    """Has the page drawn again when one of these jobs ends."""
    st.session_state["awaited"] |= job_ids


def link(page: str, label: str, **params: object) -> None:
    query = {"corpus": current().corpus.source} | {key: str(value) for key, value in params.items()}
    st.page_link(
        dashboard_folder() / "pages" / f"{page}.py", label=label, icon=":material/arrow_forward:", query_params=query
    )


def next_steps(*steps: tuple[str, str, Mapping[str, object]], key: str = "next-steps") -> None:
    """Ends a page with links. Each has its page, its words and its address's values."""
    with st.container(horizontal=True, gap="medium", key=key):
        for page, label, params in steps:
            link(page, label, **params)
