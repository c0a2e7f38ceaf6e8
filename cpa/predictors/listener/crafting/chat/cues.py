"""The plain forms that give names their roles, and tie a clause to those before it. Its meaning is learned."""

from cpa.predictors.listener.crafting.chat.spelling import cue

_FILLER = r"(?: (?:us|you|me|a|an|the|some|another|this|that|one|your|my|our|yourself|of))*"
_MAKE = r"(?:make|craft|do|get|create|build|cook|prepare|figure out|work out)"


# Progress.

DONE = cue("made|done|finished|got|have|here is")
WANTS = cue("need|needs|making|make|working on|next|now|get|do")

# What goes into what.

JOINS = cue(r"and|\+|/|on|onto|under|over|then|or|nor|into a bowl")
JOINS_LOOSELY = cue(r"^(?:with|,|x)?(?: ?(?:a|an|the|some|one|\d))*$")
# Between a product and its ingredients, in either order.
LINKS = cue(
    "=|:|is|are|was|be|makes?|made|gets?|gives?|creates?|crafts?|crafted|for|from|into|needs?|requires?|takes?",
    "uses?|using|equals?|becomes?|wants?|comes?|consists?|contains?|has|yields?|produces?|results?|calls|goes|go",
    "boom|form",
)
BEFORE_PRODUCT = cue(
    "(?:makes?|making|gets?|getting|gives?|creates?|crafts?|crafting|for|into|becomes?|yields?|produces?"
    "|forms?|results? in|(?:go|goes) in|boom|end up with|you (?:have|got)|there is your"
    f"|^=){_FILLER}(?: recipe for{_FILLER})?$"
)
AFTER_PRODUCT = cue(
    "^(?:(?:recipe|one|it|itself|you|we|just|only|also|actually|really|do|does|not|will|can|should|would"
    "|definitely) )*(?:=|:|is|are|was|be|needs?|requires?|takes?|uses?|using|wants?|contains?|consists?|has"
    "|calls|from|out of|comes?|made|crafted)"
)
# Before a product whose ingredients came in an earlier clause.
RESULT = cue(
    r"(?:^(?:\S+ )?(?:for|=|gives|makes|boom)|(?:that|it|this|they|which|those|to|you|will|should"
    r"|and) (?:\S+ ){0,2}(?:makes?|gives?|gets?|creates?|becomes?|have|got)|into|there is your"
    f"|is (?:the recipe )?for){_FILLER}$"
)
THAT_IS = cue(
    "(?:that|this|it|those|which) (?:one )?(?:is|was|are|will be)(?: actually"
    f"| not| never)?(?: going to (?:be|make))?{_FILLER}(?: recipe for{_FILLER})?$"
)
IT_IS = cue(r"^(?:\S+ )?(?:it|that) (?:\S+ )?(?:is|was|needs?|takes?|uses?|requires?|be)")
COMBINING = cue(r"\+|put|place|stack|combine|mix|blend|stick|on|onto|under|together|try|use|add")
PRONOUN_AS_PART = cue(rf"(?:it|that|this|(?<=combine) ?)(?= ?(?:\+|and|with|on top of|on|onto|under){_FILLER} @)")
GOES_ON = cue(
    "add|also|too|as well|forgot|missing|missed|left out|finally|on it|on top",
    r"^(?:oh |ok )?(?:\+|and|with|then|or|on)",
)
SHARING = cue("@ and (?:the )?@ (?:both|each) (?:use|need|take|have|require|contain)(?: the| some)? @$")
THAT_IS_ALL = cue("nothing else|nothing more|no more|no others|done", "that is (?:it|all)")
# Before and after a lone name that is no ingredient.
ORDER = cue(f"(?:make|making|made|craft|next is|working on|we need|goal is|here is|got|now){_FILLER}$")
REMARK = cue("^(?:is|are|was|next|done|looks?)")

# How a recipe is put.

REQUEST = cue("please", "(?:can|could|would|will) you", "(?:it|mine|page|card) says")  # Its "?" asks nothing.
OR = cue("or")
EITHER = cue("either")
OFFERS_PRODUCTS = cue(f"(?:makes?|gives?|=|for){_FILLER} @ or(?: for)?{_FILLER} @(?: \\?)*$")

# Changes to a recipe that was just given.

SWAPPING = cue(
    f"(?:swap|switch|replace|change|trade|sub)(?: out)?{_FILLER} @(?: out)? (?:for|with|to|by)",
    "make (?:that|the) @ (?:a|an|into)(?= @)",
    "(?:that|the) @ should (?:be|say|have been)(?: a| an)?(?= @$)",
)
THOSE_AND = cue(r"(?:those|these|both|all of that|all that)(?: two| three| 2| 3)? (?:\+|and|with|as well as) @")
EXCLUDING = cue(
    "(?<!anything )(?<!nothing )(?<!none )"
    "(?:not|instead of|rather than|in place of|except(?: for)?|apart from|other than|besides|without|minus|no"
    "|drop(?! .*here$)|scratch|remove|skip|lose|ditch|scrap|forget|(?:where|why did) (?:you|i) (?:said|wrote|typed?|put"
    rf"|say)|leave out|take out|get rid of|no need for|(?<!@ )do not need)(?P<names>{_FILLER} @(?: (?:and|or|nor|\+|,"
    f"|with){_FILLER} @)*)"
)
NO_BEFORE_NAME = cue("^no(?= @)")
IS_WRONG = cue("@ (?:is |part is |was )?(?:wrong|not|no|out|incorrect)", "(?:take|leave) (?:the )?@ out")
KEEPING = cue("keep|right|fine|good|ok|stays")
ADDING = cue("add|short|throw in|also|too|as well|forgot|missing|missed|left out", r"^(?:oh )?(?:\+|and)")
THE_SAME = cue("@ (?:is|takes|uses|needs|=) (?:just |exactly )?(?:the )?same")
REVERSING = cue("other way (?:round|around)|vice versa|backwards|reversed?|flipped")
INSTEAD = cue("instead|in its place")
CORRECTING = cue(
    r"\*|sorry|mean|meant|typo|typed?|mb|duh|wait|actually|correction|misread|misspoke|mistyped|messed up|instead",
    "err?|rather|excuse me|make that|supposed to be|mixed up",
    "my (?:bad|b|mistake)",
    "should (?:be|say|have)",
)
# Those of `CORRECTING` that put one word in the place of another.
MEANT = cue(
    r"\*|typed?|mean|meant|typo|mistyped|sorry|make that|correction",
    "wrong (?:one|word|name)",
    "should (?:be|say|have)",
)
# A word that is listed like an ingredient, but is none.
LISTS_A_STRANGER = cue(r"@ (?:and|\+|,) (?!@)\S+$", r"^(?!also|wait|sorry|then|okay)[a-z]{4,} (?:and|\+) @$")
DROPPING = cue(f"^(?:\\S+ )?(?:scratch|skip|drop|scrap|forget){_FILLER} @(?: one)?$")

# Replies.

YES = cue("yes", "i (?:do|can|have)$")
NO = cue("no|not|neither")
THAT_IS_RIGHT = cue("^no (?:, )?(?:that is|you are) (?:it|right|correct|all|the lot)")
I_DO = cue("i (?:do|can|have)(?: not)?(?: actually| though)?$")
I_DO_NOT = cue("me neither|not me|neither do i", "i (?:do|can|have) not(?: either| though)?$")
SAME = cue("same|ditto|likewise|so do i|neither do i|nor do i|nor me", "me (?:too|2|neither|either)")
# A question that a yes or no may answer, though it is about no recipe.
SMALL_TALK = cue(r"\?$", r"^(?:\S+ )?(?:did|do|have|can|are) you")
DOUBTING = cue("sure|right|correct|certain|really|work|works")
ACKNOWLEDGES = cue("^(?:ok |okay |oh |ah )*(?:i )?got it$")

# Questions about who knows a recipe.

WHICH = cue("what|which|any|anything")
IS_NEXT = cue(r"^(?:is (?:the )?)?@ next \?")
WHAT_ABOUT = cue("(?:what|how) about")
LIKEWISE = cue("too|also|and|or|as well|about")

# Knowing and lacking a recipe.

ABOUT_RECIPES = cue("recipe|know|how")
# These make "i know" more than a figure of speech.
ON_KNOWING = cue(
    "recipe|no need|after all|found|see it|knew|already|my|mine", "(?:that|this) one", "know (?:how|that|it)"
)
EVERYTHING = cue("everything|the rest", r"every(?: \w+)? recipe", "all (?:the |of the |my )?(?:others|recipe|rest)")
ONLY = cue("only|just")
NOT_FOR = cue("not (?:the one )?(?:for|with)")

# What a clause with no name is about.

AWAITS_NAME = cue(f"(?:{_MAKE}|for|know|of|in|need|missing|:)(?: the| a)?$")
ENDS_KNOWING = cue("(?:not|i|already|do) know$")
POINTS_BACK = cue("it|that|this|one")
ABOUT_IT = cue("it|that|this|one|those|them|how|recipe|there|either|mine|my")
# Names with little else.
_SMALL_WORDS = (
    r"@|and|or|nor|\+|,|/|\*|\?|the|a|one|ones|too|also|as well|either|just|only|ok|so|oh|now|then|next|for|with|same"
    "|ditto|likewise|here|goes|well|should|say|be|please|yes|no|not|neither|though|sorry|i|mean|meant|actually|wait"
    "|typo|it|is|was|that|do|can|what about|how about|again|really|sadly|mostly|still"
)
BARE = cue(f"^(?:(?:{_SMALL_WORDS})(?: |$))+$")
