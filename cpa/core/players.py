"""The two players of every game."""

PLAYERS = (1, 2)


def partner_of(player: int) -> int:
    return 3 - player
