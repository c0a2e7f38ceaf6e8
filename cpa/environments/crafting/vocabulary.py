"""The fixed names of MindCraft, in the order of their class numbers."""

import colorsys
import zlib

# Each material with the colour of its block.
COLOURS = {
    "BLACK_WOOL": (29, 29, 33),
    "BLUE_WOOL": (53, 57, 157),
    "BROWN_WOOL": (114, 71, 40),
    "COBBLESTONE": (127, 127, 127),
    "CYAN_WOOL": (21, 137, 145),
    "DIAMOND_BLOCK": (98, 237, 228),
    "EMERALD_BLOCK": (42, 203, 87),
    "GOLD_BLOCK": (246, 208, 61),
    "GRAY_WOOL": (62, 68, 71),
    "GREEN_WOOL": (84, 109, 27),
    "IRON_BLOCK": (210, 210, 210),
    "LAPIS_BLOCK": (30, 67, 140),
    "LIME_WOOL": (112, 185, 25),
    "MAGENTA_WOOL": (189, 68, 179),
    "OBSIDIAN": (38, 16, 61),
    "ORANGE_WOOL": (240, 118, 19),
    "REDSTONE_BLOCK": (190, 24, 5),
    "RED_WOOL": (160, 39, 34),
    "SOUL_SAND": (81, 62, 50),
    "WHITE_WOOL": (240, 242, 242),
    "YELLOW_WOOL": (248, 190, 30),
}
MATERIALS = tuple(COLOURS)
MINES = tuple(f"{wood}_PLANKS" for wood in ("ACACIA", "BIRCH", "DARK_OAK", "JUNGLE", "OAK", "SPRUCE"))
TOOLS = tuple(
    f"{metal}_{kind}" for metal in ("DIAMOND", "GOLDEN", "IRON") for kind in ("AXE", "HOE", "PICKAXE", "SHOVEL")
)
ARGUMENTS = (*MATERIALS, *MINES, *TOOLS)

# The annotators' code for each move, with what the speaker does.
MOVE_WORDS = {
    "ACKNOWLEDGEMENT": "acknowledges",
    "AGREEMENT": "agrees",
    "APOLOGY": "apologises",
    "AnsAff": "answers yes",
    "AnsNeg": "answers no",
    "AnsOth": "answers",
    "BACKCHANNEL": "shows that they listen",
    "CLOSING": "says goodbye",
    "Directive-Make": "tells the partner to make",
    "Directive-Other": "gives an instruction",
    "Directive-PickUp": "tells the partner to pick up",
    "Directive-PutDown": "tells the partner to put down",
    "Directive-PutOn": "tells the partner to stack",
    "GameSpec": "talks about the game's rules",
    "Inquiry-Act": "asks what the partner does",
    "Inquiry-Goal": "asks for the goal",
    "Inquiry-NextStep": "asks for the next step",
    "Inquiry-OwnAct": "asks what to do",
    "Inquiry-Possession": "asks who has something",
    "Inquiry-Recipe": "asks for a recipe",
    "Inquiry-Requirement": "asks what is needed",
    "OPENING": "greets",
    "OPINION": "gives an opinion",
    "OrClause": "offers an alternative",
    "Statement-Goal": "states the goal",
    "Statement-Inability": "says that they cannot",
    "Statement-LackKnowledge": "says that they do not know",
    "Statement-NextStep": "states the next step",
    "Statement-Other": "states something else",
    "Statement-OwnAct": "says what they do",
    "Statement-Possession": "says what they have",
    "Statement-Recipe": "states a recipe",
    "Statement-Requirement": "states what is needed",
    "Statement-StepDone": "says that a step is done",
    "other": "other talk",
}
MOVES = tuple(sorted(MOVE_WORDS))
STATES_RECIPE = "Statement-Recipe"
# The speaker lacks the recipe. Annotators often wrote the true one into these moves' arguments all the same.
LACKS_RECIPE = ("Inquiry-Recipe", "Statement-LackKnowledge")

NOT_SURE = "NOT_SURE"
YES_NO = ("NO", "MAYBE", "YES")
INTENTIONS = (NOT_SURE, *MATERIALS)
NO_MINE = "start"  # In place of a mine, for a starting material of a game that has none.
_CONSTANTS = frozenset((*ARGUMENTS, *YES_NO, NOT_SURE))


def spoken(name: str) -> str:
    """GOLD_BLOCK as a person writes it. A corpus's own names stay as they are."""
    return name.lower().replace("_", " ") if name in _CONSTANTS else name


def colour_of(material: str) -> tuple[int, int, int]:
    """A material that is no block gets a light colour from its name."""
    if material in COLOURS:
        return COLOURS[material]
    hue = zlib.crc32(material.encode(errors="replace")) % 360 / 360
    red, green, blue = (round(255 * channel) for channel in colorsys.hls_to_rgb(hue, 0.74, 0.55))
    return red, green, blue
