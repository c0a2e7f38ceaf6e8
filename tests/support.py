"""Data and helpers that several test files share."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from cpa.analysis.scores.controls import control_rows
from cpa.core.events import Move, Utterance
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.sources import load_corpus
from cpa.predictors.interface.examples import Example, truth_of
from cpa.runs import predicting
from cpa.runs.jobs import Inspection, Probing, training
from cpa.runs.spec_parsing import make_spec
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.inference import untrained

ROOT = Path(__file__).parents[1]
NETWORKS = ("graph", "baseline", "grounded")
SMALL = "simulated:games=20,seed=2"
AWKWARD = r"=1+1 <b>bold</b> *star* :smile: $x_1$ 50% & # {~^\} [a](b) café 日本"
GOAL, GOLD, BLUE, IRON, RED, SAND = "OBSIDIAN", "GOLD_BLOCK", "BLUE_WOOL", "IRON_BLOCK", "RED_WOOL", "SOUL_SAND"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def say(second, speaker, name, *args, text="..."):
    return Utterance(second, speaker, text, Move(name, args))


def tiny_game(*chat):
    """obsidian = gold + blue; gold = red + iron, hidden from 1; blue = iron + sand, hidden from 2."""
    crafted = {GOAL: (GOLD, BLUE), GOLD: (RED, IRON), BLUE: (IRON, SAND)}
    nodes = [Node(name, "IRON_AXE", recipe=parts) for name, parts in crafted.items()]
    nodes += [Node(name, "IRON_HOE", mine="OAK_PLANKS") for name in (IRON, RED, SAND)]
    return CraftingGame("tiny", 0, 100, Plan(tuple(nodes)), (frozenset({GOLD}), frozenset({BLUE})), chat, ())


def with_other_secrets(game, player):
    """The same view of a game whose hidden recipes and answers are all different."""
    mined = game.plan.mined

    def other(node):
        if node.material not in game.hidden[player - 1]:
            return node
        pairs = [(a, b) for a in mined for b in mined if {a, b} != set(node.recipe)]
        return replace(node, recipe=pairs[-2])

    def flipped(record):
        status, knowledge, intention = record.answers
        turn = {"YES": "NO", "NO": "MAYBE", "MAYBE": "YES"}
        return replace(record, answers=(turn[status], turn[knowledge], "NOT_SURE" if intention != "NOT_SURE" else GOAL))

    pairs = tuple(replace(pair, records=tuple(map(flipped, pair.records))) for pair in game.pairs)
    return replace(game, plan=Plan(tuple(map(other, game.plan.nodes))), pairs=pairs)


def without_download(fields, corpus):
    """The model is `graph` unless one is named, and a network reads the move labels, which need no text encoder."""
    fields = {"model": "graph"} | fields
    has_labels = corpus.has_moves and corpus.environment.name == "crafting"
    return {"modalities": "M"} | fields if fields["model"] in NETWORKS and has_labels else fields


def job_of(corpus=SMALL, **fields):
    corpus = load_corpus(corpus) if isinstance(corpus, str | Path) else corpus
    return training(make_spec({"task": "omk", "epochs": 2} | without_download(fields, corpus), corpus), corpus)


def train(corpus=SMALL, **fields):
    return run_now(job_of(corpus, **fields), "cpu")


def build(corpus=SMALL, **fields):
    corpus = load_corpus(corpus) if isinstance(corpus, str | Path) else corpus
    return untrained(
        make_spec({"task": "omk"} | without_download(fields, corpus), corpus, drop_inapplicable=True), "cpu"
    )


def predict(model, inputs):
    """As a run does it: the model sees only the modalities that it reads."""
    return predicting.predict(model, [replace(item, view=model.spec.visible(item.view)) for item in inputs])


def examples(model, corpus, inputs):
    return [Example(item, truth_of(corpus.game(item.view.game), item.view.player, model.task)) for item in inputs]


def encoded_examples(model, corpus, inputs):
    from cpa.predictors.neural import loop

    return loop.encoded(model, examples(model, corpus, inputs))


def rule_rows(name, task, view):
    return control_rows(name, task, load_corpus(SMALL), [view])[0]


def fill_workspace():
    for task in ("omk", "pmk"):
        train(task=task, model="listener")
    for seed in (1, 42):
        for task in ("omk", "pmk"):
            for tom in ("none", "status", "knowledge", "intention"):
                train(task=task, tom=tom, seed=seed, model="grounded")
            train(task=task, seed=seed, model="grounded", tom="status", tom_input="labels")
            for tom in ("none", "status"):
                train(task=task, tom=tom, seed=seed, loss="candidates")
        job = job_of(seed=seed, model="grounded")
        run_now(Probing(job.corpus, job.spec), "cpu")
        for method in ("probe", "erase"):
            run = job_of(seed=seed, model="grounded", task="pmk")
            run_now(Inspection(run.corpus, run.id, method, "partner-knows"), "cpu")


def eventually(check, seconds=120):
    """Waits for another process. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def command(*arguments, **options):
    """Starts `cpa` in a process of its own."""
    line = [sys.executable, "-m", "cpa", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
