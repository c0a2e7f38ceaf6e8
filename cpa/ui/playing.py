"""The part of Play on which a person plays with an agent."""

import secrets
from contextlib import suppress

import streamlit as st

from cpa.core.errors import CpaError, counted, listed
from cpa.core.players import partner_of
from cpa.people import moves, partners, sittings, withdrawal
from cpa.people.screen import screen
from cpa.people.sittings import Gone, Sitting
from cpa.ui import address, agents, outcomes, people, sitting_viewer, web
from cpa.ui.faults import fault
from cpa.ui.session import current, next_steps
from cpa.ui.text import Opening, literal_label, notice, small

_ANY_GAME = "any"
_SIDES = {"1": "You", "2": "Your partner"}  # By the person's player.
_REFUSED = "refused move"
_MOST_LISTED = 3
_TO_THE_TEAMS = ("play", "See how agents do with each other", {"part": "teams"})


def _draw_unfinished() -> None:
    corpus = current().corpus
    played = sittings.of_study(sittings.study_on_play(corpus.name, corpus.environment.name).name)
    for sitting in [sitting for sitting in reversed(played) if sitting.state == "under way"][:_MOST_LISTED]:
        label = literal_label(f"Go on with {sitting.condition}, after {counted(len(sitting.turns), 'turn')}")
        st.button(label, f"resume-{sitting.id}", on_click=address.write, args=("play", sitting.id))


def _draw_start(opening: Opening) -> None:
    corpus = current().corpus
    opening.answer(
        "Find out as its teammate. You see only your own part of a plan, and chat with an agent to finish it. "
        "Afterwards a replay shows what it believed about you."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        agent = agents.choose_agent()
        games = {_ANY_GAME: "Any game"} | {game.id: f"Game {game.id}" for game in corpus.games}
        # Not "game", which would carry over the one whose whole plan the user has just seen.
        chosen = address.choose("The plan of", "plan", games)
        player = int(address.choose("Who begins", "side", _SIDES, buttons=True))
    small(agents.about(agent))
    with st.container(horizontal=True):
        if st.button("Start the game", type="primary"):
            game = secrets.choice(corpus.games) if chosen == _ANY_GAME else corpus.game(chosen)
            address.write("play", sittings.begin_on_play(corpus, game.id, agent, partner_of(player)))
            address.redraw()
        _draw_unfinished()
    small("The game is kept on the server's machine until you delete it. It is used for research only if you agree.")
    agents.add_agent()


def _draw_table(sitting: Sitting, person: int) -> None:
    key = f"table-{sitting.id}"

    def take_move() -> None:
        try:
            if sent := st.session_state[key].move:
                moves.make(sitting.id, person, moves.Move.model_validate(sent))
        except moves.Outdated:
            pass  # A second click, or a second tab. The page now shows the game as it stands.
        except CpaError as error:
            st.session_state[_REFUSED] = str(error)

    data = screen(sitting, person) | {"notes": sitting_viewer.misunderstood(sitting)}
    data["problem"] = st.session_state.pop(_REFUSED, "")
    web.component("play/main.js", "viewer/viewer.css", "play/table.css")(key=key, data=data, on_move_change=take_move)


def _draw_exits(sitting: Sitting, person: int) -> None:
    with st.container(horizontal=True):
        if st.button("Give up", type="tertiary"):
            moves.leave(sitting.id, person)
            address.redraw()
        st.button("Go on later", type="tertiary", on_click=_leave)


def _let_the_agent_reply(sitting: Sitting, person: int) -> Sitting:
    try:
        partners.reply(sitting.id)
    except CpaError as error:
        fault(error)
        st.button("Try again")
        _draw_exits(sitting, person)
        raise address.Incomplete from None
    return sittings.load(sitting.id)


def _result(sitting: Sitting) -> str:
    play = sitting.play
    figures = listed([f"{outcome.label} {round(play.scores()[outcome.name], 1):g}" for outcome in play.outcomes])
    if play.is_finished:
        return f"You finished with {sitting.agent.called if sitting.agent else sitting.condition}: {figures}."
    return f"{'The turns ran out' if play.is_over else 'You gave up'}: {figures}."


def _leave() -> None:
    for key in ("play", "message"):
        address.write(key, None)


def _draw_end(sitting: Sitting, person: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Play again", type="primary", on_click=_leave)
        if not sitting.is_kept and any(noted.turn.player == person for noted in sitting.turns):
            consents = st.checkbox("I agree that this game, with all that I wrote, is kept for research")
            if st.button("Save it", disabled=not consents):
                sittings.keep(sitting.id)
                address.redraw()
        if st.button("Delete it", type="tertiary"):
            outcomes.tell(outcomes.TOP, withdrawal.withdraw(sitting.id).in_words)
            _leave()
            address.redraw()
    steps = [_TO_THE_TEAMS]
    if sitting.is_kept:
        notice(f"Saved as game {sitting.name}.", "success")
        steps.insert(0, ("people", "Export the saved games as a corpus", {"study": sitting.study.name}))
    next_steps(*steps)


def _open_sitting() -> Sitting | None:
    """None if the address names none. A game has its own plan, so it opens whichever corpus is chosen."""
    asked = address.read("play")
    if asked is None:
        return None
    with suppress(Gone):
        sitting = sittings.load(asked)
        if not sitting.study.is_hosted:
            return sitting
    if address.is_opening():
        address.refuse("play", "It was deleted, or belongs to another workspace.")
    _leave()
    return None


def draw(opening: Opening) -> None:
    with st.container():
        people.catch_up()
    sitting = _open_sitting()
    if sitting is None or sitting.agents_side is None:
        _draw_start(opening)
        next_steps(_TO_THE_TEAMS, ("people", "All games that people played here", {}))
        return
    person = partner_of(sitting.agents_side)
    if sitting.agents_side in sitting.awaited:
        sitting = _let_the_agent_reply(sitting, person)
    if sitting.awaited:
        _draw_table(sitting, person)
        _draw_exits(sitting, person)
        next_steps(_TO_THE_TEAMS)
    else:
        opening.answer(_result(sitting), "Step through the game to see what your partner thought, and why it acted.")
        sitting_viewer.draw_replay(sitting)
        _draw_end(sitting, person)
