"""DialOp's reviewer matching (Lin et al. 2023): two players each see some cells of a table of affinities."""
