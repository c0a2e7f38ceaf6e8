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
from cpa.environments.extensions.prompts import Prompts
from cpa.predictors.prompted.prompts import offered_answers

_NAME = "\ue000"  # Stands in for each letter of a name, so that what a name holds is not taken for grammar.
_BULLET = re.compile(r"^[ \t]*(?:[-•*]|\d+[.)])(?=\s)", re.MULTILINE)
_MARKUP = re.compile(rf"{_BULLET.pattern}|[*_`#\"“”\[\]]", re.MULTILINE)
_SENTENCE = re.compile(r"[^\n.;!?]+[.!?]*")
_REASON = re.compile(r"\b(because|since|(?<!well )as(?! well))\b")
_ASIDE = re.compile(r"[,(:–—]| - |(?<=\ue000) (?=(they|he|she)\b)")
_LINK = re.compile(r"[=+→]|->")
_IS_MISSING = re.compile(
    r"\b((was|were|is|are) (left out|missing)( (of|from) (\w+ partner['’]s|their) plan)?"
    r"|(your partner|they) (lacks?|is missing|are missing)|missing (one|recipe)s? (is|are))\b"
)
_FILLER = re.compile(
    r"\b(i (think|believe|guess|would say|am)|i['’]m|it['’]?s|it is|(final )?answer( is)?|recipes?( of| for| is| are)?|"
    r"as well as|and|but|the|my|so|thus|therefore|probably|only|just)\b"
)
_NOTHING = re.compile(r"\b(none( of (them|these))?|nothing)\b")
_TAKES_BACK = re.compile(r"\b(except|apart from|other than|besides|wait|actually|i mean|sorry|correction)\b")
_DOUBT = re.compile(r"\b(not?|wrong|or)\b|n['’]t")
# What the words before a colon say of that which follows.
_ANSWER_LABEL = re.compile(r"\b(answer|missing|left out|lack(s|ed|ing)?)\b")
_EMPTY_LABEL = re.compile(r"\W*(sure|okay|certainly)?\W*")
_CONTRARY_LABEL = re.compile(r"\b(know\w*|not|\w+n['’]t|reason\w*|options?|candidates?|possib\w+)\b")
_ANNOUNCES = re.compile(r"\b(these|following|below)\W*$")


class _Role(Enum):
    ANSWER = auto()
    FINAL_ANSWER = auto()  # It is labelled as the answer.
    PROSE = auto()
    UNCLEAR = auto()  # It looks like an answer, and what stands around it may make it something else.


@dataclass(frozen=True)
class _Sentence:
    text: str
    masked: str
    label: str  # The words before its colon, or the heading that it stands under.
    is_listed: bool  # It follows a bullet, a number, or words that announce a list.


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
    return _NAME in masked and not re.search(r"[^\W\d]", _FILLER.sub("", _IS_MISSING.sub("", masked)))


def _sentences(text: str, masked: str) -> Iterator[_Sentence]:
    heading = ""
    last_end = 0
    is_heading_used = False
    for found in _SENTENCE.finditer(masked):
        start, end = found.span()
        if not found[0].strip():
            continue
        if is_heading_used and masked[last_end:start].count("\n") > 1:  # A blank line ends what a heading covers.
            heading = ""
        is_listed = bool(_BULLET.match(text, text.rfind("\n", 0, start) + 1) or _ANNOUNCES.search(masked[:start]))
        last_end = end
        label = heading
        before_colon, colon, after_colon = found[0].partition(":")
        if colon and not _is_bare(before_colon):
            if not after_colon.strip():
                heading, is_heading_used = before_colon, False
                continue
            start += len(before_colon) + 1
            label = before_colon
        is_heading_used = True
        yield _Sentence(text[start:end], masked[start:end], label, is_listed)


def _answer_span(masked: str, is_word: bool) -> tuple[int, _Role]:
    """How much of a sentence has the form of an answer. `is_word` if it begins with one such as "yes"."""
    if masked.rstrip().endswith("?"):
        return len(masked), _Role.PROSE
    before_reason = _REASON.split(masked)[0]
    if _is_bare(before_reason):
        return len(before_reason), _Role.ANSWER
    bare = [aside.start() for aside in _ASIDE.finditer(masked) if _is_bare(masked[: aside.start()])]
    if not bare:
        return len(masked), _Role.PROSE
    aside = masked[bare[-1] :]
    is_recipe = bool(_LINK.search(masked[: bare[-1]])) and not _DOUBT.search(aside)
    is_taken_back = _TAKES_BACK.search(aside) or re.search(rf"\b(or|but)\W+{_NAME}", aside)
    return bare[-1], _Role.ANSWER if (is_word or is_recipe) and not is_taken_back else _Role.UNCLEAR


def _role_in_place(sentence: _Sentence, *, says_what_it_is: bool, has_an_answers_place: bool) -> _Role:
    """Of a sentence in the form of an answer. Mere names may as well be what the partner knows, or a heading."""
    if _CONTRARY_LABEL.search(sentence.label):
        return _Role.PROSE
    if _ANSWER_LABEL.search(sentence.label) or re.search(r"\banswer\b", sentence.masked):
        return _Role.FINAL_ANSWER
    if says_what_it_is or (has_an_answers_place and _EMPTY_LABEL.fullmatch(sentence.label)):
        return _Role.ANSWER
    return _Role.UNCLEAR


def _statements(reply: str, view: View, words: re.Pattern[str], *, takes_links: bool) -> list[_Statement]:
    """`words` are the answers that are no names, such as "yes". With `takes_links`, "a = b + c" is an answer's form."""
    text = without_reasoning(reply)
    sentences = list(_sentences(text, _masked(text, view, words)))
    statements: list[_Statement] = []
    for sentence in sentences:
        is_word = bool(words.match(_MARKUP.sub(" ", sentence.text).strip().lower()))
        length, role = _answer_span(sentence.masked, is_word)
        follows_answer = any(earlier.role is _Role.ANSWER for earlier in statements)
        if role is _Role.ANSWER:
            is_opening = all(earlier.role is _Role.ANSWER for earlier in statements)
            is_closing = sentence is sentences[-1] and not sentence.is_listed
            is_plain = is_word or _IS_MISSING.search(sentence.masked) or (takes_links and _LINK.search(sentence.masked))
            role = _role_in_place(
                sentence, says_what_it_is=bool(is_plain), has_an_answers_place=is_opening or is_closing
            )
        elif follows_answer and _TAKES_BACK.search(sentence.masked):
            role = _Role.UNCLEAR
        statements.append(_Statement(sentence.text[:length], role))
    return statements


def _answers(statements: list[_Statement]) -> list[str]:
    """Empty if the reply is unclear."""
    roles = [statement.role for statement in statements]
    if _Role.FINAL_ANSWER in roles:  # What comes before it is reasoning.
        statements = statements[roles.index(_Role.FINAL_ANSWER) :]
    if any(statement.role is _Role.UNCLEAR for statement in statements):
        return []
    return [statement.text for statement in statements if statement.role is not _Role.PROSE]


def read_edges(reply: str, view: View, task: Task, environment: Environment) -> set[Edge] | None:
    """None if the reply is not clearly edges or "none"."""

    def edges_in(text: str) -> set[Edge]:
        return Prompts.of(environment).read_edges(text, view, task)

    statements = _statements(reply, view, _NOTHING, takes_links=not Prompts.of(environment).names_targets_only(task))
    answers = _answers(statements)
    edges = edges_in("\n".join(answers))
    says_none = any(_NOTHING.search(text.lower()) and not _LINK.search(text) for text in answers)
    if says_none == bool(edges):
        return None
    is_contradicted = any(not edges_in(text) <= edges for text in answers)
    answered = {target for _, target in edges}
    # A recipe or a pair that stands only in prose would leave the answer half read.
    prose = [(statement.text, edges_in(statement.text)) for statement in statements if statement.role is _Role.PROSE]
    stated = {target for text, found in prose for _, target in found if len(found) > 1 or _LINK.search(text)}
    is_partly_prose = task is Task.OMK and not stated <= answered
    return None if is_contradicted or is_partly_prose else edges


def read_answer(reply: str, view: View, task: Task, environment: Environment) -> str | None:
    """None unless the reply clearly gives one answer."""
    offered = offered_answers(view, task, environment)
    words = "|".join(re.escape(words.lower()) for words in sorted(offered, key=len, reverse=True))
    stated = _answers(_statements(reply, view, re.compile(rf"\b({words})\b"), takes_links=False))
    allowed = environment.answers[task]
    given = {answer for text in stated for answer in Prompts.of(environment).read_answers(text, view, task, allowed)}
    return given.pop() if len(given) == 1 else None
