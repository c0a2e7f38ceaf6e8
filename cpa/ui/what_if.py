"""A what-if and its controls. The edit lives in the page's address; stored games never change."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

import pandas as pd
import streamlit as st
from pydantic import TypeAdapter, ValidationError

from cpa.analysis.asking.ability import needs_a_worker, why_not_live
from cpa.analysis.asking.what_if import ask, explain, warm_up
from cpa.core.edits import Edit
from cpa.core.events import Move, Utterance
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.players import PLAYERS, partner_of
from cpa.core.view import node_names
from cpa.environments.extensions.wording import Wording
from cpa.files import limits
from cpa.predictors.predictions import EdgeRow
from cpa.report.viewer.chat_data import messages_data
from cpa.report.viewer.picture_data import Json
from cpa.runs.naming import TOM_INPUT_NAMES
from cpa.ui import address, explanations, readings, show, steering, viewer
from cpa.ui.predictions import Prediction, warn
from cpa.ui.session import current
from cpa.ui.text import UNLABELLED, notice, small
from cpa.ui.viewer import NOTABLE, Panel

_STORED = TypeAdapter(tuple[str, Edit])  # With the id of the game that it was made for.
_NEW = -1


def _is_known(move: Move, game: Game) -> bool:
    """It is one that the form can write, or one of this game's."""
    environment = current().environment
    arguments = {None, *Wording.of(environment).move_arguments}
    can_be_written = move.name in environment.moves and set(move.args) <= arguments
    return can_be_written or any(said.move == move for said in game.utterances)


def _is_sound(edit: Edit, game: Game) -> bool:
    changed = dict(edit.changed)
    written = [*edit.added, *changed.values()]
    return (
        edit.until is None
        and all(0 <= place < len(game.utterances) for place in (*edit.removed, *changed))
        and all(said.speaker in PLAYERS and len(said.text) <= limits.MESSAGE_CHARACTERS for said in written)
        and all(_is_known(said.move, game) for said in written if said.move)
    )


def _drafts() -> dict[str, Edit]:
    """This tab's edits by game, so that looking at another game loses none."""
    drafts: dict[str, Edit] = st.session_state.setdefault("what-if drafts", {})
    return drafts


def _read_edit(game: Game) -> Edit:
    try:
        made_for, edit = _STORED.validate_json(address.read("edit") or "")
        if made_for == game.id and _is_sound(edit, game):
            _save(game, edit)
            return edit
    except ValidationError:
        pass
    if address.is_from_link("edit"):
        address.refuse("edit", "It is not an edit of this game.")
    draft = _drafts().get(game.id, Edit())
    edit = draft if not address.is_opening() and _is_sound(draft, game) else Edit()
    _save(game, edit)
    return edit


def _save(game: Game, edit: Edit) -> None:
    _drafts()[game.id] = edit
    if edit != Edit():
        address.write("game", game.id)  # The edit is of this game, whichever the page would open on.
    address.write(
        "edit", None if edit == Edit() else _STORED.dump_json((game.id, edit), exclude_defaults=True).decode()
    )


def _undo_all(game: Game) -> None:
    _save(game, Edit())
    address.write(steering.KEY, None)


def _chat(shown: Prediction, edit: Edit) -> tuple[list[Json], dict[int, str]]:
    """The edited chat, and a note on each message that was added or changed."""
    played, part = shown.game.utterances, shown.view.plan
    notes = {len(played) + place: "added" for place in range(len(edit.added))}
    notes |= {place: f"changed from “{_gist(played[place])}”" for place, _ in edit.changed}
    messages = edit.messages(shown.view)
    kept = {place: said for place, said in enumerate(messages) if place not in edit.removed}
    read = readings.of_view(kept, part, shown.player)
    return messages_data(messages, current().environment, read, added=notes, removed=edit.removed), notes


def before_and_after(shown: Prediction) -> str:
    """Returns the outcome in words."""
    source = shown.source
    if reason := why_not_live(source):
        notice(f"{reason} Choose another predictor for a what-if.")
        return ""
    if needs_a_worker(source):
        warm_up()
    edit = _read_edit(shown.game)
    if source.spec.reads("D"):
        _add_sentence(shown, edit)
    screen = st.container()
    _editor(shown, edit)
    steered = steering.choose(shown)
    is_edited = edit != Edit() or steered is not None
    before = shown.stored()
    with st.spinner("Predicting"):
        after = ask(source, shown.view, [edit], steered)[0] if is_edited else before
    was, now = shown.picture(), shown.picture_of([after])
    remark = f"On an edited chat (edit {digest(asdict(edit))[:4]})." if edit != Edit() else ""
    remark += f" {steering.in_words(steered)}" if steered else ""
    panels = [
        Panel("before", "As it was played", was, shown.title, exhibit=lambda _: shown.exhibit(was)),
        Panel("after", "After your changes", now, shown.title, exhibit=lambda _: shown.exhibit(now, remark)),
    ]
    messages, notes = _chat(shown, edit)
    with screen:
        viewer.draw(panels, messages, notes=notes)
    warn([shown])
    if is_edited:
        _changes(before, after)
    if belief := explain(source, shown.view, edit):
        explanations.beliefs(belief, f"{source.name_in_words}, after your changes")
    outcome = f"As it was played, {source.name_in_words} {shown.outcome()}."
    if is_edited:
        return f"{outcome} After your changes it {shown.outcome(now)}."
    return f"{outcome} Add or remove a message to see what changes."


def _changes(before: Sequence[EdgeRow], after: Sequence[EdgeRow]) -> None:
    """A probability can move far while the plan stays as it was."""
    # A rule lists an edge outside the candidates only while it accepts it.
    was, now = (defaultdict(float, {row.edge: row.probability for row in rows}) for rows in (before, after))
    shifts = {edge: abs(now[edge] - was[edge]) for edge in sorted({*was, *now})}
    moved = sorted((edge for edge in shifts if shifts[edge] >= NOTABLE), key=shifts.__getitem__, reverse=True)
    wording = Wording.of(current().environment)
    cells = [(wording.edge_text(edge), f"{was[edge]:.2f}", f"{now[edge]:.2f}") for edge in moved]
    if cells:
        show.table(pd.DataFrame(cells, columns=["probability of", "before", "after"]), height=260, wrap=True)
    else:
        small(f"No edge's probability moves by {NOTABLE} or more.")


def _gist(said: Utterance) -> str:
    return said.text or (Wording.of(current().environment).move_name(said.move.name) if said.move else "")


def _add_sentence(shown: Prediction, edit: Edit) -> None:
    def say() -> None:
        if text := st.session_state["sentence"].strip():
            said = Utterance(shown.game.duration - 1, speaker, text)
            _save(shown.game, replace(edit, added=(*edit.added, said)))
        st.session_state["sentence"] = ""

    with st.container(horizontal=True, vertical_alignment="center"):
        speakers = {str(player): f"Player {player} says" for player in PLAYERS}
        usual = str(partner_of(shown.player))
        speaker = int(address.choose("Said by", "speaker", speakers, default=usual, buttons=True, **UNLABELLED))
        # In a form, since a field of its own would send the sentence as soon as it loses the focus.
        with st.form("new sentence", border=False), st.container(horizontal=True):
            label = "Add a sentence to the chat"
            st.text_input(label, key="sentence", max_chars=256, placeholder=label, **UNLABELLED)
            st.form_submit_button("Add", on_click=say)


def _with_message(edit: Edit, game: Game, place: int, said: Utterance | None) -> Edit:
    """Puts `said` at this place of the edited chat. With None, the message there is removed."""
    now = [said] if said else []
    if place == _NEW:
        return replace(edit, added=(*edit.added, *now))
    if (extra := place - len(game.utterances)) >= 0:
        return replace(edit, added=(*edit.added[:extra], *now, *edit.added[extra + 1 :]))
    changed = [(other, message) for other, message in edit.changed if other != place]
    if said:
        return replace(edit, changed=(*changed, (place, said)))
    return replace(edit, changed=tuple(changed), removed=tuple(sorted({*edit.removed, place})))


def _editor(shown: Prediction, edit: Edit) -> None:
    environment = current().environment
    game, player, spec, messages = shown.game, shown.player, shown.source.spec, edit.messages(shown.view)
    inputs = {name: words for name, words in environment.modalities.items() if spec.reads(name)}
    given = () if spec.joint_tasks else spec.tom_tasks
    inputs |= {str(task): f"{TOM_INPUT_NAMES[spec.tom_input]}: {task.label}" for task in given}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {_NEW: "A new message, or choose one to change or remove"}
        labels |= {
            n: f"{n + 1}. {Wording.of(environment).when(u.second)} player {u.speaker}: {_gist(u)}"
            for n, u in enumerate(messages)
            if n not in edit.removed
        }
        # New keys for each edit, so that the form starts afresh and closed.
        key = f"{game.id}-{hash(edit)}"
        place = st.selectbox("Message", list(labels), format_func=labels.__getitem__, key=f"message-{key}")
        first_move = Move(Wording.of(environment).key_move) if environment.moves and spec.reads("M") else None
        blank = Utterance(game.duration - 1, partner_of(player), "", first_move)
        with st.popover("Write" if place == _NEW else "Change", key=f"write-{key}"), st.container(width=660):
            if said := _message_form(game, blank if place == _NEW else messages[place]):
                _save(game, _with_message(edit, game, place, said))
                address.redraw()
            if not spec.reads("D"):
                small(f"This predictor does not read the text. {Wording.of(environment).moves_help}")
        st.button("Remove", disabled=place == _NEW, on_click=_save, args=(game, _with_message(edit, game, place, None)))
        is_unchanged = edit == Edit() and not address.read(steering.KEY)
        st.button("Undo all", disabled=is_unchanged, on_click=_undo_all, args=(game,))
        st.session_state["off"] = [name for name in edit.off if name in inputs]
        st.pills(
            "Withhold from it",
            list(inputs),
            selection_mode="multi",
            format_func=inputs.__getitem__,
            key="off",
            on_change=lambda: _save(game, replace(edit, off=tuple(st.session_state["off"]))),
        )


def _move_fields(game: Game, old: Move | None) -> Move | None:
    environment = current().environment
    if not environment.moves:
        return old
    old_args = (old or Move("")).args
    names = list(dict.fromkeys([*node_names(game.part(1)), *filter(None, old_args)]))
    moves = list(dict.fromkeys([*environment.moves, *([old.name] if old else [])]))  # A corpus may have its own.
    name = st.selectbox(
        "Move",
        moves,
        moves.index(old.name) if old else None,
        placeholder="none",
        format_func=Wording.of(environment).move_name,
    )
    with st.container(horizontal=True):
        args = [
            st.selectbox(
                f"Name {number}",
                names,
                names.index(arg) if arg else None,
                format_func=environment.spoken,
                placeholder="none",
            )
            for number, arg in enumerate(old_args, 1)
        ]
    return Move(name, tuple(args)) if name else None


def _message_form(game: Game, said: Utterance) -> Utterance | None:
    environment = current().environment
    with st.form(f"form-{game.id}-{hash(said)}", border=False):
        text = st.text_input("Text", said.text, max_chars=max(256, len(said.text)))
        move = _move_fields(game, said.move)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            speaker = st.selectbox("Speaker", PLAYERS, PLAYERS.index(said.speaker), width=90)
            when = "Second" if environment.has_clock else "At message"
            second = st.number_input(when, value=said.second, step=1, width=100)
            submitted = st.form_submit_button("Apply", type="primary")
    if submitted and not text.strip() and move in (None, Move(Wording.of(environment).key_move)):
        notice("This message says nothing. Give it a text, another move or a name.", "warning")
        return None
    return Utterance(second, speaker, text, move) if submitted else None
