"""The PettingZoo environment."""

import numpy as np
import pytest

import cpa as api
from cpa.environments.crafting.made_up import kitchen_corpus
from cpa.environments.crafting.play.encoding import MAKE, PASS, PICK, TELL
from tests.support import SMALL

zoo_tests = pytest.importorskip("pettingzoo.test")


@pytest.fixture(params=["simulated", "kitchen", "matching"])
def corpus(request, matching):
    return {"simulated": SMALL, "kitchen": kitchen_corpus(5, 0, 9), "matching": matching}[request.param]


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # It remarks on any observation with a mask.
def test_it_passes_pettingzoos_own_tests(corpus):
    zoo_tests.api_test(api.make_env(corpus), num_cycles=200)
    zoo_tests.seed_test(lambda: api.make_env(corpus), num_cycles=100)


def test_every_allowed_choice_leads_to_a_readable_action_and_a_forbidden_one_costs_the_turn(corpus):
    env, draw = api.make_env(corpus), np.random.default_rng(0)
    env.reset(seed=1)
    for _ in env.agent_iter():
        observation, _, finished, ran_out, info = env.last()
        assert "lost the turn" not in info["text"]
        env.step(None if finished or ran_out else draw.choice(np.flatnonzero(observation["action_mask"])))
    env.reset(seed=1)
    env.step(int(env.last()[0]["action_mask"].argmin()))
    assert env.agent_selection == "player_2" and "lost the turn" in env.infos["player_1"]["text"]


def test_the_deadline_of_matching_ends_the_task_and_is_seen_to_come(matching):
    env = api.make_env(matching)
    env.reset(seed=1)
    turns_left = []
    for _ in range(60):
        turns_left.append(env.last()[0]["observation"][-1])
        env.step(PASS)
    assert turns_left == pytest.approx(np.arange(60, 0, -1) / 60)
    assert env.last()[1:4] == (0, True, False)


def test_the_arrays_hold_enough_to_win_and_the_return_is_minus_the_turns(small):
    size = max(len(game.plan.nodes) for game in small.games)
    env = api.make_env(small)
    env.reset(seed=3, options={"game": small.games[0].id})
    returns, turns = dict.fromkeys(env.agents, 0), 0
    for agent in env.agent_iter():
        observation, reward, finished, ran_out, _ = env.last()
        returns[agent] += reward
        assert not ran_out
        if finished:
            env.step(None)
            continue
        flags, grids = np.split(observation["observation"] > 0, [8 * size])
        _, at_hand, mine, _, picked, _, _, told = flags.reshape(8, size)
        known, heard, _ = grids.reshape(3, size, size)
        recipes = (known | heard).T
        ready = [recipe for recipe in recipes[mine] if recipe.any() and at_hand[recipe].all()]
        untold = np.flatnonzero(known.any(0) & ~told)
        if ready and (ready[0] & ~picked).any():
            env.step(2 + PICK * size + int((ready[0] & ~picked).argmax()))
            continue
        turns += 1
        env.step(MAKE if ready else 2 + TELL * size + int(untold[0]) if len(untold) else PASS)
    assert returns == {"player_1": -turns, "player_2": -turns}
