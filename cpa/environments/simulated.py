"""The simulated corpus, which needs no files, and its dial."""

import re

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.environments.crafting.simulator import GAMES, SIMULATED, simulate

_OPTION = re.compile(r"(games|seed)=(\d{1,9})|(reveal)=(\d*\.?\d+)")


def is_simulated(source: str) -> bool:
    return source.partition(":")[0] == SIMULATED


def simulator_options(source: str) -> dict[str, float]:
    """The options of a source such as simulated:games=20,reveal=0.5."""
    options: dict[str, float] = {}
    for option in filter(None, source.partition(":")[2].split(",")):
        match = _OPTION.fullmatch(option.strip())
        if not match:
            raise CpaError(f"{option!r} is not a simulator option. Write, say, simulated:games=40,seed=1,reveal=0.5.")
        options[match[1] or match[3]] = float(match[2] or match[4])
    return options


def with_reveal(corpus: Corpus, reveal: float) -> Corpus:
    """The same simulated games, played with the simulator's dial at `reveal`."""
    if not is_simulated(corpus.source):
        raise CpaError(
            f"Only the simulator has the reveal dial, and {corpus.name} is read from files. Use --corpus simulated."
        )
    return simulate(len(corpus.games), int(simulator_options(corpus.source).get("seed", 0)), reveal)


def simulated_corpus(source: str) -> Corpus:
    options = simulator_options(source)
    return simulate(int(options.get("games", GAMES)), int(options.get("seed", 0)), options.get("reveal", 0.0))
