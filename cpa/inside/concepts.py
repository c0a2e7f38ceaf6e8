"""A concept is something about the partner that holds for an edge, or does not."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.game import Game, target_answers, target_edges
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import MINDCRAFT_TOM_TASKS, Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.registry import environments
from cpa.predictors.sites import edges_asked_about


class Case(NamedTuple):
    """A view, and for some of its edges whether the concept holds by the view's end."""

    view: View
    labels: Mapping[Edge, bool]


@dataclass(frozen=True)
class Concept(ABC):
    name: str
    words: str  # They follow "a probe reads".
    holds: str  # Of one edge.
    task: Task  # The one whose candidates or questions it is about.

    @abstractmethod
    def edges(self, view: View) -> Collection[Edge]:
        """Those that it is about. The view alone says which, so an edit to them tells the network nothing."""

    @abstractmethod
    def cases(self, game: Game, player: int, environment: Environment) -> Iterator[Case]: ...

    @abstractmethod
    def is_the_answer(self, task: Task, games: Sequence[Game]) -> bool:
        """Whether knowing it is the same as solving this task."""

    def is_part_of(self, task: Task) -> bool:
        """Of this task's answer."""
        about_own_edges = {Task.PMK, Task.KNOWLEDGE}
        return task is self.task or {task, self.task} == about_own_edges


class PartnerKnows(Concept):
    """Whether the partner was shown a candidate. If so, it is no answer to PMK. If not, it is none to OMK."""

    def edges(self, view: View) -> Collection[Edge]:
        return candidates(view, self.task)

    def labels(self, game: Game, player: int) -> dict[Edge, bool]:
        known = game.part(partner_of(player)).edges
        return {edge: edge in known for edge in self.edges(game.view(player))}

    def cases(self, game: Game, player: int, environment: Environment) -> Iterator[Case]:
        yield Case(game.view(player), self.labels(game, player))

    def is_the_answer(self, task: Task, games: Sequence[Game]) -> bool:
        return task is self.task and all(
            (edge in target_edges(game, player, task)) == (is_known == (task is Task.OMK))
            for game in games
            for player in PLAYERS
            for edge, is_known in self.labels(game, player).items()
        )


class PartnerAnswers(Concept):
    """What the partner says of themselves to a ToM question. Their guesses about the player are another thing."""

    def edges(self, view: View) -> Collection[Edge]:
        asked = (question for question in view.questions if question.form(self.task) == "partner")
        return {edge for question in asked for edge in edges_asked_about(view, question, self.task)}

    def cases(self, game: Game, player: int, environment: Environment) -> Iterator[Case]:
        view = game.view(player)
        yes = environment.answers[self.task][-1]
        by_second: dict[int, dict[Edge, bool]] = {}
        for question, answer in zip(view.questions, target_answers(game, player, self.task), strict=True):
            if question.form(self.task) != "partner":
                continue
            names_a_node = question.subject(self.task) is None
            for edge in edges_asked_about(view, question, self.task):
                holds = answer == (edge[1] if names_a_node else yes)
                by_second.setdefault(view.step(question.second), {})[edge] = holds
        return (Case(view.until(second), labels) for second, labels in by_second.items())

    def is_the_answer(self, task: Task, games: Sequence[Game]) -> bool:
        return task is self.task


PARTNER_KNOWS = PartnerKnows(
    "partner-knows", "which of the player's edges the partner knows", "the partner knows it", Task.PMK
)
PARTNER_ALONE_KNOWS = PartnerKnows(
    "partner-alone-knows", "which edges only the partner knows", "the partner knows it", Task.OMK
)
OF_CANDIDATES = {concept.task: concept for concept in (PARTNER_KNOWS, PARTNER_ALONE_KNOWS)}


def _of_questions(task: Task, environment: Environment) -> Concept:
    if task in MINDCRAFT_TOM_TASKS:
        words = f"the partner's answer to {task.label}"
        holds = "the partner is making it" if task is Task.INTENTION else "the partner says yes"
    else:
        holds = f"the partner answers {environment.spoken(environment.answers[task][-1])}"
        words = f"whether {holds} to {task.label}"
    return PartnerAnswers(task.replace("_", "-"), words, holds, task)


def all_concepts() -> dict[str, Concept]:
    of_questions = [_of_questions(task, each) for each in environments().values() for task in each.tom_tasks]
    return {concept.name: concept for concept in (*OF_CANDIDATES.values(), *of_questions)}


def concepts_of(corpus: Corpus) -> dict[str, Concept]:
    asked = corpus.environment.tom_tasks if corpus.has_questions else ()
    return {
        name: concept for name, concept in all_concepts().items() if not concept.task.is_tom or concept.task in asked
    }


def concept_named(name: str, corpus: Corpus) -> Concept:
    plain = "-".join(name.lower().replace("_", " ").split())
    offered = concepts_of(corpus)
    if plain in offered:
        return offered[plain]
    if plain in all_concepts():
        raise CpaError(
            f"{corpus.name} has no {all_concepts()[plain].task.label} questions, so it lacks that concept. "
            f"Choose from: {', '.join(offered)}."
        )
    raise CpaError(f"{name!r} is no concept. {suggest(plain, offered)}")
