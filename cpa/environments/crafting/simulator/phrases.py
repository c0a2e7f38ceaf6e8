"""Puts a dialogue move into words."""

from random import Random

from cpa.core.events import Move
from cpa.environments.crafting.vocabulary import MATERIALS, spoken

# Wordings by move, separated by "|". A wording is used when the move has the arguments that it names.
_WORDINGS = {
    "ACKNOWLEDGEMENT": "ok|okay|kk|got it|alright|thanks|ty|cool|gotcha|ok thanks|noted|makes sense",
    "AGREEMENT": "sure|will do|sounds good|on it|good idea|yes let's",
    "APOLOGY": "sorry|oops|my bad|whoops, wrong one|sry misread",
    "AnsAff": "yes|yeah|yep|i do|yup",
    "AnsNeg": "no|nope|not me|nah",
    "AnsOth": "maybe|not sure|let me check",
    "BACKCHANNEL": "hmm|oh|ah|lol|haha|wait|hm ok|uh|so|right|one sec|hang on|there|hmmm|oh i see|um|well",
    "CLOSING": "gg|done!|we did it|bye",
    "GameSpec": "these popups lol|it's lagging for me|how do i drop a block|answering the survey|my mouse is stuck",
    "OPENING": "hi|hello|hey there|hi! ready?|yo",
    "OPINION": "nice|this one is hard|easy|we're good at this|that took a while",
    "OrClause": "or the other way?|or swap them",
    "Directive-Make": "make {0}|can you make {0}?|we need {0}|get {0} pls|you do {0}|could you get some {0}",
    "Directive-PickUp": "grab the {0}|pick up {0}|take this {0}|can you carry {0}",
    "Directive-PutDown": "drop {0} here|put the {0} down",
    "Directive-PutOn": "put {0} on top|place the {0} on it|{0} goes on top|put {0} on {1}|stack {0} on the {1}",
    "Inquiry-Act": "what are you making?|what are you up to|what are you doing now?",
    "Inquiry-NextStep": "what next?|what now|is {0} next?",
    "Inquiry-Possession": "which tools do you have?|what's in your inventory",
    "Inquiry-Recipe": "how do you make {0}?|do you know {0}?|what makes {0}|recipe for {0}?|what do we need for {0}?",
    "Statement-Goal": "goal is {0}|we have to get {0}",
    "Statement-Inability": "i can't break {0}|my tool doesn't work on {0}|can't move {0}",
    "Statement-LackKnowledge": "idk how to make {0}|i don't have the recipe for {0}|{0} is blank for me",
    "Statement-NextStep": "next is {0}|now {0}|then we do {0}|{0} next",
    "Statement-OwnAct": "i'm making {0}|working on {0}|i'll get {0}",
    "Statement-Possession": "i have {0}|i've got the {0}|mine is {0}|i have {0} and {1}",
    "Statement-Recipe": "{0} is {1} + {2}|{1} + {2} = {0}|put {2} on {1} to get {0}|{0} needs {1} and {2}"
    "|for {0} stack {2} on {1}|{1} and {2} make {0}|to make {0}: {1}, then {2} on top|{2} on {1} gives {0}",
    "Statement-Requirement": "that needs the {0}|you need {0} for it|use {0}",
    "Statement-StepDone": "made {0}|{0} is done|got the {0}|here's {0}",
}
_NICKNAMES = {"GRAY_WOOL": "grey", "COBBLESTONE": "cobble", "SOUL_SAND": "soul sand"}


def _name(rng: Random, argument: str) -> str:
    name = spoken(argument)
    if argument in MATERIALS and rng.random() < 0.55:
        name = _NICKNAMES.get(argument, name.split()[0])
    if len(name) > 5 and rng.random() < 0.03:  # A typo: two letters swapped.
        at = rng.randrange(1, len(name) - 2)
        name = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
    return name


def phrase(rng: Random, move: Move) -> str:
    names = [_name(rng, argument) for argument in move.args if argument]
    wordings = _WORDINGS[move.name].split("|")
    fitting = [wording for wording in wordings if wording.count("{") == len(names)]
    text = rng.choice(fitting).format(*names)
    return text.capitalize() if rng.random() < 0.15 else text
