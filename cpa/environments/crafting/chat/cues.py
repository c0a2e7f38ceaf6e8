"""The words that give a clause its meaning, in the plain spelling of `spelling`."""

from cpa.environments.crafting.chat.spelling import cue

_FILLER = r"(?: (?:us|you|me|a|an|the|some|another|this|that|one|your|my|our|yourself|of))*"
_ADVERB = r"(?: (?:also|already|even|still|really|actually|just|maybe|happen to|by any chance|only|definitely|do|all))*"
_MAKE = r"(?:make|craft|do|get|create|build|cook|prepare|figure out|work out)"
_BOOK = r"(?:\w+ )?(?:book|list|card|sheet|page|plan|screen|chart|graph|side|end|notes|tree|recipe|half|cookbook)"


# Talk of things.

# Of blocks and tools as objects, which says nothing about a recipe.
HANDLING = cue(
    "move|moved|moving|break|broke|breaking|mining|pick up|picked|carry|dropped|pass|hand|bring|fetch|where",
    "standing|holding|inventory|tools?|axe|pickaxe|hoe|shovel|down$|lost|throw|toss|behind|next to|looks?|colou?r",
    "(?:can|not|to|you|will|i) mine",
    "planks?|not handle|take (?:this|these)",
    "^(?:grab|get|i will get)(?: the| some)? @(?: please)?$",
    r"drop (?:\S+ )*here",
    "in (?:my|the) way",
    "brb|afk|getting some",
    "how (?:many|much|long|come)",
)
NOT_HANDLING = cue("recipe|how to (?:make|craft)", r"have (?:\S+ )?down", f"my {_BOOK}", "mine (?:shows|says)")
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

GUESSING = cue("guess|guessing|maybe|perhaps|probably|i bet|could be|might be|wonder|wondering")
ASKING = cue(
    r"\?", r"^(?:so |and |wait |ok )*(?:is|are|does|would|will|was|could) (?!not|you)\S+", "(?:right|correct|yes|no)$"
)
REQUEST = cue("please", "(?:can|could|would|will) you", "(?:it|mine|page|card) says")
NEGATION = cue(
    "not|never|wrong|incorrect|lied|false|useless|fails?|failed|nothing|no good|no way|forget|rule out|dud|cross",
    "rubbish|nonsense|bogus|bust",
    "no (?:makes?|gives?|works?)",
)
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
    "(?:not|instead of|rather than|in place of|except(?: for)?|apart from|other than|besides|without|minus|no"
    "|drop(?! .*here$)|scratch|remove|skip|lose|ditch|scrap|forget|(?:where|why did) (?:you|i) (?:said|wrote|typed?|put"
    rf"|say)|leave out|take out|get rid of|no need for|do not need)(?P<names>{_FILLER} @(?: (?:and|or|nor|\+|,"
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
WITHDRAWING = cue(
    "never mind|ignore|disregard|jk|kidding|i lied|false alarm|retract",
    "(?:scratch|cancel|forget|scrap|strike) (?:that|this|it|what|my|i|about)",
    "take (?:that|it) back",
)

# Replies.

YES = cue(
    "yes|correct|exactly|spot on|bingo|indeed|there you go|100|in one|you bet|checks out|of course|absolutely",
    "definitely|def|totally|you got it|nailed it|perfect|precisely|^y$|true|affirmative|confirmed|that works",
    "certainly|uh huh|go ahead|go on",
    "all (?:good|set|fine)$",
    "(?:^|is |are )right$",
    "(?<!you )sure",
    "that is (?:it|the one)",
    "i (?:do|am|can|have)(?: actually| though)?$",
    "^please(?: do)?$",
    "it (?:is|does|will)$",
)
NO = cue(
    "no|never|wrong|rubbish|nonsense|incorrect|close|almost|nearly|half right|afraid not|neither|way off|wish",
    "nothing|zero|none|nada|zilch",
    "not(?! (?:sure|bad))",
)
VERDICT = cue(
    "wrong|rubbish|nonsense|incorrect",
    "not (?:work|working|right|it|correct|true|the recipe|the one)",
    "is (?:right|correct)",
    "(?:it|that) (?:is|does|do|will) not$",
)
THAT_IS_RIGHT = cue("^no (?:, )?(?:that is|you are) (?:it|right|correct|all|the lot)")
I_DO = cue("i (?:do|can|have)(?: not)?(?: actually| though)?$")
I_DO_NOT = cue("me neither|not me|neither do i", "i (?:do|can|have) not(?: either| though)?$")
SAME = cue("same|ditto|likewise|so do i|neither do i|nor do i|nor me", "me (?:too|2|neither|either)")
# A question that a yes or no may answer, though it is about no recipe.
SMALL_TALK = cue(r"\?$", r"^(?:\S+ )?(?:did|do|have|can|are) you")
DOUBTING = cue("sure|right|correct|certain|really|work|works")
ACKNOWLEDGES = cue("^(?:ok |okay |oh |ah )*(?:i )?got it$")

# Questions about who knows a recipe.

ASKS_IF_LACKED = cue(
    "want me to|need me to",
    f"you(?: are)?{_ADVERB} (?:missing|lack|lacking|stuck|do not (?:know|have)|not (?:know|have))",
    f"(?:do|what|which|recipe) you{_ADVERB} (?:need|want)",
    rf"^you{_ADVERB} need (?:\S+ )*\?",
    "(?:should|shall) i",
    r"^(?:need|want|missing) (?:\S+ )*\?",
    "(?:blank|missing|hidden|hide|lacking) (?:for|from|on) (?:you|your)",
    "your (?:blanks?|gaps?)",
    "you is not (?:given|shown|told)",
    r"(?:which|what) (?:\S+ ){0,3}(?:do|can) not you",
)
ASKS_IF_KNOWN = cue(
    r"and you \?",
    f"(?:you|anyone|anybody){_ADVERB} (?:know|remember)",
    "are you (?:familiar|good|ok|okay|alright|set|able)",
    "you (?:good|ok|okay|familiar) (?:on|with|for)",
    f"(?:in|on|does) your {_BOOK}",
    r"^(?:\S+ )?know (?:\S+ )*\?",
    "^(?:so |and |ok |hey )?know",
    rf"you{_ADVERB} (?:have|got) (?:\S+ )*recipe",
    r"^(?:got|have) (?:\S+ )*recipe (?:\S+ )*\?",
    r"(?:what|which) recipe (?:\S+ )?you (?:get|got|have)",
    "(?:showing|visible|listed|shown|there) for you",
    "(?:what|how) about you",
)
# These may be about a block, or be requests.
ASKS_IF_ABLE = cue(
    "^you got",
    f"(?:can|could) you{_ADVERB} {_MAKE}",
    f"(?:do|what|which|have) you{_ADVERB} (?:have|got)",
    rf"^you{_ADVERB} (?:got|have) (?:\S+ )*\?",
    r"^(?:got|have) (?!you tried)(?:\S+ )*\?",
)
WHICH = cue("what|which|any|anything")
IS_NEXT = cue(r"^(?:is (?:the )?)?@ next \?")
WHAT_ABOUT = cue("(?:what|how) about")
LIKEWISE = cue("too|also|and|or|as well|about")

# Knowing and lacking a recipe.

LACKS = cue(
    "clueless|missing|lack|lacking|blank|empty|stuck|stumped|mystery|unknown|hidden|locked|question marks?",
    "unknowns|gaps?|blanks",
    "beats me|got nothing|unsure|forgot how|lost on|@ neither|nowhere|not explained|struggling|in the dark",
    f"(?:not|never|no){_ADVERB} (?:know|knew|learned|learnt|sure|remember|familiar|understand|heard of|shown|listed)",
    r"(?:no|zero|not a|not the|not got a|not have a|not have any) (?:\w+ )?(?:idea|clue|recipe|info"
    "|instructions|entry)",
    f"(?:can not|unable to|not able to){_ADVERB} {_MAKE}",
    r"nothing (?:\w+ )?(?:for|on|about|under|there|here)",
    f"(?:not|never|no){_ADVERB} (?:have|got|see|seeing|show|showing|find|say|tell|given|there)",
    "not (?:in|on) (?:my|mine)",
    "(?:greyed|grayed) out",
    r"neither(?: \S+)* nor",
    "(?:know|have) neither",
    "lost (?:when|with|at)",
    "confused (?:about|on|by)",
)
KNOWS = cue(
    "know|knew|familiar|memori[sz]ed|found|spotted|figured|tells me|solid|my own question|way ahead|was given",
    "by heart|after all|there it is|covered|sorted|all along|whole time|i see it|aware|i do have|remember",
    "remembered|learned|learnt",
    f"(?:in|on) (?:my {_BOOK}|mine)",
    f"(?:my {_BOOK}|mine) (?:shows|has|says|lists|tells|includes|covers|explains|gives)",
    r"(?:have|got|had|see|found) (?:\S+ ){0,4}recipe",
    r"recipe (?:\S+ ){0,3}(?:have|got)",
    "right (?:here|there)",
    r"(?:is|are) (?:\S+ )?(?:there|here|visible|listed|shown|explained|written)",
    "i am (?:fine|good|set|ok)",
    r"(?:have|got) (?:\S+ ){0,3}down",
    f"i{_ADVERB} can{_ADVERB} (?:make|craft|do(?! that$)|cook|handle|manage|see|teach|explain)",
    "^known",
    "^can (?:make|craft|do|teach)",
    "(?:good|set|fine) (?:on|with|for)",
    "(?:have|got|had) (?:that|this) one",
    "already (?:have|got|had)",
    r"(?:have|got) (?:\S+ ){1,2}already",
    "@ (?:is |are )?(?:check|fine|easy|ok|okay|good|known|clear)",
)
NEEDS_NO_HELP = cue(
    "no (?:need|problem|issue|trouble|help)",
    "not (?:need|asking|a problem)",
    "not have to (?:tell|explain)",
    "not (?:tell|explain)",
    "(?:not|no) (?:missing|stuck|mystery|blank|hidden|lacking|gaps?)",
    "not (?:like|that) i do not",
    "skip (?:explaining|telling)",
)
WANTS_TO_KNOW = cue("let me know|(?:wish|if|if only) i knew", "(?:need|want|like|love|have) (?:to )?know")
ASKS = cue(
    "how|what|share|explain|help|ideas|recipe|ingredients|from you",
    r"which (?:\w+ ){0,2}(?:makes?|go|goes)",
    r"which (?:\w+ ){1,4}(?:use|need|take|put|combine)",
    "(?:tell|teach|show|give|giving|send|remind|walk|talk|run|fill)(?:ing)? me",
    "mind (?:explaining|sharing|sending)",
    "i (?:ask|am asking) (?:you )?(?:about|for)",
    "any (?:idea|clue)",
    "^(?:just |only )?(?:the )?@(?: and @)* please$",
)
# With no name, only these ask for a recipe.
ASKS_FOR_IT = cue(
    "recipe|ingredients|explain",
    r"^(?:\S+ )?(?:how|from|with what|from what|made of what|out of what)(?: \?| though)*$",
    rf"how (?:\S+ ){{0,3}}(?:{_MAKE}|made)",
    "what (?:do|does) (?:it|that|they|those) (?:take|need|use|require)",
    "what (?:goes|makes|is in|is it made|is that made)",
    "(?:tell|teach) me",
)
NOT_ASKING = cue(
    "do with|thanks|thank you|ty|thx",
    "(?:that|this) (?:is|was) (?:not )?(?:how|what|(?:the |for )*(?:@ recipe|recipe for))",
    r"(?:used|use \S+|is \S+) for(?: \?)?$",
    "what (?:a|an)",
    "(?:know|idea|clue) (?:why|when|who|what time)|pronounce|spell",
    "(?:that is|those are) (?:all )?(?:of )?my recipe",
    r"recipe (?:\S+ ){0,4}not (?:work|working)",
)
# These two may be about a block, and not its recipe.
NEEDS = cue("(?:^|i |i am )(?:(?:and|also|still|just|only|really|do|actually|now) )*(?:need|after|looking for)(?! to)")
HAS = cue("(?:^|i )(?:(?:and|also|only|do|yes|no|oh) )*(?:have|got|had)(?! to)", f"@ i{_ADVERB} (?:have|got)")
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
