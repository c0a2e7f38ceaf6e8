"""The names in a corpus's tables: its materials with their aliases, and each game's two speakers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches

from cpa.core.errors import suggest
from cpa.core.players import PLAYERS
from cpa.environments.crafting import vocabulary
from cpa.environments.crafting.lexicon import Lexicon
from cpa.environments.crafting.mentions import NICKNAMES
from cpa.environments.crafting.tables.cells import Tables, required
from cpa.environments.crafting.tables.layout import BOTH, CHAT, MATERIALS, NAMES, PLANS, QUESTIONS
from cpa.environments.names import folded
from cpa.files.tables import Row

_MATERIAL_COLUMNS = ((PLANS, "product"), (PLANS, "ingredient"), (MATERIALS, "material"))
_NUMBERS = {str(player): player for player in PLAYERS}


def _doubtful_names(tables: Tables, spellings: Mapping[str, str]) -> Iterator[str]:
    """Those that may not be the material that was meant, each at its first row."""
    first_rows: dict[str, Row] = {}
    for table, column in _MATERIAL_COLUMNS:
        for row in (row for row in tables[table] if row.text(column)):
            first_rows.setdefault(required(row, column), row)
    in_recipes = {row.text(column).casefold() for row in tables[PLANS] for column in ("product", "ingredient")}
    without_accents = {folded(name): name for name in spellings.values()}
    for name, row in first_rows.items():
        usual, alike = spellings[name.casefold()], without_accents[folded(name)]
        problem = ""
        if usual != name:
            problem = f"{name!r} is read as {usual!r}. If they are two materials, give them different names."
        elif alike != name:
            problem = f"{name!r} and {alike!r} are read as two materials. If they are one, spell them alike."
        elif ", " in name or " + " in name:
            problem = f"{name[:60]!r} is read as one material. If it is several, give each a row."
        elif name.casefold() not in in_recipes and (near := get_close_matches(name.casefold(), in_recipes, 1, 0.8)):
            problem = f"{name!r} is in no recipe, so it is added as a spare. If it is {near[0]!r}, correct it."
        if problem:
            yield str(row.fault(problem))


class Materials:
    """Spellings that differ in case alone are one material, under the commonest of them."""

    def __init__(self, tables: Tables, warnings: list[str]) -> None:
        written = Counter(
            required(row, column) for table, column in _MATERIAL_COLUMNS for row in tables[table] if row.text(column)
        )
        commonest_last = sorted(written, key=lambda name: (written[name], name))
        self._spellings = {name.casefold(): name for name in commonest_last}
        self.are_minecrafts = set(self._spellings.values()) <= set(vocabulary.MATERIALS)
        if self.are_minecrafts:  # A pop-up may ask about a block that is in no plan.
            self._spellings = {name.casefold(): name for name in vocabulary.MATERIALS}

        warnings += _doubtful_names(tables, self._spellings)

        self._aliases: dict[str, set[str]] = defaultdict(set)  # The materials that each may mean.
        for row in tables[NAMES]:
            material = self.spelt(row.name("material"))
            alias = " ".join(row.text("alias").casefold().split())
            if material.casefold() not in self._spellings:
                warnings.append(str(row.fault(self._unknown(material))))
            elif alias and not (self.are_minecrafts and NICKNAMES.get(alias) == material):
                self._aliases[alias].add(material)

    def _unknown(self, name: str) -> str:
        return f"{name[:60]!r} is in no plan. {suggest(name, self._spellings.values()) or 'Correct the name.'}"

    def spelt(self, name: str) -> str:
        return self._spellings.get(name.casefold(), name)

    def named(self, row: Row, column: str) -> str:
        name = required(row, column)
        if name.casefold() not in self._spellings:
            raise row.fault(self._unknown(name))
        return self.spelt(name)

    def lexicon(self, materials: Collection[str]) -> Lexicon:
        """For one plan. An alias counts if it means one of its materials, and is not the name of any."""
        taken = {material.casefold() for material in materials}
        meanings = {
            alias: meant.intersection(materials) for alias, meant in self._aliases.items() if alias not in taken
        }
        aliases = sorted((alias, min(meant)) for alias, meant in meanings.items() if len(meant) == 1)
        return Lexicon(self.are_minecrafts, tuple(aliases))


def speakers_in(tables: Tables) -> Iterable[tuple[str, Row]]:
    """Each place that names a speaker."""
    for row in (*tables[CHAT], *tables[QUESTIONS]):
        if row.text("speaker"):
            yield required(row, "speaker"), row
    for row in tables[PLANS]:
        if row.name("hidden_from").casefold() not in ("", BOTH):
            yield row.name("hidden_from"), row


class Speakers:
    """One game's. Of two names, the first in the alphabet is player 1."""

    def __init__(self, tables: Tables, in_corpus: Collection[str]) -> None:
        places = list(speakers_in(tables))
        counts = Counter(name.casefold() for name, _ in places)
        usual = [name for name, _ in counts.most_common(len(PLAYERS))]
        for name, row in places:
            if name.casefold() not in usual:
                written = {other.casefold(): other for other, _ in places}
                pair = " and ".join(repr(written[other]) for other in sorted(usual))
                raise row.fault(f"{name[:60]!r} is a third speaker, beside {pair}. A game has two: correct the name.")
        # One of the two may never be named in this game.
        names = sorted(in_corpus if len(in_corpus) == len(PLAYERS) else usual)
        self._players = _NUMBERS if set(usual) <= _NUMBERS.keys() else dict(zip(names, PLAYERS, strict=False))

    def player(self, row: Row, column: str = "speaker") -> int:
        name = required(row, column)
        if name.casefold() not in self._players:
            raise row.fault(f"{name[:60]!r} is no speaker of this game. Correct its {column}.")
        return self._players[name.casefold()]

    def lacking(self, row: Row) -> frozenset[int]:
        name = row.name("hidden_from").casefold()
        if name == BOTH:
            return frozenset(PLAYERS)
        return frozenset([self._players[name]] if name else [])
