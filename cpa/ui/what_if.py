"""A what-if and its controls. The edit lives in the page's address; stored games never change."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import pandas as pd
import streamlit as st
from pydantic import TypeAdapter, ValidationError
from streamlit.delta_generator import DeltaGenerator

from cpa.core.edits import Edit
from cpa.core.events import Move, Utterance, as_messages
from cpa.core.game import Game
from cpa.environments.crafting.vocabulary import ARGUMENTS, MOVES, PLAYERS, STATES_RECIPE, partner_of, spoken
from cpa.evaluation.sources import Source
from cpa.experiments.what_if import ask, explain
from cpa.files.workspace import digest
from cpa.predictors.predictions import EdgeRow
from cpa.report.plan import edge_label
from cpa.report.style import clock
from cpa.ui import address, explanations, show
from cpa.ui.predictions import NOTABLE, PlanPanel
from cpa.ui.text import notice, small

_STORED = TypeAdapter(tuple[str, Edit])  # With the id of the game that it was made for.
_INPUT_NAMES = {"D": "text", "V": "video", "M": "moves"}
_NEW = -1


def _is_sound(edit: Edit, game: Game) -> bool:
    moves = [said.move for said in edit.added if said.move]
    return (
        edit.until is None
        and all(0 <= place < len(game.utterances) for place in edit.removed)
        and all(said.speaker in PLAYERS for said in edit.added)
        and all(move.name in MOVES and set(move.args) <= {None, *ARGUMENTS} for move in moves)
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
    _save(game, edit := draft if not address.is_opening() and _is_sound(draft, game) else Edit())
    return edit


def _save(game: Game, edit: Edit) -> None:
    _drafts()[game.id] = edit
    address.write(
        "edit", None if edit == Edit() else _STORED.dump_json((game.id, edit), exclude_defaults=True).decode()
    )


def before_and_after(panel: PlanPanel, above: DeltaGenerator, columns: Mapping[str, DeltaGenerator]) -> None:
    if reason := panel.source.why_not_live():
        with above:
            notice(f"{reason} Choose another predictor for a what-if.")
        return
    game, edit = panel.game, _read_edit(panel.game)
    before = panel.stored()
    with above:
        _editor(game, panel.player, edit, panel.source)
    with columns["left"]:
        panel.draw(before, "before", overall=False)
    with columns["right"]:
        st.selectbox("After your changes", [panel.source.label], disabled=True)
        with st.spinner("Predicting"):
            after = before if edit == Edit() else ask(panel.source, panel.view, [edit])[0]
        panel.draw(
            after,
            "after",
            overall=False,
            remark=f"On an edited chat (edit {digest(asdict(edit))[:4]})." * (edit != Edit()),
        )
        if edit != Edit():
            _changes(before, after)
    if belief := explain(panel.source, panel.view, edit):
        explanations.worlds(belief, game, panel.player)
    with columns["chat"]:
        added = {len(game.utterances) + place: "added" for place in range(len(edit.added))}
        show.chat(
            [*game.messages, *as_messages(edit.added, game.plan.materials)],
            marks=added,
            removed=edit.removed,
            height=520,
        )


def _changes(before: Sequence[EdgeRow], after: Sequence[EdgeRow]) -> None:
    """A probability can move far while the plan stays as it was."""
    # A rule lists an edge outside the candidates only while it accepts it.
    was, now = (defaultdict(float, {row[:2]: row.probability for row in rows}) for rows in (before, after))
    shifts = {edge: abs(now[edge] - was[edge]) for edge in sorted({*was, *now})}
    moved = sorted((edge for edge in shifts if shifts[edge] >= NOTABLE), key=shifts.__getitem__, reverse=True)
    cells = [(edge_label(edge), f"{was[edge]:.2f}", f"{now[edge]:.2f}") for edge in moved]
    if cells:
        show.table(pd.DataFrame(cells, columns=["probability of", "before", "after"]), height=260, wrap=True)
    else:
        small(f"No edge's probability moves by {NOTABLE} or more.")


def _editor(game: Game, player: int, edit: Edit, source: Source) -> None:
    spec, chat = source.spec, [*game.utterances, *edit.added]
    inputs = {name: words for name, words in _INPUT_NAMES.items() if spec.reads(name)}
    inputs |= {task.value: f"{task.label} {spec.tom_input}" for task in spec.tom_tasks}

    def say(speaker: int) -> None:
        if text := st.session_state["sentence"].strip():
            _save(game, replace(edit, added=(*edit.added, Utterance(game.duration - 1, speaker, text))))
        st.session_state["sentence"] = ""

    if spec.reads("D"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            speaker = int(
                address.choose(
                    "Said by",
                    "speaker",
                    {str(n): f"Player {n}" for n in PLAYERS},
                    default=str(partner_of(player)),
                    buttons=True,
                    pin_default=False,
                )
            )
            st.text_input(
                "Add a sentence to the chat",
                key="sentence",
                on_change=say,
                args=(speaker,),
                max_chars=256,
                placeholder="type, then Enter",
            )

    def without(place: int) -> Edit:
        if place >= len(game.utterances):
            extra = place - len(game.utterances)
            return replace(edit, added=edit.added[:extra] + edit.added[extra + 1 :])
        return edit if place == _NEW else replace(edit, removed=tuple(sorted({*edit.removed, place})))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {_NEW: "A new message, or choose one to change or remove"}
        labels |= {
            n: f"{n + 1}. {clock(u.second)} player {u.speaker}: {u.text}"
            for n, u in enumerate(chat)
            if n not in edit.removed
        }
        # New keys for each edit, so that the form starts afresh and closed.
        key = f"{game.id}-{hash(edit)}"
        place = st.selectbox("Message", list(labels), format_func=labels.__getitem__, key=f"message-{key}")
        blank = Utterance(game.duration - 1, partner_of(player), "", Move(STATES_RECIPE) if spec.reads("M") else None)
        with st.popover("Write" if place == _NEW else "Change", key=f"write-{key}"), st.container(width=660):
            if said := _message_form(game, blank if place == _NEW else chat[place]):
                _save(game, replace(without(place), added=(*without(place).added, said)))
                st.rerun()
            if not spec.reads("D"):
                small("This predictor reads the move and its arguments, not the text. A recipe's product comes first.")
        st.button("Remove", disabled=place == _NEW, on_click=_save, args=(game, without(place)))
        st.button("Undo all", disabled=edit == Edit(), on_click=_save, args=(game, Edit()))
        st.session_state["off"] = [name for name in edit.off if name in inputs]
        st.pills(
            "Switch off",
            list(inputs),
            selection_mode="multi",
            format_func=inputs.__getitem__,
            key="off",
            on_change=lambda: _save(game, replace(edit, off=tuple(st.session_state["off"]))),
        )


def _message_form(game: Game, said: Utterance) -> Utterance | None:
    old = said.move or Move("")
    names = list(dict.fromkeys([*game.plan.materials, *filter(None, old.args)]))
    with st.form(f"form-{game.id}-{hash(said)}", border=False):
        text = st.text_input("Text", said.text, max_chars=256)
        with st.container(horizontal=True):
            name = st.selectbox("Move", MOVES, MOVES.index(old.name) if said.move else None, placeholder="none")
            speaker = st.selectbox("Speaker", PLAYERS, PLAYERS.index(said.speaker), width=90)
            second = st.number_input("Second", value=said.second, step=1, width=100)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            args = [
                st.selectbox(
                    f"Argument {n}", names, names.index(arg) if arg else None, format_func=spoken, placeholder="none"
                )
                for n, arg in enumerate(old.args, 1)
            ]
            submitted = st.form_submit_button("Apply", type="primary")
    if submitted and not text.strip() and not any(args) and name in (None, STATES_RECIPE):
        notice("This message says nothing. Give it a text, another move or arguments.", "warning")
        return None
    return Utterance(second, speaker, text, Move(name, tuple(args)) if name else None) if submitted else None
