"""The two sizes of every model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    width: int  # Of the sequence model. Other widths scale with it.
    channels: tuple[int, int, int, int]
    frame_side: int
    text_encoder: str
    epochs: int
    in_words: str

    def scaled(self, published: int, least: int = 16) -> int:
        return max(published * self.width // 1024, least)


SIZES = {
    "compact": Size(128, (4, 8, 16, 64), 32, "sentence-transformers/all-MiniLM-L6-v2", 40, "small networks"),
    "paper": Size(
        1024, (8, 32, 128, 512), 96, "google-bert/bert-large-uncased", 200, "networks as large as the paper's"
    ),
}
