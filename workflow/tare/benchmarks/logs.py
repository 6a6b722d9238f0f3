"""Undoing what terminals and launchers do to a program's output, and finding its runs."""

import re
from collections.abc import Iterator, Sequence

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\(B|\ufeff|(?<!\0)\0(?!\0)")
_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?: |$)", re.M)
# `srun --label`, Open MPI's `--tag-output` and Hydra's `-prepend-rank`.
_RANK_LABEL = re.compile(
    r" {0,6}(\d{1,7}):(?: |$)|\[[^\],]{1,80},(\d{1,7})\]<std(?:out|err)>:|\[(\d{1,7})\](?: |$)"
)
_CHATTER = re.compile(r"srun: (?!error|Job step aborted|Force|forcing)|(?:INFO|WARNING):    ")
_FAILURE = re.compile(
    r"\*\*\* (?:JOB|STEP) \S+ ON \S+ (?:CANCELLED|FAILED)"
    r"|srun: error: \S+ tasks? [\d,-]+: |srun: Job step aborted|srun: Force Terminated"
    r"|MPI_ABORT was invoked|application called MPI_Abort|Fatal error in P?MPI_"
    r"|\*\*\* An error occurred in MPI_|\*\*\* Process received signal|Caught signal \d"
    r"|BAD TERMINATION OF ONE|APPLICATION TERMINATED WITH|ORTE has lost communication"
    r"|(?:mpirun|mpiexec|prterun|orterun)\S* (?:has exited due to|noticed that|detected that)"
    r"|Primary job +terminated normally, but|Segmentation fault|Bus error|\(core dumped\)"
    r"|oom[-_]kill event|PBS: job killed|Application \d+ exit (?:codes|signals)|^Killed$|^\^C",
    re.M,
)
# No program here prints a longer line that matters, and patterns stay quick on binary junk.
_LONGEST_LINE = 4000


def plain(text: str) -> str:
    """The text without colour codes and labels, and with each labelled rank's lines together."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    text = _TIMESTAMP.sub("", _TERMINAL_CODE.sub("", text))
    lines: list[str] = []
    by_rank: dict[str, list[str]] = {}

    def flush() -> None:
        for rank_lines in by_rank.values():
            lines.extend(rank_lines)
        by_rank.clear()

    for line in text.split("\n"):
        if label := _RANK_LABEL.match(line):
            by_rank.setdefault(label[label.lastindex or 0], []).append(line[label.end() :])
        elif not _CHATTER.match(line):
            flush()
            lines.append(line)
    flush()
    # A pattern such as `^\s*` would take quadratic time over many blank lines.
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines))


def plain_lines(text: str) -> Iterator[str]:
    return (line for line in plain(text).split("\n") if len(line) <= _LONGEST_LINE)


def split_runs(text: str, landmarks: Sequence[str]) -> list[str]:
    """One plain text for each run.

    `landmarks` are patterns of lines that a run prints once each, in this order. A landmark that
    is out of order starts a new run, so a run is found even when its banner is missing.
    """
    patterns = [re.compile(landmark) for landmark in landmarks]
    any_landmark = re.compile("|".join(f"(?:{landmark})" for landmark in landmarks))
    runs: list[list[str]] = []
    reached = len(patterns)
    for line in plain_lines(text):
        if any_landmark.search(line):
            position = next(i for i, pattern in enumerate(patterns) if pattern.search(line))
            if position <= reached:
                runs.append([])
            reached = position
        if runs:
            runs[-1].append(line)
    return ["\n".join(lines) for lines in runs]


def find(pattern: str, text: str) -> str:
    """The first group of the first match, or nothing. `^` and `$` match at every line."""
    match = re.search(pattern, text, re.M)
    return (match[1] or "").strip() if match else ""


def line_with(pattern: str | re.Pattern[str], text: str) -> str:
    """The first line that matches, shortened for quoting in a message."""
    match = re.search(pattern, text, re.M) if isinstance(pattern, str) else pattern.search(text)
    if not match:
        return ""
    line = text[text.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
    return "".join(c if c.isprintable() else " " for c in line.strip()[:200])


def launcher_failure(text: str) -> str:
    """The line in which a launcher, scheduler or shell says that the program died."""
    return line_with(_FAILURE, text)
