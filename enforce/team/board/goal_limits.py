"""Reads a cap on cycles and a deadline out of a sentence. What could mean two things is a ValueError."""

import re
from datetime import UTC, datetime, timedelta

from enforce.team.board.markdown import DASHES

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_WORDS = {word: number for number, word in enumerate(_SMALL.split())}
_WORDS |= {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_WORD = "(?:" + "|".join(_WORDS) + r")\b"
_NUMBER = rf"(?<![\w.,/:-])(\d{{1,3}}(?:,\d{{3}})+|\d{{1,6}}(?:\.\d+)?|{_WORD}(?:[ -]{_WORD})?)"
_CYCLES = r"(?:cycle|iteration|round|loop)s?\b"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
    rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    r"(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.](?P<year>\d{4})",
)
_TIME = (
    r"(?:(?:T|,? (?:at )?)(?P<hour>\d\d?)(?=:\d\d| ?[ap]m\b)(?::(?P<minute>\d\d)(?::\d\d(?:\.\d+)?)?)?"
    r" ?(?P<half>[ap]m\b)? ?(?:UTC|GMT|Z)?(?P<zone>[+-]\d\d?(?::?\d\d)?|(?-i:[A-Z]{1,3}T\b))?)?"
)


def _plain(text: str) -> str:
    return " ".join(re.sub(f"[{DASHES}]", "-", re.sub("[*`_]", " ", text)).split())


def _number(text: str) -> float:
    if text[0].isdigit():
        return float(text.replace(",", ""))
    return sum(_WORDS[word] for word in re.split("[ -]", text.lower()))


def cycles_in(text: str) -> int | None:
    shapes = rf"{_NUMBER}[ -](?:[a-z/-]+ )??{_CYCLES}|{_CYCLES}(?: cap| limit)? ?(?:[:=]|of|is) ?{_NUMBER}"
    caps = {_number(before or after) for before, after in re.findall(shapes, _plain(text), re.IGNORECASE)}
    if len(caps) > 1:
        raise ValueError("it gives more than one cap on cycles")
    if any(cap < 1 or cap % 1 for cap in caps):
        raise ValueError("the cap on cycles must be a whole number, at least 1")
    return int(caps.pop()) if caps else None


def deadline_in(text: str, now: datetime) -> datetime | None:
    """A date alone means the end of that day. A time with no offset is UTC."""
    text = _plain(text)
    moments = {_moment(found) for date in _DATES for found in re.finditer(rf"\b{date}{_TIME}", text, re.IGNORECASE)}
    spans = re.findall(rf"{_NUMBER}[ -]?(minute|hour|day|week)s?\b", text, re.IGNORECASE)
    moments = moments or {now + timedelta(**{f"{unit.lower()}s": _number(number)}) for number, unit in spans}
    if len(moments) > 1:
        raise ValueError("it gives more than one deadline")
    return moments.pop() if moments else None


def _moment(found: re.Match[str]) -> datetime:
    day, month = int(found["day"]), found.groupdict().get("month") or found["either"]
    month = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    if "either" in found.groupdict():
        if day != month and max(day, month) <= 12:
            raise ValueError(f"{found[0]} could have its day or its month first")
        day, month = max(day, month), min(day, month)
    zone = found["zone"] or "+0"
    if zone[0] not in "+-":
        raise ValueError(f"the time zone {zone} needs to be an offset, such as +02:00")
    hours, minutes = (zone[1:-2].rstrip(":"), zone[-2:]) if len(zone) > 3 else (zone[1:], "0")
    clock = (23, 59, 59)
    if found["hour"]:
        hour, half = int(found["hour"]), (found["half"] or "").lower()
        clock = (hour % 12 + 12 * (half == "pm") if half else hour, int(found["minute"] or 0), 0)
    try:
        moment = datetime(int(found["year"]), month, day, *clock, tzinfo=UTC)
    except ValueError as error:
        raise ValueError(f"{found[0]} is not a date") from error
    return moment - int(f"{zone[0]}1") * timedelta(hours=int(hours), minutes=int(minutes))
