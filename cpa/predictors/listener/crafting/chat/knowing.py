"""Reads what players say, ask and answer about knowing a recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cpa.predictors.listener.crafting.chat import cues
from cpa.predictors.listener.crafting.chat.claims import NOT_KNOWING, Claim, Kind
from cpa.predictors.listener.crafting.chat.clauses import Clause, Stance
from cpa.predictors.listener.crafting.chat.floor import NOTHING, Floor, Named

# In messages.
_QUESTION_LASTS = 4
_SUBJECT_LASTS = 3
_STANCE_LASTS = 2

_SHORT = 5  # Words.
_QUESTIONS = (Kind.ASKS_IF_KNOWN, Kind.ASKS_IF_LACKED)
_OPPOSITE = {Kind.KNOWS: Kind.LACKS, Kind.LACKS: Kind.KNOWS, Kind.ASKS: Kind.KNOWS}


@dataclass(frozen=True)
class _Question:
    asked: Named = NOTHING  # With no names if it asks which.
    kind: Kind = Kind.ASKS
    is_vague: bool = False
    claims: Sequence[Claim] = ()
    is_negative: bool = False  # As "you do not have gold?" is. "I do" then contradicts it.

    def answered(self, *, with_yes: bool) -> Kind:
        return Kind.LACKS if with_yes == (self.kind is Kind.ASKS_IF_LACKED) else Kind.KNOWS

    def covers(self, names: Sequence[str]) -> bool:
        return not self.asked.names or set(names) <= set(self.asked.names)


@dataclass(frozen=True)
class _Statement:
    said: Named = NOTHING  # With no names if they are still to come.
    kind: Kind = Kind.KNOWS
    is_vague: bool = False


class Knowing:
    """Each method that hears a clause says whether it understood it."""

    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self.question = _Question()
        self.statement = _Statement()  # The last that anyone made.

    @property
    def _open_question(self) -> _Question | None:
        """One that the speaker in hand may be answering."""
        floor, asked = self.floor, self.question.asked
        is_open = floor.is_others(asked.speaker) and 0 < floor.age(asked.place) <= _QUESTION_LASTS
        is_overtaken = floor.recipe and floor.recipe.place >= asked.place and floor.is_recipe_newest
        return self.question if is_open and not is_overtaken else None

    @property
    def _own_statement(self) -> _Statement | None:
        """One that the speaker in hand may be going on with."""
        said = self.statement.said
        is_overtaken = self.floor.is_recipe_newest and said.names
        return self.statement if self.floor.just_said(said, _STANCE_LASTS) and not is_overtaken else None

    def _has_answered(self, question: _Question) -> bool:
        return any(claim.place > question.asked.place for claim in self.floor.last_own_claims())

    # Making claims.

    def state(
        self, kind: Kind, names: Sequence[str], *, is_vague: bool = False, replacing: Sequence[Claim] = ()
    ) -> bool:
        floor, question = self.floor, self._open_question
        products = floor.products(names)
        if names and not products:
            return False
        # Whoever asks "do you know gold?" and hears "no" was not asking for it, or one of the two would know it.
        is_refusal = kind is Kind.LACKS and question and question.kind is Kind.ASKS_IF_KNOWN
        refused = question.claims if question and is_refusal else ()
        claims = []
        for product in products:
            replaced = [*replacing, *(claim for claim in refused if claim.product == product)]
            claims.append(floor.claim(kind, product, replacing=replaced, is_vague=is_vague))

        said = floor.here(products)
        self.statement = _Statement(said, kind, is_vague)
        if products:
            floor.subjects = said
        if kind in _QUESTIONS:
            self._ask(_Question(said, kind, is_vague, claims, is_negative="not" in floor.text.split()))
        elif products and not question:
            self._expect_reply(kind, said)
        if products and kind in (*NOT_KNOWING, Kind.ASKS_IF_KNOWN):
            earlier = floor.wanted.names if floor.wanted.place == floor.place else ()
            floor.wanted = floor.here([*earlier, *products])
        return True

    def _expect_reply(self, kind: Kind, said: Named) -> None:
        """Some claims invite a yes or no, though they are not put as questions about the other player."""
        if kind is Kind.ASKS:
            self._ask(_Question(said, kind, is_vague=True))
        elif kind is Kind.LACKS and self.floor.is_players(said.speaker):
            is_offer = set(said.names) <= self.floor.plan.recipes.keys()  # "Need the dough", from one who knows it.
            if is_offer:
                self._ask(_Question(said, Kind.ASKS_IF_LACKED, is_vague=True))

    def _ask(self, question: _Question) -> None:
        earlier = self.question
        if earlier.asked.place == question.asked.place:  # "Iron? Cyan?" is one question.
            names = tuple(dict.fromkeys((*earlier.asked.names, *question.asked.names)))
            question = replace(question, asked=self.floor.here(names), claims=[*earlier.claims, *question.claims])
        self.question = question

    @property
    def _is_about_recipes(self) -> bool:
        """Amid talk of recipes, "i have gold" is about the recipe, and is not vague."""
        floor, question = self.floor, self._open_question
        if (question and not question.is_vague) or cues.ABOUT_RECIPES.search(floor.text):
            return True
        if floor.is_correcting and floor.just_said(floor.wanted, _QUESTION_LASTS):
            return True
        return any(claim.kind is Kind.WITHDRAWS or not (claim.is_vague or claim.parts) for claim in floor.said_now)

    def _state_with_exceptions(self, kind: Kind, names: Sequence[str], clause: Clause, is_vague: bool = False) -> bool:
        """What the clause leaves out, by "not", "except" or "only", gets the opposite claim."""
        floor, question, own = self.floor, self._open_question, self._own_statement
        asked = question.asked.names if question else ()
        if not names and clause.has(cues.EVERYTHING):
            settled = {floor.plan.goal, *clause.excluded, *(claim.product for claim in floor.last_own_claims(1))}
            names = [name for name in asked or floor.products(floor.plan.materials) if name not in settled]
        left_out = list(clause.excluded)
        among = own.said.names if own and floor.is_correcting and not question else asked
        if clause.has(cues.ONLY) and set(names) <= set(among):
            left_out += [name for name in among if name not in names]

        is_understood = self.state(kind, names, is_vague=is_vague, replacing=self._misspoken(kind, clause))
        if left_out and kind in _OPPOSITE:
            main_statement = self.statement
            is_understood |= self.state(_OPPOSITE[kind], left_out, is_vague=is_vague)
            self.statement = main_statement
        return is_understood

    def _misspoken(self, kind: Kind, clause: Clause) -> Sequence[Claim]:
        """The speaker's claim that "i meant orange" replaces."""
        if not (self.floor.is_correcting and clause.names and cues.MEANT.search(self.floor.text)):
            return ()
        alike = NOT_KNOWING if kind in NOT_KNOWING else (kind,)
        earlier = self.floor.last_own_claims(_SUBJECT_LASTS)
        return [claim for claim in earlier if claim.kind in alike and claim.place < self.floor.place][-1:]

    # Clauses with names.

    def awaits(self, clause: Clause) -> bool:
        """Whether it is a list of products that answers "which do you know?", or that ends "i am missing"."""
        question, own = self._open_question, self._own_statement
        is_expected = (question and question.covers(clause.names)) or (own and not own.said.names)
        is_list = not clause.has_link and "+" not in clause.text
        return bool(is_expected) and is_list and self.floor.are_products(clause.names)

    def hear(self, clause: Clause) -> bool:
        if self._hear_agreement(clause):
            return True
        is_bare = bool(cues.BARE.search(clause.whole))
        if clause.stance and not is_bare:
            return self._hear_stance(clause, clause.stance)
        named = (*clause.names, *clause.excluded)
        if not self.floor.are_products(named):
            return False
        if (question := self._open_question) and clause.has(cues.EVERYTHING):
            return self._state_with_exceptions(question.answered(with_yes=True), (), clause)
        if is_bare:
            return self._hear_bare(clause)
        is_settled = question and len(question.asked.names) == 1 and self._has_answered(question)
        is_brief = clause.length <= 2 * (_SHORT + len(named)) and not clause.is_off_topic
        return is_brief and not is_settled and self.awaits(clause) and self._hear_bare(clause)

    def _hear_stance(self, clause: Clause, stance: Stance) -> bool:
        floor = self.floor
        is_being_told = floor.is_others(floor.wanted.speaker) and floor.age(floor.wanted.place) <= 1
        may_be_ingredients = stance.is_vague or is_being_told or floor.is_recipe_newest
        if may_be_ingredients and not floor.are_products(clause.names):
            return False
        is_vague = stance.is_vague and not self._is_about_recipes
        return self._state_with_exceptions(stance.kind, clause.names, clause, is_vague)

    def _hear_agreement(self, clause: Clause) -> bool:
        """As "me too", or "same, except for gold"."""
        floor, other = self.floor, self.statement
        is_reply = floor.is_others(other.said.speaker) and floor.age(other.said.place) == 1
        if not (is_reply and clause.has(cues.SAME) and not clause.names and other.kind in _OPPOSITE):
            return False
        names = [name for name in other.said.names if name not in clause.excluded]
        kind = Kind.KNOWS if other.kind is Kind.KNOWS else Kind.LACKS
        return bool(names) and self._state_with_exceptions(kind, names, clause, other.is_vague)

    def _hear_bare(self, clause: Clause) -> bool:
        """Names that take their meaning from a question, or from what the speaker said before."""
        floor, question = self.floor, self._open_question
        named = (*clause.names, *clause.excluded)
        if "?" in clause.text or clause.has(cues.WHAT_ABOUT):
            return self._hear_bare_question(clause)
        if question and question.covers(named):
            is_request = "please" in clause.text.split()
            kind = Kind.LACKS if is_request else question.answered(with_yes=clause.reply is not False)
            return self._state_with_exceptions(kind, clause.names, clause)
        if floor.is_recipe_newest and floor.recipe and set(named) & set(floor.recipe.parts):
            return False

        has_verdict = clause.reply is not None or clause.has(cues.I_DO)  # As in "cyan yes, iron no".
        ends_with_it = clause.names and clause.gaps[-1] and not clause.gaps[0].endswith(("yes", "no"))
        if has_verdict and ends_with_it and (clause.has(cues.I_DO) or not floor.is_correcting):
            return self.state(Kind.LACKS if clause.reply is False else Kind.KNOWS, clause.names)
        if clause.stance:
            return self.state(clause.stance.kind, clause.names)
        return self._hear_further_names(clause)

    def _hear_bare_question(self, clause: Clause) -> bool:
        floor, earlier = self.floor, self.question
        goes_on = clause.has(cues.LIKEWISE) or earlier.asked.place == floor.place
        if goes_on and floor.just_said(earlier.asked, _SUBJECT_LASTS):
            return self.state(earlier.kind, clause.names, is_vague=earlier.is_vague)
        if clause.has(cues.IS_NEXT):
            return False
        count = len({*clause.names, *clause.excluded})
        is_a_guess = count == 2 and not clause.has(cues.OR) and floor.age(floor.wanted.place) <= _QUESTION_LASTS
        return count <= 2 and not is_a_guess and self.state(Kind.ASKS, clause.names)

    def _hear_further_names(self, clause: Clause) -> bool:
        """As "or cyan" after "i do not know iron"."""
        floor, own = self.floor, self._own_statement
        if not own or (clause.has(cues.IT_IS) and not floor.is_correcting):
            return False
        if floor.is_others(floor.wanted.speaker) and floor.wanted.place > own.said.place:
            return False  # It answers the other player.
        if own.said.names and not floor.is_correcting:
            is_late = floor.age(own.said.place) > 1
            may_be_the_answer = floor.speaker is None and not clause.has(cues.GOES_ON)
            if is_late or may_be_the_answer:
                return False
        ingredients = {part for name in own.said.names for part in floor.plan.recipes.get(name, ())}
        if len(clause.names) > 1 and ingredients.intersection(clause.names):
            return False
        if own.kind in _OPPOSITE and own.said.names and clause.has(cues.NOT_FOR):
            return self.state(_OPPOSITE[own.kind], clause.names, is_vague=own.is_vague)
        if own.kind is Kind.KNOWS and clause.has(cues.ONLY) and self._are_still_wanted(clause.names):
            return self.state(Kind.LACKS, clause.names)  # As in "i have iron after all, just cyan then".
        return self._state_with_exceptions(own.kind, clause.names, clause, own.is_vague)

    def _are_still_wanted(self, names: Sequence[str]) -> bool:
        wanted = self.floor.wanted
        return self.floor.just_said(wanted, _QUESTION_LASTS) and set(names) <= set(wanted.names)

    # Clauses with no name.

    @property
    def _subjects(self) -> Sequence[str]:
        floor, question = self.floor, self._open_question
        if question and question.asked.names and floor.subjects.place <= question.asked.place:
            return question.asked.names
        return floor.subjects.names if floor.age(floor.subjects.place) <= _SUBJECT_LASTS else ()

    def hear_remark(self, clause: Clause) -> bool:
        floor, stance = self.floor, clause.stance
        # In "roux and dough, do you know those?" the two names were no recipe after all.
        mistaken = [claim for claim in floor.said_now if not claim.product and floor.are_products(claim.parts)]
        if mistaken and stance:
            return self.state(stance.kind, mistaken[-1].parts, is_vague=stance.is_vague, replacing=mistaken)
        if self._hear_agreement(clause):
            return True
        only_acknowledges = clause.has(cues.ACKNOWLEDGES) and not self._open_question and not floor.is_correcting
        if stance and not only_acknowledges:
            return self._hear_nameless_stance(clause, stance)
        return clause.reply is not None and clause.length <= _SHORT and self._hear_yes_or_no(clause)

    def _hear_nameless_stance(self, clause: Clause, stance: Stance) -> bool:
        floor, question, subjects = self.floor, self._open_question, self._subjects
        kind, is_vague = stance
        if kind in _QUESTIONS:
            if clause.has(cues.WHICH):
                return self.state(kind, ())
        elif clause.has(cues.EVERYTHING):
            return self._state_with_exceptions(kind, (), clause)
        elif clause.has(cues.AWAITS_NAME) and not (clause.has(cues.ENDS_KNOWING) or clause.has(cues.POINTS_BACK)):
            return self.state(kind, (), is_vague=is_vague)
        if not subjects:
            return self.state(kind, (), is_vague=is_vague)

        on_subjects = [claim for claim in floor.said_now if claim.product in subjects]
        if any(claim.kind is kind for claim in on_subjects):
            return True
        if not clause.has(cues.ABOUT_IT) and (is_vague or clause.length > _SHORT):
            return False
        is_offhand = kind is Kind.KNOWS and not (question or clause.has(cues.ON_KNOWING))
        is_vague = (is_vague or is_offhand) and not self._is_about_recipes
        # "No, i have it" means what its second half says.
        first_half = [claim for claim in on_subjects if claim.kind in _OPPOSITE] if question else ()
        return self.state(kind, subjects, is_vague=is_vague, replacing=first_half)

    def _hear_yes_or_no(self, clause: Clause) -> bool:
        question, subjects = self._open_question, self._subjects
        if question and question.asked.names:
            kind = question.answered(with_yes=bool(clause.reply))
            if question.is_negative and clause.has(cues.I_DO):
                kind = Kind.KNOWS if clause.reply else Kind.LACKS
            if self._has_answered(question):
                return False
            return self.state(kind, question.asked.names, is_vague=question.is_vague)
        if subjects and clause.has(cues.I_DO_NOT):
            return self.state(Kind.LACKS, subjects)
        if subjects and clause.has(cues.I_DO) and clause.reply:
            return self.state(Kind.KNOWS, subjects, is_vague=not self._is_about_recipes)
        return False
