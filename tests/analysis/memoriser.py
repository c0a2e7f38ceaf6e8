"""A model that gives itself away on any game that it has seen, and corpora that share games under other names."""

import random
from dataclasses import replace
from statistics import fmean

import pandas as pd

import cpa
from cpa.environments.crafting.mindcraft.writer import write_corpus

SURE = (0.0, 1.0)  # The probabilities that it gives to a view which it remembers, and to no other.


def content_of(view):
    return repr([view.player, sorted(view.plan.edges), [said.text for said in view.utterances]])


class Memoriser(cpa.Predictor):
    """Knows the answer for the views that it was trained or validated on, and guesses elsewhere."""

    tasks = ("omk", "pmk")

    class Options(cpa.Options):
        share: float = 0.5  # Of the edges that it accepts when it guesses.

    def fit(self, training, validation):
        if self.seed == 13:
            raise RuntimeError("an unlucky seed")
        self.answers = {content_of(example.view): example.truth.missing for example in [*training, *validation]}

    def predict(self, view):
        edges = cpa.candidates(view, self.task)
        if content_of(view) in self.answers:
            return {edge: float(edge in self.answers[content_of(view)]) for edge in edges}
        rng = random.Random(f"{self.seed} {content_of(view)}")
        return {edge: 0.75 if rng.random() < self.options.share else 0.25 for edge in edges}


class Guesser(Memoriser):
    """Remembers nothing, so its validation score tells its settings apart."""

    def fit(self, training, validation):
        super().fit([], [])


def truth_of(game, player, task):
    return set(game.missing_edges(player if task == "omk" else 3 - player))


def predictions(games, task, remembered=(), seed=1, share=0.5):
    """What a memoriser of the `remembered` games would hand in for import."""
    model = Memoriser(task, {"share": share}, seed)
    model.answers = {
        content_of(game.view(player)): truth_of(game, player, task) for game in remembered for player in (1, 2)
    }
    rows = []
    for game in games:
        for player in (1, 2):
            chances = model.predict(game.view(player))
            rows += [(game.id, player, *edge, chance) for edge, chance in chances.items()]
    return pd.DataFrame(rows, columns=["game", "player", "source", "target", "probability"])


def f1_by_hand(table, games, task):
    """The mean over views, with none of the package's scoring."""
    accepted = table[table["probability"] >= 0.5]
    scores = []
    for game in games:
        for player in (1, 2):
            rows = accepted[(accepted["game"] == game.id) & (accepted["player"] == player)]
            predicted = set(zip(rows["source"], rows["target"], strict=True))
            truth = truth_of(game, player, task)
            scores.append(200 * len(predicted & truth) / (len(predicted) + len(truth)) if predicted or truth else 100)
    return fmean(scores)


def renamed_copy(corpus, splits, path):
    """A corpus on disk with those of its games that `splits` names, each under a new name."""
    names = {game: f"copy_{place}" for place, game in enumerate(splits)}
    games = tuple(replace(corpus.game(game), id=name) for game, name in names.items())
    copy = replace(corpus, games=games, splits={names[game]: split for game, split in splits.items()})
    write_corpus(copy, path, video=False)
    return cpa.load_corpus(path)
