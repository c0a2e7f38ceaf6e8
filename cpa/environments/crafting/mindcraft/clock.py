"""The logs' times of day, which carry no date."""

from pathlib import Path

from cpa.core.errors import FormatError

DAY = 86_400


def parse_clock(clock: str, path: Path, line: int) -> int:
    """Seconds from midnight."""
    hours, minutes, seconds = map(int, clock.split(":"))
    if hours > 23 or minutes > 59 or seconds > 59:
        raise FormatError(path, f"{clock} is not a time of day. Correct it or remove the line.", line)
    return hours * 3600 + minutes * 60 + seconds


def format_clock(time: int) -> str:
    return f"{time % DAY // 3600:02}:{time % 3600 // 60:02}:{time % 60:02}"


def past_midnight(time: int, opened: int) -> int:
    """A time more than 12 hours before the server opened is on the next day."""
    return time + DAY if time < opened - DAY // 2 else time
