"""The machine that a record comes from, and whether its site label stands for that one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tare.base.errors import TareError
from tare.records.record import damage
from tare.records.shapes import Paired
from tare.records.site_state import machine_facts

MIXED_SITE = "mixed-site"


@dataclass(frozen=True)
class Origin:
    started: str
    # The distinct machines among its nodes.
    machines: list[dict[str, str]]
    # Whether it was measured with `accept_drift`, and carries the flag that says so.
    is_accepted: bool

    @classmethod
    def of(cls, stored: Paired) -> "Origin":
        nodes = [machine_facts(vars(node)) for node in stored.allocation.nodes]
        machines = [facts for index, facts in enumerate(nodes) if facts not in nodes[:index]]
        return cls(stored.started, machines, MIXED_SITE in stored.flags)

    def differences(self, site: dict[str, str]) -> list[str]:
        return [
            f"its {key} is '{value}', the site's '{site[key]}'"
            for machine in ([] if self.is_accepted else self.machines)
            for key, value in machine.items()
            if site.get(key, value) != value
        ]


def first_machine(origins: Iterable[Origin]) -> dict[str, str]:
    """Stands in for the site's facts where results/sites was not copied with the records."""
    first = min(origins, key=lambda origin: (origin.is_accepted, origin.started), default=None)
    return first.machines[0] if first else {}


def foreign(path: Path, differences: list[str]) -> TareError:
    cause = f"comes from another machine than its site: {'; '.join(differences)}"
    return damage(path, cause, "accept and flag the mix (--config accept_drift=true)")
