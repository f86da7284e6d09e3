"""Deadlines and days. Every time that is stored or shown is in UTC."""

from datetime import UTC, datetime

from chemwidgets.common.errors import InputError

_LONGEST_BARE_DATE = len("2030-05-17")


def utc_now() -> datetime:
    return datetime.now(UTC)


def read_deadline(given: str | datetime, now: datetime) -> datetime:
    """An ISO date and time, or "now". One with no offset is in this computer's time zone."""
    text = str(given).strip().upper()
    if text == "NOW":
        return now
    problem = InputError(
        f"Cannot read the deadline {str(given)[:60]!r}. Give a date and a time, such as '2030-05-17 17:00', "
        "or with an offset from UTC, '2030-05-17 17:00-05:00'."
    )
    if len(text) <= _LONGEST_BARE_DATE:  # it could mean the start of that day or its end
        raise problem
    try:
        return datetime.fromisoformat(text.replace(" UTC", "Z")).astimezone(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise problem from error


def in_words(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
