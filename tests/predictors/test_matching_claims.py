"""Reading the chat. The dialogues are model-written."""

import pytest

from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.vocabulary import REVIEWERS
from cpa.predictors.listener.matching.claims import read_claims, standing
from tests.matching_games import chat, game_with


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ava Li, nguyen and SOPHIA", "Ava Daniel Sofia"),
        ("Jo's blue is worse than Morgans lama", "Joseph BLEU Morgan LLaMA"),
        ("ehtan smith on gleu or glov", "Ethan GLUE GloVe"),
        ("Joseph Smith", "Joseph"),
        ("I need to read the red ones, then swap. I love a quick clue", ""),
    ],
)
def test_names_are_found_in_any_part_and_with_typos(text, expected):
    assert " ".join(mention.name.split()[0] for mention in mentions(text, REVIEWERS)) == expected


def read(script):
    claims = standing(read_claims(game_with({}, {}, *chat(script)).messages))
    return ", ".join(
        " ".join(
            map(str, filter(None, [c.speaker, c.cell[0].split()[0], c.cell[1], c.number or c.grade, "?" * c.asks]))
        )
        for c in claims
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("1 who for LLaMA? | 2 Joseph", "2 Joseph LLaMA"),
        ("1 where does Noah go? | 2 glue, I think", "2 Noah GLUE"),
        ("1 Ava on BLEU? | 2 she is dark green on SWAG", "1 Ava BLEU ?, 2 Ava SWAG great"),
        ("1 Ava on BLEU? | 2 Noah is better at it", "1 Ava BLEU ?, 2 Noah BLEU good"),
        ("1 Ava on BLEU? | 2 blank for me", "1 Ava BLEU ?, 2 Ava BLEU blank"),
        ("1 Ava on BLEU? | 2 that one is red", "1 Ava BLEU ?, 2 Ava BLEU bad"),
        ("1 Ava BLEU, Noah GLUE | 2 I can't see Ava", "1 Ava BLEU, 1 Noah GLUE, 2 Ava BLEU blank"),
        ("1 Ava BLEU | 2 sounds good", "1 Ava BLEU, 2 Ava BLEU agreed"),
        ("2 Ava and Noah are not good at QuAC", "2 Ava QuAC bad, 2 Noah QuAC bad"),
        ("2 Ethan is good at GLUE and SWAG", "2 Ethan GLUE good, 2 Ethan SWAG good"),
        ("2 BLEU: Ava is great, Noah is awful", "2 Ava BLEU great, 2 Noah BLEU bad"),
        ("2 Ava BLEU Noah GLUE", "2 Ava BLEU, 2 Noah GLUE"),
        ("2 Sofia has 412 on GloVe", "2 Sofia GloVe 412"),
        ("2 Sofia GloVe / 9/10", "2 Sofia GloVe, 2 Sofia GloVe great"),
        ("2 Don't put Noah on GLUE", "2 Noah GLUE bad"),
        ("2 Noah should not do GLUE", "2 Noah GLUE bad"),
        ("2 Noah has the lowest score for GLUE", "2 Noah GLUE bad"),
        ("2 Noah is good at SWAG but not GLUE", "2 Noah SWAG good, 2 Noah GLUE bad"),
        ("2 Noah is not bad at GLUE", "2 Noah GLUE good"),
        ("2 No, Noah is best for GLUE", "2 Noah GLUE great"),
        ("2 I want to put Noah on GLUE", "2 Noah GLUE"),
        ("2 I have nothing better than Noah for GLUE", "2 Noah GLUE great"),
        ("2 Noah is good for GLUE Ethan is bad for SWAG", "2 Noah GLUE good, 2 Ethan SWAG bad"),
        ("2 Noah is red for GLUE, who do you have for SWAG?", "2 Noah GLUE bad"),
        ("2 Ava-BLEU-450/Noah GLUE 300", "2 Ava BLEU 450, 2 Noah GLUE 300"),
        ("1 Is Noah good for GLUE? | 2 no", "1 Noah GLUE ?, 2 Noah GLUE bad"),
        ("1 Is Noah good for GLUE? | 2 yes", "1 Noah GLUE ?, 2 Noah GLUE good"),
        ("1 Can you see Noah on GLUE? | 2 nope", "1 Noah GLUE ?, 2 Noah GLUE blank"),
        ("2 definitely not ethan for electra", "2 Ethan Electra bad"),
        ("2 i dont think ethan is any good for electra", "2 Ethan Electra bad"),
        ("2 ethan sucks at electra", "2 Ethan Electra bad"),
        ("2 keep morgan off quac", "2 Morgan QuAC bad"),
        ("2 sofia is 95 on glue but 1 on llama", "2 Sofia GLUE 95, 2 Sofia LLaMA 1"),
        ("2 electra - ethan 91 noah 14", "2 Ethan Electra 91, 2 Noah Electra 14"),
        ("2 ethan is great on electra | 2 sorry my mistake, ethan is actually bad on electra", "2 Ethan Electra bad"),
        ("2 ethan is great on electra | 1 ok | 2 scratch that", "1 Ethan Electra agreed"),
        ("1 hello | 2 that is great", ""),
    ],
)
def test_a_dialogue_is_read_as_claims(script, expected):
    assert read(script) == expected
