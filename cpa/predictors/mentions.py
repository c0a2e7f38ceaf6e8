"""Finds where a chat names an edge's ends. It knows the names and the punctuation, and no other word."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from cpa.core.events import Mention, Message
from cpa.core.tasks import Edge
from cpa.core.view import Part, View, node_names
from cpa.environments.extensions.grounding import Grounding, Row

# The number of columns in the `form` of a mention.
EDGE_FORM_WIDTH = 31
NODE_FORM_WIDTH = 14

_CLAUSE_END = re.compile(r"\s/\s|\n|(?<=[.?!,;])\s+")  # " / " stands between a message's lines.
_SOURCE, _TARGET, _OTHER = "x", "y", "something"
# How far back a name looks for an edge's other end.
_MOST_NAMES = 16
_MOST_MESSAGES = 2
_MOST_ENDS_IN_CLAUSE = 6
_MOST_ENDS_BEFORE = 2
_CLEAR_ENDS = 3  # In a clause that lists many edges, further ends belong to other edges.


@dataclass(frozen=True)
class Clause:
    said: Message
    message: int  # Its number among the messages that have a text.
    sentence: int
    text: str
    names: tuple[Mention, ...]  # With their places in `text`.
    kind: Row | None = None  # Set for a move, which has no words.

    def marked(self, marks: Mapping[int, str]) -> str:
        """The text with a mark in place of some names, by their number, and the other names blanked."""
        text = self.text
        for number, (_, start, end) in reversed(list(enumerate(self.names))):
            text = text[:start] + marks.get(number, _OTHER) + text[end:]
        return text.lower().strip() if self.text else ""


@dataclass(frozen=True)
class EdgeMention:
    """A place where the chat names both ends of an edge."""

    edge: Edge
    said: Message
    text: str  # The clause, with "x" for the source, "y" for the target, and "something" for other names.
    earlier_text: str  # Likewise, if one end was named in an earlier clause.
    is_clear: bool  # Otherwise its ends are only near each other.
    form: Row  # How its ends stand in the chat, and which mentions come before and after.
    kind: Row | None = None


@dataclass(frozen=True)
class NodeMention:
    name: str
    said: Message
    text: str  # Empty if the clause names an edge of this node, since that mention has the words.
    form: Row
    kind: Row | None = None


def edges_in_view(part: Part) -> tuple[Edge, ...]:
    """The known edges and OMK's candidates, sorted."""
    return tuple(sorted({*part.edges, *part.unknown_edges()}))


def _spans(text: str, names: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """Of its clauses. None ends within a name, as one would in "St. Ives"."""
    within_names = {place for _, start, end in names for place in range(start, end)}
    start = 0
    for cut in _CLAUSE_END.finditer(text):
        if cut.start() not in within_names:
            yield start, cut.start()
            start = cut.end()
    yield start, len(text)


def text_clauses(chat: Sequence[Message], nodes: Collection[str]) -> list[Clause]:
    clauses = []
    sentence = 0
    for number, said in enumerate(said for said in chat if said.text.strip()):
        named = [mention for mention in said.mentions if mention.name in nodes]
        for start, end in _spans(said.text, named):
            text = said.text[start:end]
            names = (Mention(name, first - start, last - start) for name, first, last in named if start <= first < end)
            if text.strip():
                clauses.append(Clause(said, number, sentence, text, tuple(names)))
                sentence += not text.endswith((",", ";"))
        sentence += 1
    return clauses


def move_clauses(
    chat: Sequence[Message], nodes: Collection[str], grounding: Grounding, leaked_args: bool = False
) -> list[Clause]:
    clauses: list[Clause] = []
    for number, (said, following) in enumerate(zip(chat, [*chat[1:], None], strict=False)):
        for act in grounding.acts(said, following, leaked_args) if said.move else ():
            names = tuple(Mention(name, 0, 0) for name in act.names if name in nodes)
            clauses.append(Clause(said, number, len(clauses), "", names, act.kind))
    return clauses


class _Naming(NamedTuple):
    """One name in one clause."""

    name: str
    clause: Clause
    clause_number: int
    number: int  # Among the names of its clause.
    sources: int  # How many of those make an edge that ends at it.
    targets: int

    @property
    def other_ends(self) -> int:
        return self.sources + self.targets

    @property
    def span(self) -> Mention:
        return self.clause.names[self.number]


def _edges_between(first: str, second: str, edges: Set[Edge]) -> list[Edge]:
    return [edge for edge in ((first, second), (second, first)) if edge in edges]


def _namings(clauses: Sequence[Clause], edges: Set[Edge]) -> list[_Naming]:
    namings = []
    for clause_number, clause in enumerate(clauses):
        for number, (name, _, _) in enumerate(clause.names):
            near = clause.names[max(number - _MOST_NAMES, 0) : number + _MOST_NAMES]
            sources = sum((other.name, name) in edges for other in near)
            targets = sum((name, other.name) in edges for other in near)
            namings.append(_Naming(name, clause, clause_number, number, sources, targets))
    return namings


def _pair_form(first: _Naming, second: _Naming, names_apart: int, rank: int) -> list[float]:
    """`rank` counts the possible ends between the two."""
    in_one_clause = first.clause is second.clause
    in_one_sentence = first.clause.sentence == second.clause.sentence
    messages_apart = second.clause.message - first.clause.message
    words_between = len(second.clause.text[first.span.end : second.span.start].split()) if in_one_clause else 0
    form: list[float] = [
        in_one_clause,
        in_one_sentence and not in_one_clause,
        messages_apart == 0 and not in_one_sentence,
        messages_apart == 1,
        messages_apart > 1,
        first.clause.said.speaker != second.clause.said.speaker,
        names_apart == 1,
        names_apart == 2,
        rank == 0,
        rank == 1,
        math.log1p(words_between) / 2,
        math.log1p(second.clause_number - first.clause_number) / 2,
        in_one_clause and names_apart == 1 and first.number % 2 == 0,  # As when names pair off in a list.
    ]
    for end in (first, second):
        form += [end.other_ends == 0, end.other_ends > 1, len(end.clause.names) > 2, "?" in end.clause.text]
    return form


def _mention(edge: Edge, first: _Naming, second: _Naming, names_apart: int, rank: int) -> EdgeMention:
    is_source_first = edge[0] == first.name
    first_mark, second_mark = (_SOURCE, _TARGET) if is_source_first else (_TARGET, _SOURCE)
    clause = second.clause
    if first.clause is clause:
        texts = clause.marked({first.number: first_mark, second.number: second_mark}), ""
        is_clear = rank < _CLEAR_ENDS
    else:
        texts = clause.marked({second.number: second_mark}), first.clause.marked({first.number: first_mark})
        is_clear = rank == 0 and not second.other_ends
    form = [*_pair_form(first, second, names_apart, rank), is_source_first]
    return EdgeMention(edge, clause.said, *texts, is_clear, form, clause.kind)


def _is_in_reach(first: _Naming, second: _Naming, rank: int) -> bool:
    if first.clause is second.clause:
        return rank < _MOST_ENDS_IN_CLAUSE
    is_text = second.clause.kind is None  # A move is whole by itself.
    return is_text and rank < _MOST_ENDS_BEFORE and second.clause.message - first.clause.message <= _MOST_MESSAGES


def _pairs(namings: Sequence[_Naming], edges: Set[Edge]) -> Iterator[EdgeMention]:
    """Each name with the nearest earlier ones that make an edge with it, as in "Who for GLUE?" "Ava"."""
    for place, second in enumerate(namings):
        rank = 0
        for names_apart, first in enumerate(reversed(namings[max(place - _MOST_NAMES, 0) : place]), 1):
            between = _edges_between(first.name, second.name, edges)
            if between and _is_in_reach(first, second, rank):
                yield from (_mention(edge, first, second, names_apart, rank) for edge in between)
                rank += 1


class _Tally:
    """Counts of clear mentions."""

    def __init__(self) -> None:
        self.edges: Counter[Edge] = Counter()
        self.speakers: Counter[tuple[Edge, int]] = Counter()
        self.sources: Counter[str] = Counter()
        self.targets: Counter[str] = Counter()

    def add(self, mention: EdgeMention, times: int = 1) -> None:
        if mention.is_clear:
            self.edges[mention.edge] += times
            self.speakers[mention.edge, mention.said.speaker] += times
            self.sources[mention.edge[0]] += times
            self.targets[mention.edge[1]] += times

    def rivals(self, edge: Edge) -> list[bool]:
        """Whether it has counted another edge with this source, and one with this target."""
        return [self.sources[edge[0]] > self.edges[edge], self.targets[edge[1]] > self.edges[edge]]


def edge_mentions(clauses: Sequence[Clause], edges: Set[Edge]) -> list[EdgeMention]:
    found = list(_pairs(_namings(clauses, edges), edges))
    end_count = len({source for source, _ in edges}) + len({target for _, target in edges})
    before, after = _Tally(), _Tally()
    for mention in found:
        after.add(mention)
    mentions = []
    for mention in found:
        after.add(mention, -1)
        edge = mention.edge
        by_speaker = before.speakers[edge, mention.said.speaker]
        repeats = [not before.edges[edge], by_speaker > 0, before.edges[edge] > by_speaker, not after.edges[edge]]
        progress = (len(before.sources) + len(before.targets)) / end_count
        form = [*mention.form, *repeats, *before.rivals(edge), *after.rivals(edge), progress]
        mentions.append(replace(mention, form=form))
        before.add(mention)
    return mentions


def node_mentions(clauses: Sequence[Clause], edges: Set[Edge]) -> list[NodeMention]:
    namings = _namings(clauses, edges)
    last_of = {naming.name: naming for naming in namings}
    first_of = {naming.name: naming for naming in reversed(namings)}
    told: set[str] = set()  # The nodes that have been named with two of their sources.
    mentions = []
    for naming in namings:
        clause = naming.clause
        is_alone = len(clause.names) == 1
        is_untold = naming.name not in told
        form = [
            is_alone,
            is_alone and is_untold,
            is_alone and "?" in clause.text,
            len(clause.names) == 2,
            naming.targets > 0,
            naming.sources > 0,
            naming.sources > 1,
            naming.sources > 1 and is_untold,
            "?" in clause.text,
            naming.number == 0,
            naming.number == len(clause.names) - 1,
            naming is first_of[naming.name],
            naming is last_of[naming.name],
            clause is namings[-1].clause,
        ]
        if naming.sources > 1:
            told.add(naming.name)
        text = "" if naming.other_ends else clause.marked({naming.number: _TARGET})
        mentions.append(NodeMention(naming.name, clause.said, text, form, clause.kind))
    return mentions


def mentions_in(view: View) -> list[EdgeMention]:
    """Where the view's text names a known edge or a candidate, in the order of the chat."""
    return edge_mentions(text_clauses(view.utterances, node_names(view.plan)), set(edges_in_view(view.plan)))


def named_edges(view: View, grounding: Grounding) -> set[Edge]:
    """Those that the view's text or moves clearly name."""
    moves = move_clauses(view.utterances, node_names(view.plan), grounding)
    mentions = [*mentions_in(view), *edge_mentions(moves, set(edges_in_view(view.plan)))]
    return {mention.edge for mention in mentions if mention.is_clear}
