"""Agents that follow a short rule. They read verdicts, and keep no belief."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from cpa.agents.interface import Agent
from cpa.agents.templates import Template
from cpa.core.game import Game
from cpa.core.tasks import Edge
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.grades import TYPICAL_VALUES, Grade, grade_of_value
from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.play import wording
from cpa.environments.matching.play.observation import MatchingObservation
from cpa.environments.matching.vocabulary import LINE_BREAK, PAPERS
from cpa.predictors.interface import options
from cpa.predictors.interface.options import option
from cpa.predictors.listener.matching.claims import read_claims, standing

_PRAISE = (Grade.GOOD, Grade.GREAT)


class Silent(Agent):
    """Once it has nothing to say, it accepts any proposal, or proposes the best that it knows of."""

    environments = ("matching",)
    version = 2
    separator = " "  # Between the statements of one message.

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.told: set[Edge] = set()

    def act(self, observation: MatchingObservation) -> str:
        if message := self.message(observation):
            self.reason = "It has more to say."
            return f"{'reject' if observation.proposal else 'say'} {message}"  # The partner may now do better.
        if observation.proposal:
            self.reason = "It has no more to say."
            return "accept"
        self.reason = "This is the best by its own cells, and the verdicts that it heard."
        partners_chat = [said for said in observation.view.utterances if said.speaker != observation.view.player]
        verdicts = (claim for claim in standing(read_claims(partners_chat)) if not claim.asks)
        heard = {claim.cell: TYPICAL_VALUES[claim.grade] for claim in verdicts if claim.grade in TYPICAL_VALUES}
        return wording.proposing(observation.best_given(heard), observation.view.plan)

    def message(self, observation: MatchingObservation) -> str:
        return ""

    def statement(self, observation: MatchingObservation, cell: Edge) -> str:
        return wording.statement(cell, observation.view.plan.cells[cell])

    def telling(self, observation: MatchingObservation, cells: Sequence[Edge]) -> str:
        untold = [cell for cell in cells if cell not in self.told]
        self.told.update(untold)
        return self.separator.join(self.statement(observation, cell) for cell in untold)


class TellAll(Silent):
    def message(self, observation: MatchingObservation) -> str:
        return self.telling(observation, list(observation.view.plan.cells))


class NeverAsks(Silent):
    """Tells its good cells, and objects to a proposal's bad ones."""

    def message(self, observation: MatchingObservation) -> str:
        grades = {cell: grade_of_value(value) for cell, value in observation.view.plan.cells.items()}
        proposed = observation.proposal or ()
        good = [cell for cell, grade in grades.items() if grade in _PRAISE]
        bad = [cell for cell, grade in grades.items() if grade is Grade.BAD and cell in proposed]
        return self.telling(observation, good + bad)


class Helpful(NeverAsks):
    """If it begins, it also asks about the first paper for which it sees no good cell."""

    def message(self, observation: MatchingObservation) -> str:
        cells = observation.view.plan.cells
        covered = {paper for (_, paper), value in cells.items() if grade_of_value(value) in _PRAISE}
        questions = [] if observation.turns else [wording.question(paper) for paper in PAPERS if paper not in covered]
        return " ".join([super().message(observation), *questions[:1]]).strip()


class Misspeaks(Helpful):
    class Options(options.Options):
        rate: float = option(0.3, "The share of its statements that are wrong.", ge=0, le=1)

    def statement(self, observation: MatchingObservation, cell: Edge) -> str:
        draw = random.Random(f"{observation.seed}/{cell}")
        reviewer, paper = cell
        if draw.random() < self.options.rate:
            paper = draw.choice([other for other in PAPERS if other != paper])
        return wording.statement((reviewer, paper), observation.view.plan.cells[cell])


@lru_cache(maxsize=4096)
def _templates(game: MatchingGame) -> list[tuple[Grade, Template]]:
    """The lines that name just one cell which the speaker saw, each with that cell's true grade."""
    found = []
    for said in game.utterances:
        for line in said.text.split(LINE_BREAK):
            named = mentions(line, game.reviewers)
            names = sorted({mention.name for mention in named}, key=lambda name: name in PAPERS)
            if len(names) == 2 and game.sees(said.speaker, cell := (names[0], names[1])):
                found.append((grade_of_value(game.values[cell]), Template.of(line, named, {cell[0]: 0, cell[1]: 1})))
    return found


class Mimic(Helpful):
    """Words its claims as the corpus's players did in other games."""

    separator = LINE_BREAK  # People seldom end a line with a full stop.
    templates: Sequence[tuple[Grade, Template]] = ()

    def learn(self, games: Sequence[Game]) -> None:
        self.templates = [template for game in games for template in _templates(cast(MatchingGame, game))]

    def statement(self, observation: MatchingObservation, cell: Edge) -> str:
        true_grade = grade_of_value(observation.view.plan.cells[cell])
        fitting = [template for grade, template in self.templates if grade is true_grade]
        if not fitting:
            return super().statement(observation, cell)
        return random.Random(f"{observation.seed}/{cell}").choice(fitting).filled(cell, wording.short)
