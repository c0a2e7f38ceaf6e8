"""Asks a local model by the likelihood of each allowed answer, so that no reply has to be read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from scipy.special import softmax

from cpa.core.tasks import Edge
from cpa.core.view import View, candidates
from cpa.environments.extensions.prompts import Choice, Prompts
from cpa.predictors.interface.examples import Example
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.prompted import prompts
from cpa.predictors.prompted.asking import Asking
from cpa.predictors.prompted.prompts import Chat
from cpa.predictors.prompted.replies import Reply
from cpa.predictors.sites import Block, edges_asked_about, is_watched

_ANSWERS_SHOWN = 5
_Question = tuple[Chat, list[str]]  # With its allowed answers.


class Choosing(Asking):
    is_untrained = False  # As a probe's control, it has random weights.

    def _choices(self, view: View) -> list[Choice]:
        return Prompts.of(self.environment).edge_choices(view, self.task)

    def _questions(self, view: View) -> list[_Question]:
        if self.task.is_tom:
            answers = list(prompts.offered_answers(view, self.task, self.environment))
            return [(self.chat(prompt), answers) for prompt in self.tom_prompts(view)]
        return [(self.chat(self.prompt(view, choice.question)), list(choice.answers)) for choice in self._choices(view)]

    def solved_turns(self, example: Example) -> list[tuple[str, str]]:
        view = example.view
        if self.task.is_tom:
            return list(zip(self.tom_prompts(view), map(self.environment.spoken, example.truth.answers), strict=True))
        turns = []
        for choice in self._choices(view):
            missing = frozenset().union(*choice.answers.values()) & example.truth.missing
            right = [answer for answer, edges in choice.answers.items() if edges == missing]
            turns += [(self.prompt(view, choice.question), answer) for answer in right[:1]]
        return turns

    def unasked(self, view: View) -> list[Chat]:
        questions = self._questions(view)
        return [] if self.replies.has(self.options.name, questions) else [chat for chat, _ in questions]

    def _blocks(self, view: View) -> list[Block]:
        """The edges that each question is about."""
        if self.task.is_tom:
            return [Block(view, edges_asked_about(view, question, self.task)) for question in view.questions]
        return [Block(view, sorted(frozenset().union(*choice.answers.values()))) for choice in self._choices(view)]

    def _score(self, questions: list[_Question], blocks: Sequence[Block] = ()) -> Reply:
        from cpa.predictors.prompted.local import local_model

        model = local_model(self.options.name, self.device, self.is_untrained)
        return Reply(model.revision, scores=model.log_likelihoods(questions, blocks))

    def _reply(self, view: View, questions: list[_Question]) -> Reply:
        if not is_watched():
            return self.replies.get(self.options.name, questions, partial(self._score, questions))
        # A kept reply has no states, and an edited one must not be kept.
        reply = self._score(questions, self._blocks(view))
        self.replies.require_same_model(str(self.options.name), reply)
        return reply

    def _chances(self, view: View, questions: list[_Question]) -> list[dict[str, float]]:
        """For each question, the probabilities of its answers, given that the reply is one of them."""
        if not questions:
            return []
        pairs = zip(questions, self._reply(view, questions).scores or [], strict=True)
        return [dict(zip(answers, softmax(of_answers).tolist(), strict=True)) for (_, answers), of_answers in pairs]

    def predict(self, view: View) -> Prediction:
        by_question = self._chances(view, self._questions(view))
        self.count(replies=len(by_question), unreadable=0)
        if self.task.is_tom:
            meant = prompts.offered_answers(view, self.task, self.environment)
            return [{meant[words]: chance for words, chance in chances.items()} for chances in by_question]
        judged = dict.fromkeys(candidates(view, self.task), (0.0, False))
        for choice, chances in zip(self._choices(view), by_question, strict=True):
            judged |= _judged_edges(choice, chances)
        return judged

    def transcript(self, view: View) -> list[dict[str, Any]]:
        questions = self._questions(view)
        turns = []
        for (chat, _), chances in zip(questions, self._chances(view, questions), strict=True):
            likeliest = sorted(chances, key=chances.__getitem__, reverse=True)[:_ANSWERS_SHOWN]
            reply = "\n".join(f"{chances[answer]:.2f}  {answer}" for answer in likeliest)
            turns.append({"prompt": chat[-1]["content"], "reply": reply, "readable": True, "scored": True})
        return turns


def _judged_edges(choice: Choice, chances: Mapping[str, float]) -> dict[Edge, tuple[float, bool]]:
    """The likeliest meaning is accepted. An edge's probability is that of all answers that hold it."""
    by_meaning: dict[frozenset[Edge], float] = defaultdict(float)
    by_edge: dict[Edge, float] = defaultdict(float)
    for answer, edges in choice.answers.items():
        by_meaning[edges] += chances[answer]
        for edge in edges:
            by_edge[edge] += chances[answer]
    accepted = max(by_meaning, key=by_meaning.__getitem__)
    return {edge: (chance, edge in accepted) for edge, chance in by_edge.items()}
