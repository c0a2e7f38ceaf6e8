"""What one rerun knows: the corpus in use and the state of the workspace."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.tasks import Task
from cpa.evaluation.results import Results, load_results
from cpa.experiments.study import Study, load_study
from cpa.files.workspace import dashboard_folder
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.shipped import models_in
from cpa.runs.spec import FIELDS, RunSpec
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import Status, StoredJob

Jobs = list[tuple[StoredJob, Status]]


@dataclass(frozen=True)
class Session:
    corpus: Corpus
    jobs: Jobs

    @property
    def environment(self) -> Environment:
        return self.corpus.environment

    @property
    def models(self) -> list[Declaration]:
        """The shipped ones that work on this corpus, the featured one first."""
        return models_in(self.environment.name)

    def spec(self, task: Task, model: str | None = None) -> RunSpec:
        """A run that a page can offer on this corpus."""
        return make_spec({"task": task, "model": model or self.models[0]}, self.corpus)

    def first_specs(self, tasks: Sequence[Task]) -> list[RunSpec]:
        """Of the featured model, and of the paper's."""
        specs = (self.spec(task, model) for model in (None, FIELDS["model"].default) for task in tasks)
        return list(dict.fromkeys(specs))

    def study(self, name: str, **overrides: Any) -> Study:
        return load_study(name, self.corpus, **overrides)

    @cached_property
    def finished(self) -> list[StoredJob]:
        return [entry for entry, status in self.jobs if status.finished]

    @cached_property
    def active(self) -> set[str]:
        return {entry.id for entry, status in self.jobs if status.active}

    @cached_property
    def results(self) -> Results:
        return load_results(self.corpus, self.jobs)


def current() -> Session:
    session: Session = st.session_state["session"]
    return session


def refresh_when_done(job_ids: set[str]) -> None:
    """Has the page drawn again when one of these jobs ends."""
    st.session_state["awaited"] |= job_ids


def link(page: str, label: str, icon: str = ":material/arrow_forward:", **params: object) -> None:
    query = {"corpus": current().corpus.source} | {key: str(value) for key, value in params.items()}
    st.page_link(dashboard_folder() / "pages" / f"{page}.py", label=label, icon=icon, query_params=query)
