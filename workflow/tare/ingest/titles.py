"""Lines that people write above a table or a run."""

import re

_DATE = (
    r"mon|tue|wed|thu|fri|sat|sun|(?:mon|tues|wednes|thurs|fri|satur|sun)day|am|pm"
    r"|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|january|february|march|april|june|july"
    r"|august|september|october|november|december"
)
_COUNT = (
    r"first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last|final|next|again"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|st|nd|rd|th|of|no|nr|number"
    r"|run|rep|repeat|repetition|replicate|iter|iteration|trial|round|attempt|pass|sample"
)
_IGNORED = re.compile(f"{_DATE}|{_COUNT}")


def without_counts(text: str) -> str:
    """Its words, without those that only count runs or tell the date."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    return " ".join(word for word in words if not _IGNORED.fullmatch(word))
