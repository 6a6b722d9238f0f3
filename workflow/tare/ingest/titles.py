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
_COUNTED = re.compile(
    rf"\b(?:{_COUNT})[\W_]*\d+(?: ?(?:/|of) ?\d+)?|\d+(?:st|nd|rd|th)\b|\d+(?:[-/:.]\d+){{2,}}\S*"
    r"|\d+:\d+"
)


def title_key(text: str) -> str:
    """The same for `run 1` and `run 2`, but not for `16 threads` and `32 threads`."""
    rest = _COUNTED.sub(" ", text.casefold())
    is_dated = re.search(rf"\b(?:{_DATE})\b", rest)
    words = without_counts(rest)
    return " ".join([words, *re.findall(r"\d+", rest)]) if words and not is_dated else words


def without_counts(text: str) -> str:
    """Its words, without those that only count runs or tell the date."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    return " ".join(word for word in words if not _IGNORED.fullmatch(word))
