"""What two sides' outputs show to differ, besides their speed and the work they were given."""

from collections.abc import Iterable, Mapping, Sequence

from tare.benchmarks.parsing import ParsedRun

# Simulations are chaotic, so their results agree only roughly between builds and rank counts.
_ANSWER_TOLERANCE = 0.01


def _listed(values: Iterable[str]) -> str:
    ordered = sorted(values) or ["unknown"]
    return " or ".join(ordered[:3]) + (" or others" if ordered[3:] else "")


def setup_differences(
    native: Sequence[Mapping[str, str]], ours: Sequence[Mapping[str, str]]
) -> list[str]:
    """One phrase for each thing on which the runs disagree, between the sides or within one."""
    phrases = []
    for key in dict.fromkeys(key for setup in (*native, *ours) for key in setup):
        theirs, own = ({setup[key] for setup in side if key in setup} for side in (native, ours))
        if len(theirs | own) > 1:
            phrases.append(f"{key}: {_listed(own)} against native's {_listed(theirs)}")
    return phrases


def _answer_differences(native: Sequence[ParsedRun], ours: Sequence[ParsedRun]) -> list[str]:
    phrases = []
    for key in sorted({key for run in native for key in run.answers}):
        theirs = [run.answers[key] for run in native if key in run.answers]
        slack = _ANSWER_TOLERANCE * max(map(abs, theirs))
        for own in (run.answers[key] for run in ours if key in run.answers):
            if not min(theirs) - slack <= own <= max(theirs) + slack:
                phrases.append(f"{key}: {own:g} against native's {theirs[0]:g}")
                break
    return phrases


def differences(native: Sequence[ParsedRun], ours: Sequence[ParsedRun]) -> dict[str, str]:
    """The flags that these runs earn, each with the words for the row's note."""
    found = {
        "different-setup": setup_differences(*([r.setup for r in side] for side in (native, ours))),
        "different-answer": _answer_differences(native, ours),
    }
    return {flag: "; ".join(phrases) for flag, phrases in found.items() if phrases}
