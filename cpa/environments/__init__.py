"""The games that can be studied, a folder each, and opening a corpus of any of them."""
