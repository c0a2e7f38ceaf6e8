"""An agent that keeps the listener's belief, and says what it expects to add more than its words cost."""

import re
from collections.abc import Sequence

from cpa.agents.weighing import Believer, is_unclear, last_heard, with_apology
from cpa.core.players import partner_of
from cpa.core.tasks import Edge
from cpa.core.turns import Act, Turn
from cpa.environments.matching.assignment import best_assignment
from cpa.environments.matching.grades import TYPICAL_VALUES, grade_of_value
from cpa.environments.matching.play import wording
from cpa.environments.matching.play.observation import MatchingObservation
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import UNSEEN_VALUE
from cpa.predictors.interface import options
from cpa.predictors.listener.matching.cells import PRIOR, CellBelief, Cells, Weights, cell_model
from cpa.predictors.listener.matching.claims import Claim, read_chat
from cpa.predictors.listener.matching.clauses import passages
from cpa.predictors.listener.matching.evidence import Sign
from cpa.predictors.listener.matching.worlds import Worlds

# Gains are in the table's points. The best assignment is worth about 600.
LEAST_GAIN = 3.0  # For the five words on one cell.
CLOSE_ENOUGH = 12.0  # A proposal that seems to lose less than this is accepted.
_CELLS_A_MESSAGE = 4
_MOST_PROPOSALS = 3  # After these it gives way.
_WORLDS = 400
_OPEN_QUESTION = "Which pairs are best for you?"
_STANDS = "My proposal stands, unless you make one."
_ASKS_WHY = "Which pair would you change?"
_QUESTION_WORD = re.compile(r"\W*(?:how|what|who|where|which|(?:do|can|would|are) (?:you|u))\b", re.IGNORECASE)
_ASKS_FOR_A_PLAN = re.compile(
    r"\b(?:wh\w+|any|your|you|u)\b.*\b(?:best|good|great|high|top|green|have|got|see)|propos|suggest", re.IGNORECASE
)

# The listener fits its weights. These are set from what each sign means, so that no game has been seen.
_MODEL = cell_model(
    {
        PRIOR[0]: Weights(sees=-0.4),  # A player sees 40% of the cells.
        PRIOR[1]: Weights(sees=-2.7),  # The same share, spread over ten bands of values.
        Sign.RAISED: Weights(sees=2, value=2),
        Sign.ECHOED: Weights(sees=0.5),
        Sign.GREAT: Weights(sees=2, value=4, top_value=1),
        Sign.GOOD: Weights(sees=1, value=6, top_value=-3),
        Sign.PRAISED_YOURS: Weights(sees=1, value=2),
        Sign.MIDDLING: Weights(sees=3, top_value=-4),
        Sign.BAD: Weights(sees=3, value=-4),
        Sign.BLANK: Weights(sees=-6),
        Sign.SAME: Weights(sees=4),
        Sign.PROPOSED_UNPROMPTED: Weights(sees=1, value=3),
    }
)


class Belief(Believer):
    environments = ("matching",)

    def act(self, observation: MatchingObservation) -> str:
        view = observation.view
        readings = read_chat(view.utterances)
        claims = [reading.claims for reading in readings]
        belief = CellBelief(self.cells(observation), _MODEL)
        chances = Worlds.drawn(belief, view, _WORLDS).in_plan.mean(0)
        in_plan = dict(zip(view.plan.grid, chances.tolist(), strict=True))
        unseen = self.partner_lacks(observation, belief)
        self.belief = {cell: unseen[cell] for cell in view.plan.cells}

        heard = last_heard(observation)
        last_claims = claims[-1] if heard else []
        answers = self._answers(observation, last_claims)
        told = {claim.cell for said in claims for claim in said if claim.speaker == view.player and claim.grade}
        gains = {cell: gain for cell, gain in self._gains(observation, in_plan, unseen).items() if cell not in told}
        worth_telling = sorted((cell for cell in gains if gains[cell] > LEAST_GAIN), key=gains.__getitem__)[::-1]
        has_partner_named_cells = any(claim.speaker != view.player for said in claims for claim in said)

        if answers or worth_telling:
            self.reason = _reason_for_telling(answers, worth_telling, gains, unseen)
            cells = dict.fromkeys(answers + worth_telling[:_CELLS_A_MESSAGE])
            action = "say " + " ".join(wording.statement(cell, view.plan.cells.get(cell)) for cell in cells)
        elif not has_partner_named_cells and self._may_ask(observation):
            self.reason = "The partner has named no cell yet."
            action = f"say {_OPEN_QUESTION}"
        else:
            action = self._deal(observation, belief, last_claims)

        is_unsure = heard is not None and readings[-1].is_unsure
        if is_unsure or (is_unclear(heard, last_claims or answers) and not _is_open_question(observation)):
            self.understood = False
            if not action.startswith("say "):
                action, self.reason = "pass", "It would rather understand before it proposes."
            return with_apology(action)
        return action

    def cells(self, observation: MatchingObservation) -> Cells:
        return Cells.of(observation.view, models_partner=self.options.partner)

    def partner_lacks(self, observation: MatchingObservation, belief: CellBelief) -> dict[Edge, float]:
        """For each cell, the chance that the partner does not see it."""
        return dict(zip(observation.view.plan.grid, (1 - belief.partner_sees).tolist(), strict=True))

    def _gains(
        self, observation: MatchingObservation, in_plan: dict[Edge, float], unseen: dict[Edge, float]
    ) -> dict[Edge, float]:
        """A partner who does not see a cell takes it for average: they pass over a high one, and propose a low one."""
        proposed = observation.proposal or frozenset()
        gains = {}
        for cell, value in observation.view.plan.cells.items():
            chance_of_mischoice = (1 - in_plan[cell]) if cell in proposed else in_plan[cell]
            misjudgement = UNSEEN_VALUE - value if cell in proposed else value - UNSEEN_VALUE
            gains[cell] = unseen[cell] * chance_of_mischoice * misjudgement
        return gains

    def _answers(self, observation: MatchingObservation, claims: Sequence[Claim]) -> list[Edge]:
        """The cells that the partner asked about, and for a row or a column its best."""
        heard = last_heard(observation)
        asked = [claim.cell for claim in claims if claim.asks]
        if heard is None or asked:
            return asked
        seen = observation.view.plan.cells
        lines = [
            name for passage in passages(heard) for clause in passage if _asks(clause.text) for name in clause.names
        ]
        in_lines = [[cell for cell in observation.view.plan.grid if name in cell] for name in lines]
        return [max(cells, key=lambda cell: seen.get(cell, -1)) for cells in in_lines]

    def _may_ask(self, observation: MatchingObservation) -> bool:
        has_asked = any(_OPEN_QUESTION in turn.text for turn in observation.own_turns)
        return not (has_asked or observation.proposal or observation.own_proposal)

    def _deal(self, observation: MatchingObservation, belief: CellBelief, last_claims: Sequence[Claim]) -> str:
        view = observation.view
        expected = dict(zip(view.plan.grid, belief.expected_values.tolist(), strict=True))
        best = best_assignment(expected, view)
        own_proposals = observation.proposals_of(view.player)
        worth = sum(expected[cell] for cell in best)
        if observation.proposal:
            loss = worth - sum(expected[cell] for cell in observation.proposal)
            insists = observation.proposals_of(partner_of(view.player)).count(observation.proposal) > 1
            if loss < CLOSE_ENOUGH or insists or len(own_proposals) >= _MOST_PROPOSALS:
                self.reason = f"It expects the proposal to be worth {max(loss, 0):.0f} points less than its own best."
                if loss >= CLOSE_ENOUGH:
                    self.reason += " It gives way, so that the game ends."
                return "accept"
        has_proposed_best = own_proposals[-1:] == [best]
        if has_proposed_best and observation.turns[-1] == Turn(partner_of(view.player), Act.REJECT):
            self.reason = "Its best proposal was turned down, and it does not know why."
            return f"say {_ASKS_WHY}"
        if observation.own_proposal == best:
            self.reason = "Its best plan is the one that it has proposed."
            unheeded = dict.fromkeys(claim.cell for claim in last_claims if _needs_a_reply(claim, view.plan))
            verdicts = [wording.statement(cell, view.plan.cells.get(cell)) for cell in unheeded]
            return " ".join(["say", *verdicts, _STANDS]) if verdicts else "pass"
        self.reason = f"It expects this to be worth {worth:.0f} points, the most of any."
        return wording.proposing(best, observation.view.plan)


def _reason_for_telling(
    answers: Sequence[Edge], worth_telling: Sequence[Edge], gains: dict[Edge, float], unseen: dict[Edge, float]
) -> str:
    reasons = ["It was asked."] if answers else []
    if worth_telling:
        first = worth_telling[0]
        reasons.append(
            f"The partner misses {wording.pair(first)} with a chance of {unseen[first]:.0%}, and telling it is "
            f"expected to add {gains[first]:.0f} points."
        )
    return " ".join(reasons)


def _needs_a_reply(claim: Claim, table: Table) -> bool:
    """A wish, or a verdict that its own value contradicts. If the plan stays, the partner cannot tell why."""
    if claim.grade in TYPICAL_VALUES and claim.cell in table.cells:
        return claim.names and claim.grade is not grade_of_value(table.cells[claim.cell])
    return claim.names and not claim.grade and claim.number is None


def _asks(text: str) -> bool:
    return "?" in text or bool(_QUESTION_WORD.match(text))


def _is_open_question(observation: MatchingObservation) -> bool:
    """It names nothing, and asks for the best cells. They have been told by the time that it proposes."""
    heard = last_heard(observation)
    return heard is not None and bool(_ASKS_FOR_A_PLAN.search(heard.text)) and not heard.names


class Oracle(Belief):
    Options = options.Options  # type: ignore[assignment]
    is_oracle = True

    def cells(self, observation: MatchingObservation) -> Cells:
        return Cells.of(observation.view)

    def partner_lacks(self, observation: MatchingObservation, belief: CellBelief) -> dict[Edge, float]:
        return {cell: float(cell in (observation.partner_lacks or ())) for cell in observation.view.plan.grid}
