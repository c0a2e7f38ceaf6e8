"""Reads a reply in free text.

Only statements in the form that was asked for count, so reasoning beside them changes nothing. A reply that could be
taken in two ways is unreadable: a guess would put our parser's faults into the model's score.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from cpa.core.environment import Environment
from cpa.core.events import Utterance
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.predictors.prompted.prompts import offered_answers

_NAME = "\ue000"  # Stands in for each letter of a name, so that what a name holds is not taken for grammar.
_MARKUP = re.compile(r"[*_`#\"“”\[\]]|^[ \t]*(?:[-•]|\d+[.)])(?=\s)", re.MULTILINE)
_SENTENCE = re.compile(r"[^\n.;!?]+[.!?]*")
_REASON = re.compile(r"\b(because|since|as)\b")
_ASIDE = re.compile(r"[,(:–—]| - ")
_LINK = re.compile(r"[=+→]|->")
_FILLER = re.compile(
    r"\b(i (think|believe|guess|would say)|it['’]?s|it is|(final )?answer( is)?|recipes?( of| for)?|"
    r"and|but|the|my|so|thus|therefore|probably|only|just)\b"
)
_NOTHING = re.compile(r"\b(none( of (them|these))?|nothing)\b")
_ANSWER_LABEL = re.compile(r"\banswer\b")
_FITTING_LABEL = re.compile(r"\b(answer|missing|left out|lack\w*|recipes?|pairs?|edges?|here|sure|okay|certainly)\b")
_CONTRARY_LABEL = re.compile(r"\b(know\w*|has|have|not|\w+n['’]t|reason\w*|options?|candidates?|possib\w+)\b")


class _Role(Enum):
    ANSWER = auto()
    FINAL_ANSWER = auto()  # It is labelled as the answer.
    PROSE = auto()
    UNCLEAR = auto()  # It begins as an answer, and what follows may take that back.


@dataclass(frozen=True)
class _Statement:
    text: str
    role: _Role


def without_reasoning(reply: str) -> str:
    """What follows the reasoning that some models print first. Nothing does, if that never ended."""
    final = re.split(r"</think(?:ing)?>", reply)[-1]
    return "" if re.search(r"<think(?:ing)?>", final) else final


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _masked(text: str, view: View, words: re.Pattern[str]) -> str:
    """As long as `text`, in lower case, without markup, and with `_NAME` over the plan's names and over `words`."""
    letters = [letter.lower()[0] for letter in text]
    for _, start, end in view.plan.read(Utterance(0, view.player, text)).mentions:
        letters[start:end] = _NAME * (end - start)
    masked = _MARKUP.sub(_blanked, "".join(letters))
    return words.sub(lambda match: _NAME * len(match[0]), masked)


def _is_bare(masked: str) -> bool:
    return _NAME in masked and not re.search(r"[^\W\d]", _FILLER.sub("", masked))


def _answer_span(masked: str, is_self_contained: bool) -> tuple[int, _Role]:
    """How much of a sentence is an answer. No aside can turn one that `is_self_contained` round."""
    if masked.rstrip().endswith("?"):
        return len(masked), _Role.PROSE
    before_reason = _REASON.split(masked)[0]
    if _is_bare(before_reason):
        return len(before_reason), _Role.ANSWER
    bare = [aside.start() for aside in _ASIDE.finditer(masked) if _is_bare(masked[: aside.start()])]
    if not bare:
        return len(masked), _Role.PROSE
    aside = masked[bare[-1] :]
    is_recipe = bool(_LINK.search(masked[: bare[-1]])) and not re.search(r"\b(not?|wrong|or)\b|n['’]t", aside)
    offers_another = bool(re.search(rf"\bor\W+{_NAME}", aside))
    return bare[-1], _Role.ANSWER if (is_self_contained or is_recipe) and not offers_another else _Role.UNCLEAR


def _statements(reply: str, view: View, words: re.Pattern[str]) -> Iterator[_Statement]:
    """`words` are the answers that are no names, such as "yes" and "none"."""
    text = without_reasoning(reply)
    masked = _masked(text, view, words)
    heading = ""
    for sentence in _SENTENCE.finditer(masked):
        start, label = sentence.start(), heading
        before_colon, colon, after_colon = sentence[0].partition(":")
        if colon and not _is_bare(before_colon):
            start += len(before_colon) + 1
            label = before_colon
            if not after_colon.strip():
                heading = label
                continue
        said = text[start : sentence.end()]
        is_word = bool(words.match(_MARKUP.sub(" ", said).strip().lower()))
        length, role = _answer_span(masked[start : sentence.end()], is_word)
        is_fitting = _FITTING_LABEL.search(label) and not _CONTRARY_LABEL.search(label)
        if label and not is_fitting:
            role = _Role.PROSE
        elif role is _Role.ANSWER and _ANSWER_LABEL.search(label + sentence[0]):
            role = _Role.FINAL_ANSWER
        yield _Statement(said[:length], role)


def _answers(statements: list[_Statement]) -> list[str]:
    """Empty if the reply is unclear."""
    final = [statement.text for statement in statements if statement.role is _Role.FINAL_ANSWER]
    if final and not _LINK.search(final[0]):  # A list of recipes may go on below the line that has the label.
        return final
    if any(statement.role is _Role.UNCLEAR for statement in statements):
        return []
    return [statement.text for statement in statements if statement.role in (_Role.ANSWER, _Role.FINAL_ANSWER)]


def read_edges(reply: str, view: View, task: Task, environment: Environment) -> set[Edge] | None:
    """None if the reply is not clearly edges or "none"."""

    def edges_in(text: str) -> set[Edge]:
        return environment.prompts.read_edges(text, view, task)

    statements = list(_statements(reply, view, _NOTHING))
    answers = _answers(statements)
    edges = edges_in("\n".join(answers))
    says_none = any(_NOTHING.search(text.lower()) and not _LINK.search(text) for text in answers)
    if says_none == bool(edges):
        return None
    is_contradicted = any(not edges_in(text) <= edges for text in answers)
    in_prose = [edges_in(one.text) for one in statements if one.role is _Role.PROSE and _LINK.search(one.text)]
    answered = {target for _, target in edges}
    is_partly_prose = task is Task.OMK and any(target not in answered for found in in_prose for _, target in found)
    return None if is_contradicted or is_partly_prose else edges


def read_answer(reply: str, view: View, task: Task, environment: Environment) -> str | None:
    """None unless the reply clearly gives one answer."""
    offered = offered_answers(view, task, environment)
    words = "|".join(re.escape(words.lower()) for words in sorted(offered, key=len, reverse=True))
    stated = _answers(list(_statements(reply, view, re.compile(rf"\b({words})\b"))))
    allowed = environment.answers[task]
    given = {answer for text in stated for answer in environment.prompts.read_answers(text, view, task, allowed)}
    return given.pop() if len(given) == 1 else None
