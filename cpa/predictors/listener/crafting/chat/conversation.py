"""Follows the chat from message to message: what is asked, what is being told, and what a reply is about."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from cpa.core.events import Message, Move
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE
from cpa.predictors.listener.crafting.chat import cues, pointers, revising, telling
from cpa.predictors.listener.crafting.chat.claims import Kind, Reading
from cpa.predictors.listener.crafting.chat.clauses import Clause, clauses, sentences
from cpa.predictors.listener.crafting.chat.floor import Floor
from cpa.predictors.listener.crafting.chat.knowing import Knowing
from cpa.predictors.listener.crafting.chat.spelling import names_in, plain_stretches, symbols
from cpa.predictors.listener.wording.meanings import OnRecipe
from cpa.predictors.listener.wording.spelling import NAME

_LIST_LASTS = 6  # Messages.
_SMALL_TALK_WORDS = 4  # A shorter question, such as "oh?", is about what was just said.
_REPLY_MOVES = {"AnsAff": "yes", "AnsNeg": "no", "APOLOGY": "sorry"}


def _with_move(text: str, move: Move, plan: Plan) -> str:
    """A move's label as plain words, where it says more than the text. A question's label never gives its answer."""
    known = [argument for argument in move.args if argument in plan.materials]
    first, *others = symbols(dict.fromkeys(filter(None, known)), plan.materials) or [""]
    has_product = move.args[0] in plan.materials
    if move.name in LACKS_RECIPE and has_product:
        return f"how to make {first} ?"
    if move.name == STATES_RECIPE and first:
        correction = "sorry . " if cues.CORRECTING.search(text) else ""
        if has_product and others:
            return f"{correction}for {first} use {' + '.join(others)}"
        return correction + " + ".join([first, *others])
    if not first or re.search(NAME, text):
        return text or _REPLY_MOVES.get(move.name, "")
    if move.name.startswith("Directive-P"):
        return f"put {first} on {others[0]}" if len(others) == 1 else f"move {first}"
    return f"made {first}" if move.name == "Statement-StepDone" else f"next is {first}"


def _is_small_talk(clause: Clause) -> bool:
    is_about_recipes = clause.stance or clause.has(cues.ABOUT_IT) or clause.has(cues.DOUBTING)
    return clause.has(cues.SMALL_TALK) and clause.length >= _SMALL_TALK_WORDS and not is_about_recipes


class _Conversation:
    def __init__(self, plan: Plan, player: int | None) -> None:
        self.plan = plan
        self.floor = Floor(plan, player)
        self.knowing = Knowing(self.floor)
        self.pointed_at: set[str] = set()

    def read(self, place: int, second: int, speaker: int | None, text: str, may_ask: Callable[[], bool]) -> Reading:
        floor = self.floor
        floor.begin(place, second, speaker, text)
        named: list[str] = []
        is_unsure = False
        for sentence in sentences(text):
            for clause in clauses(self._resolved(sentence), self.plan.materials):
                if clause.is_unclear and self._hear_unclear(clause):
                    is_unsure = True
                    continue
                claims_before = floor.said_now
                self._hear(clause)
                if clause.names and clause.denies and floor.said_now == claims_before:
                    is_unsure = True  # Or its names would count as a hint for what it denies.
                    continue
                named += [*clause.names, *clause.excluded]
            self._note_list(names_in(text[: text.index(sentence) + len(sentence)], self.plan.materials))
        if len(named) == 1 and not floor.said_now and may_ask():
            self.knowing.state(Kind.ASKS, named)

        claims = floor.end()
        named += [name for claim in claims for name in claim.names]
        is_done = bool(cues.DONE.search(text))
        is_wanted = bool(cues.WANTS.search(text))
        return Reading(second, speaker, tuple(dict.fromkeys(named)), claims, is_done, is_wanted, is_unsure)

    def _resolved(self, sentence: str) -> str:
        floor = self.floor
        if floor.age(floor.listed_at) <= _LIST_LASTS:
            resolved = pointers.resolved(sentence, floor.listed, self.pointed_at)
            # A comma between two whole recipes is not that of a list.
            sentence = resolved.replace(",", "but") if floor.lists_recipes and resolved != sentence else resolved
        if floor.last_thing:
            (symbol,) = symbols([floor.last_thing], self.plan.materials)
            if symbol not in sentence:
                resolved = cues.PRONOUN_AS_PART.sub(symbol, sentence.replace("combine with", "combine it with"), 1)
                sentence = resolved if symbol in resolved else sentence
        return sentence

    def _note_list(self, names: Sequence[str]) -> None:
        """Keeps what "the first" and "both" may point at. `names` are those of the message so far."""
        floor = self.floor
        if floor.listed_at == floor.place and floor.lists_recipes:
            return
        recipes = [claim for claim in floor.said_now if claim.parts and claim.product]
        things: Iterable[str | None] = [claim.product for claim in recipes] if recipes else names
        listed = symbols(dict.fromkeys(filter(None, things)), self.plan.materials)
        if len(listed) == 1 and floor.adds_to_list and listed[0] not in floor.listed:
            listed = [*floor.listed, *listed]
        if len(listed) > 1 or (listed and not recipes and listed[0] not in floor.listed):
            floor.offer(listed)
            self.pointed_at = set()

    def _hear_unclear(self, clause: Clause) -> bool:
        """Whether it may have been a claim. Its names can still be what later words are about."""
        floor = self.floor
        floor.note_names(clause, is_understood=False)
        # After the speaker's own "gold from lime and iron?", it may be the answer, so the question counts for nothing.
        guesses = [] if clause.names else [claim for claim in floor.said_now if claim.kind is Kind.CHECKS]
        floor.said_now = [claim for claim in floor.said_now if claim not in guesses]
        return bool(clause.names or guesses)

    def _hear(self, clause: Clause) -> None:
        floor = self.floor
        takes_out = revising.takes_out(floor, clause)
        # "No lime" takes lime out of the recipe in hand. If that has none, it is a no, and then a name.
        is_afterthought = any(claim.kind is Kind.ASSERTS and not claim.replaces for claim in floor.said_now)
        if (
            cues.NO_BEFORE_NAME.search(clause.whole)
            and floor.is_recipe_newest
            and not takes_out
            and not is_afterthought
        ):
            if revising.repeats_a_removal(floor, clause):
                return
            for text in clause.whole.split(" ", 1):
                self._hear(Clause(text, clause.materials))
            return
        if cues.DROPPING.search(clause.whole) and floor.is_own(floor.wanted.speaker) and not takes_out:
            floor.withdraw(clause.excluded)
            return
        if clause.meaning is OnRecipe.TAKES_BACK and not takes_out:
            floor.withdraw(clause.names)
            return
        if clause.names or clause.excluded:
            floor.note_names(clause, self._hear_names(clause))
        else:
            self._hear_remark(clause)

    def _hear_names(self, clause: Clause) -> bool:
        """Whether any way of reading it fits. The first that does counts."""
        floor, knowing = self.floor, self.knowing
        if knowing.awaits(clause) and knowing.hear(clause):
            return True
        return telling.hear_in_full(floor, clause) or knowing.hear(clause) or telling.hear_part(floor, clause)

    def _hear_remark(self, clause: Clause) -> None:
        """A clause that names nothing is about whatever came up last."""
        floor = self.floor
        if floor.is_recipe_newest and clause.reply is False and cues.THAT_IS_RIGHT.search(floor.text):
            return  # The "no" of "no, that is it" denies nothing.
        follows_small_talk = floor.age(floor.small_talk.place) == 1 and floor.is_others(floor.small_talk.speaker)
        if follows_small_talk and clause.reply is not None and clause.meaning is not OnRecipe.DENIES:
            return
        if (
            revising.hear_reversal(floor, clause)
            or revising.hear_reply(floor, clause)
            or self.knowing.hear_remark(clause)
        ):
            return
        if clause.has(cues.THAT_IS_ALL):
            floor.is_recipe_closed = True
        elif _is_small_talk(clause) and not floor.said_now:
            floor.small_talk = floor.here()


def read_chat(
    chat: Sequence[Message], plan: Plan, player: int | None, also_asks: Callable[[Message], bool] | None = None
) -> list[Reading]:
    """As it reads to the player who is shown `plan`. With no `player`, it is not known who said what."""
    conversation = _Conversation(plan, player)
    readings = []
    for place, said in enumerate(chat):
        texts = plain_stretches(said, plan.materials)
        if said.move and (labelled := _with_move(" ".join(texts), said.move, plan)) != " ".join(texts):
            texts = (labelled,)

        def may_ask(said: Message = said) -> bool:
            return bool(also_asks and said.mentions and also_asks(said))

        speaker = said.speaker if player else None
        parts = (conversation.read(place, said.second, speaker, text, may_ask) for text in texts)
        readings.append(reduce(Reading.followed_by, parts))
    return readings
