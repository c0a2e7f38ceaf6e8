"""What a predictor is called: for programs, and for people."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Name:
    label: str  # As in "listener · D". Commands, CSV files and data frames give it, so it must never change.
    words: str  # As in "Listener (chat text)". Pages, figures and LaTeX give it.

    def __str__(self) -> str:
        return self.words

    def within(self, template: str) -> "Name":
        """Both forms in place of the template's {}."""
        return Name(template.replace("{}", self.label, 1), template.replace("{}", self.words, 1))


def with_details(title: str, details: list[str]) -> str:
    return f"{title} ({', '.join(details)})" if details else title
