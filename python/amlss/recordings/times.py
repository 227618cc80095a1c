"""Times as decimal Unix seconds, which keep every digit that a file gave."""

import math
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
# The years 2000 to 2200. Outside them, a radio's clock counts from its start and is no date.
PLAUSIBLE_S = (946_684_800, 7_258_118_400)
FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")


def parsed(text: str) -> Decimal | None:
    """An ISO 8601 time, in UTC unless it names an offset; None if `text` is none."""
    from dateutil.parser import isoparse  # type: ignore[import-untyped]

    fraction = FRACTION.search(text)
    try:
        time = isoparse(FRACTION.sub("", text.strip()))
    except (ValueError, OverflowError):
        return None
    seconds = (time.replace(tzinfo=time.tzinfo or timezone.utc) - EPOCH).total_seconds()
    return round(seconds) + Decimal(f"0.{fraction[1]}" if fraction else 0)


def if_a_date(time: Decimal) -> Decimal | None:
    return time if PLAUSIBLE_S[0] <= time < PLAUSIBLE_S[1] else None


def advanced(time: Decimal | None, samples: int, rate: float | None) -> Decimal | None:
    """The time so many samples later, if it can be known."""
    if time is None or not samples:
        return time
    return time + Decimal(f"{samples / rate:.9f}") if rate else None


def as_text(time: Decimal | None) -> str | None:
    """In the only form that SigMF allows."""
    if time is None:
        return None
    try:
        whole = EPOCH + timedelta(seconds=math.floor(time))
    except OverflowError:
        return None
    return f"{whole.replace(tzinfo=None).isoformat()}{f'{time - math.floor(time):f}'[1:]}Z"
