"""The words that a newcomer may not know. Tooltips, the lines under a page's answer and docs/glossary.md come from it.

After a change, write that page anew: python -m cpa.report.words.glossary > docs/glossary.md
"""

from typing import NamedTuple


class Term(NamedTuple):
    gist: str  # A few words, which spell out an abbreviation.
    more: str = ""  # Whole sentences.


TERMS = {
    "ToM": Term(
        "Theory of Mind, a model of what the partner knows, has done or intends",
        "It is tested by guessing the partner's answers to in-game questions.",
    ),
    "CPA": Term(
        "collaborative plan acquisition, finding the parts of a shared plan that a player lacks",
        "Its two tasks are OMK and PMK.",
    ),
    "OMK": Term("own missing knowledge, the edges that this player lacks"),
    "PMK": Term("partner's missing knowledge, the edges that the partner lacks"),
    "edge": Term(
        "one link of the plan", "In a graph it is an arrow, from a part to what is made of it. In a table it is a cell."
    ),
    "candidate": Term(
        "an edge that could be missing, by the game's rules",
        "A predictor accepts or refuses each. For PMK they are the edges that the player knows.",
    ),
    "view": Term(
        "one player's side of one game",
        "It has their part of the plan and the chat, and nothing that is hidden from them. Pages call it a case.",
    ),
    "corpus": Term("a collection of games"),
    "predictor": Term("a model or a rule that finds missing edges or guesses answers"),
    "rule": Term("a short baseline that a model must beat", "Commands call it a control."),
    "world": Term(
        "one way that things could be, given what a player knows",
        "It fixes the whole plan and what the partner lacks. Listener gives each a probability.",
    ),
    "Status": Term("asks whether something has been made yet"),
    "Knowledge": Term("asks whether a player knows a certain part of the plan"),
    "Intention": Term("asks what a player is making now"),
    "form": Term(
        "whom a question is about",
        'One player is asked "Do you know…?", and the other "Do you think the other player knows…?"',
    ),
    "modality": Term(
        "a kind of input", "Commands write D for the chat's text, V for video, and M for move labels or proposals."
    ),
    "move labels": Term(
        "notes on what each message does, which come with the corpus",
        "They were written with the plan in view, so they flatter a score.",
    ),
    "proposals": Term("the whole plans that the players put forward", "The last one is their own solution."),
    "learned ToM features": Term("the hidden state of a network that was trained to guess the partner's answers"),
    "cross-fitted ToM guesses": Term(
        "a ToM network's guesses of the partner's answers, in games that it was not trained on",
        "They are as unsure in training as in testing, so a model can learn how far to trust them.",
    ),
    "joint ToM training": Term("training one network both to find missing edges and to guess the partner's answers"),
    "redrawn game": Term(
        "a training game with its real chat, and with the edges that nobody named dealt anew",
        "It gives a network more plans to learn from. No score counts one.",
    ),
    "true ToM answers": Term(
        "the partner's real answers to questions such as “Do you know this part?”, which give away some of PMK",
        "No player has them, so they show the most that ToM could add.",
    ),
    "ablation": Term("an experiment that adds or removes one thing, and keeps all else"),
    "probe": Term("a linear classifier that tries to read something about the partner off a network's hidden state"),
    "site": Term("a place in a network with a state for each edge", "Probes read there, and edits write there."),
    "AUC": Term(
        "how well a probe ranks edges, from 50 (chance) to 100",
        "It is how often an edge for which the concept holds is ranked above one for which it does not.",
    ),
    "erasure": Term("an edit to a site after which no probe can read the concept there"),
    "steering": Term("an edit to one edge's state that makes a probe read what we choose"),
    "F1": Term(
        "a score from 0 to 100 (best)",
        "Every miss and every wrong guess lowers it: it is the harmonic mean of precision and recall.",
    ),
    "precision": Term("the share of the predicted edges that are truly missing"),
    "recall": Term("the share of the missing edges that were predicted"),
    "accepted": Term("the share of the candidates that a predictor takes", "At 100% it has decided nothing."),
    "threshold": Term("the probability from which an edge is accepted"),
    "Overall": Term("the mean of the OMK and PMK scores"),
    "log odds": Term("a scale for evidence", "+1 multiplies the odds by 2.7, and −1 divides them by it."),
    "calibration": Term("whether things that are given a probability of 0.8 come true 80% of the time"),
    "slice": Term("a part of the test games with something in common, such as a long chat"),
    "run": Term("one predictor, trained once for one task"),
    "study": Term("a list of runs that together answer a question"),
    "inference": Term("letting a finished run predict on further games"),
    "agent": Term("a program that plays one side of a game"),
    "team": Term("two agents that play together", "In a match, a team plays each game of a corpus once."),
    "model of the partner": Term(
        "what an agent concludes from the chat about what its partner lacks",
        "Without it, the agent goes by the plan alone.",
    ),
    "seed": Term("the number that fixes a run's random choices", "Several seeds show how much training varies."),
    "split": Term(
        "which games are for training, for validation and for testing",
        "A model learns on the first, is chosen on the second, and is scored on the third.",
    ),
    "fold": Term("one round of cross-validation", "Over all folds, every game is tested once."),
    "set-up": Term(
        "the split, size of network, limit of epochs and text encoder that runs share",
        "Runs of different set-ups are never pooled.",
    ),
    "kept epoch": Term("the pass over the training games whose weights were kept, as the best on validation"),
    "95% interval": Term("the range in which the true value probably lies, allowing for other games and seeds"),
    "90% interval": Term("a narrower range, which must lie within the margin for two scores to be equivalent"),
    "margin": Term("the number of points that counts as no difference"),
    "corrected p": Term("a p-value that allows for trying several comparisons, by Holm's method"),
    "smallest detectable": Term("the smallest true difference that these games and seeds would show 80% of the time"),
    "verdict": Term(
        "what a difference lets us conclude",
        "Helps or hurts: p is below 0.05. Equivalent: it lies within the margin. Real but small: both. "
        "Inconclusive: neither. No evidence: neither model learnt anything.",
    ),
}


def tip(*names: str) -> str:
    """For a tooltip."""
    return "\n\n".join(f"{name}: {TERMS[name].gist}. {TERMS[name].more}".strip() for name in names if name in TERMS)


def as_markdown() -> str:
    lines = ["# Glossary", "", "The dashboard's tooltips give the same meanings.", "", "| word | means |", "|---|---|"]
    for name in sorted(TERMS, key=str.lower):
        gist, more = TERMS[name]
        meaning = f"{gist[0].upper()}{gist[1:]}. {more}".strip()
        lines.append(f"| {name} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_markdown())
