"""The part of Play on which a person plays with an agent."""

import secrets
from collections.abc import Mapping, Sequence

import streamlit as st

from cpa.core.errors import CpaError, listed
from cpa.core.play import LONGEST_ACTION, Play
from cpa.core.turns import Act, ActionForm, Observation, Unreadable
from cpa.environments.sources import as_source
from cpa.runs import sittings
from cpa.runs.sittings import Sitting
from cpa.ui import address, agents, sitting_viewer
from cpa.ui.faults import fault
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening, literal_label, notice, small

_ANY_GAME = "any"
_SIDES = {"1": "You", "2": "Your partner"}  # By the person's player.
_REFUSED, _LAST = "refused action", "last sitting"
_TO_THE_TEAMS = ("play", "See how agents do with each other", {"part": "teams"})


def _draw_start(opening: Opening) -> None:
    corpus = current().corpus
    opening.answer(
        "Find out as its teammate. You see only your own part of a plan, and chat with an agent to finish it. "
        "Afterwards a replay shows what it believed about you.",
        terms=("agent",),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        agent = agents.choose_agent()
        games = {_ANY_GAME: "Any game"} | {game.id: f"Game {game.id}" for game in corpus.games}
        # Not "game", which would carry over the one whose whole plan the user has just seen.
        chosen = address.choose("The plan of", "plan", games, pin_default=False)
        player = int(address.choose("Who begins", "side", _SIDES, buttons=True, pin_default=False))
    small(agents.about(agent))
    with st.container(horizontal=True):
        if st.button("Start the game", type="primary"):
            game = secrets.choice(corpus.games) if chosen == _ANY_GAME else corpus.game(chosen)
            address.write("play", sittings.begin(corpus, game, player, agent).id)
            st.rerun()
        last = st.session_state.get(_LAST, {}).get(corpus.digest, "")
        if sittings.exists(last):
            st.button("Back to your last game", on_click=address.write, args=("play", last))
    agents.add_agent()


def _act(sitting: Sitting, action: str) -> None:
    try:
        sittings.act(sitting.id, current().corpus, action)
    except CpaError as error:
        st.session_state[_REFUSED] = action, error


def _send_typed(sitting: Sitting, play: Play) -> None:
    _act(sitting, play.action_meant(st.session_state["typed"] or ""))


def _draw_refusal(sitting: Sitting) -> None:
    action, error = st.session_state.pop(_REFUSED, ("", None))
    if not isinstance(error, Unreadable):
        if error:
            fault(error)
        return
    notice(f"Not taken: “{action.removeprefix('say ')[:300]}”. {error} It is still your turn.", "warning")
    if not action.lower().startswith(Act.SAY):
        st.button("Send it as a message", on_click=_act, args=(sitting, f"{Act.SAY} {action}"))


def _draw_form(sitting: Sitting, form: ActionForm) -> None:
    keys = {label: f"form-{sitting.id}-{len(sitting.turns)}-{label}" for label in form.fields}

    def submit() -> None:
        values = {label: st.session_state[key] for label, key in keys.items()}
        chosen: Mapping[str, Sequence[str]] = (
            {label: [value] for label, value in values.items()} if form.defaults else values
        )
        _act(sitting, form.action(chosen))

    with st.form("action", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for label, choices in form.fields.items():
            if form.defaults:
                st.selectbox(label, choices, choices.index(form.defaults[label]), key=keys[label], width=140)
            else:
                st.multiselect(
                    label, choices, key=keys[label], placeholder=f"{label} to try", label_visibility="collapsed"
                )
        st.form_submit_button(form.verb.capitalize(), on_click=submit)


def _draw_controls(sitting: Sitting, play: Play, observation: Observation) -> None:
    acting, talking = st.columns([2, 1])
    with talking:
        hint = "Write to your partner"
        st.chat_input(hint, key="typed", max_chars=LONGEST_ACTION, on_submit=_send_typed, args=(sitting, play))
    with acting:
        _draw_refusal(sitting)
        with st.container(horizontal=True):
            for action in dict.fromkeys(play.shortcuts(observation)):
                label = literal_label(action[0].upper() + action[1:])
                st.button(label, key=f"act-{action}", on_click=_act, args=(sitting, action))
            st.button("Give up", type="tertiary", on_click=sittings.give_up, args=(sitting.id,))
        _draw_form(sitting, play.form(observation))
    with st.expander("The rules"):
        st.text(observation.rules)
        small("The chat box takes actions too, and a message needs no “say”.")
        small("The game is kept on the server's machine until you delete it. It joins a corpus only if you agree.")


def _let_the_agent_reply(sitting: Sitting) -> Sitting:
    try:
        with st.spinner("Your partner is thinking"):
            sittings.reply(sitting, current().corpus)
    except CpaError as error:
        fault(error)
        with st.container(horizontal=True):
            st.button("Try again")
            st.button("Give up", on_click=sittings.give_up, args=(sitting.id,))
        raise address.Incomplete from None
    return sittings.load(sitting.id)


def _result(sitting: Sitting, play: Play) -> str:
    scores = play.scores()
    figures = listed([f"{outcome.label} {round(scores[outcome.name], 1):g}" for outcome in play.outcomes])
    if play.is_finished:
        return f"You finished with {sitting.agent.called}: {figures}."
    return f"{'You gave up' if sitting.was_given_up else 'The turns ran out'}: {figures}."


def _leave(sitting: Sitting | None = None) -> None:
    """With a `sitting`, it is deleted."""
    if sitting:
        sittings.delete(sitting, current().corpus)
    for key in ("play", "message"):
        address.write(key, None)


def _draw_end(sitting: Sitting) -> None:
    corpus = current().corpus
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Play again", type="primary", on_click=_leave)
        if not sitting.is_saved and any(noted.turn.player == sitting.player for noted in sitting.turns):
            consents = st.checkbox("I agree that this game, with all that I wrote, is kept for research")
            st.button("Save it", disabled=not consents, on_click=sittings.save, args=(sitting, corpus))
        st.button("Delete it", type="tertiary", on_click=_leave, args=(sitting,))
    steps = [_TO_THE_TEAMS]
    if sitting.is_saved:
        saved = sittings.people_corpus(corpus)
        notice(f"Saved as game {sitting.began} of the corpus in {saved}. Deleting it takes it out again.", "success")
        steps.insert(0, ("games", "Open it in that corpus", {"corpus": as_source(saved), "game": str(sitting.began)}))
    next_steps(*steps)


def _open_sitting() -> Sitting | None:
    """None if the address names none, or if the user has since chosen another corpus."""
    asked = address.read("play")
    if asked is None:
        return None
    corpus = current().corpus
    sitting = sittings.load(asked) if sittings.exists(asked) else None
    if sitting and sitting.corpus.digest == corpus.digest:
        st.session_state.setdefault(_LAST, {})[corpus.digest] = asked
        return sitting
    if address.is_opening():
        address.refuse("play", "It was deleted, or belongs to another corpus or workspace.")
    _leave()
    return None


def draw(opening: Opening) -> None:
    corpus = current().corpus
    sitting = _open_sitting()
    if sitting is None:
        _draw_start(opening)
        next_steps(_TO_THE_TEAMS)
        return
    play = sitting.play(corpus)
    if sitting.awaits_agent(play):
        sitting = _let_the_agent_reply(sitting)
        play = sitting.play(corpus)

    if sitting.has_ended(play):
        opening.answer(
            _result(sitting, play), "Step through the game to see what your partner thought, and why it acted."
        )
        sitting_viewer.draw_replay(sitting, play)
        _draw_end(sitting)
        return
    observation = play.observe(sitting.player)
    opening.answer(observation.task, f"It is your turn, number {len(play.turns) + 1} of at most {play.limit}.")
    sitting_viewer.draw_live(sitting, play)
    _draw_controls(sitting, play, observation)
    next_steps(_TO_THE_TEAMS)
