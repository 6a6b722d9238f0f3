"""All nodes of a block: the driver's own, and the others through one agent each."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from tare import machine
from tare.base.errors import TareError
from tare.base.subprocesses import last_lines, run
from tare.measure import agent
from tare.measure.launchers import outlasted_outage, srun, step_environment
from tare.measure.node import Node
from tare.study.plan import Comparison

_ANSWER_SECONDS = 1800
_FAREWELL_SECONDS = 60
NEEDS_SLURM = TareError(
    "a case on several nodes needs Slurm.", "use --profile slurm, or `ranks_per_node` on one node."
)


@cache
def job_hosts(job: str) -> list[str]:
    """Slurm's names of the job's nodes, ours first. Snakemake drops the variables that tell."""
    try:
        listed = run(["squeue", "--noheader", f"--jobs={job}", "--format=%N"]).strip()
    except TareError as error:
        if outlasted_outage(error.cause):
            return job_hosts(job)
        raise
    hosts = run(["scontrol", "show", "hostnames", listed]).split()
    return sorted(hosts, key=lambda host: host != machine.node_name())


class _NotStarted(TareError):
    """Slurm's controller was away when the agents were to start, and is back."""


class _Agents:
    def __init__(self, hosts: Sequence[str]) -> None:
        self.hosts, self._unread = hosts, b""
        self._process = subprocess.Popen(
            [*srun(hosts, 1), "--input=all", sys.executable, "-m", "tare.measure.agent"],
            env=step_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout.fileno()

    def send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # `receive` says what became of them
            self._requests.write(agent.encode(message).encode() + b"\n")
            self._requests.flush()

    def _lines(self) -> Iterator[str]:
        deadline = time.monotonic() + _ANSWER_SECONDS
        while True:
            while b"\n" in self._unread:
                line, _, self._unread = self._unread.partition(b"\n")
                yield line.decode(errors="replace")
            left = max(0, deadline - time.monotonic())
            is_ready = select.select([self._answers], [], [], left)[0]
            if not (data := os.read(self._answers, 65536) if is_ready else b""):
                return
            self._unread += data

    def receive(self) -> list[Any]:
        pieces: dict[str, list[str]] = {host: [] for host in self.hosts}
        answers, noise = {}, []
        for line in self._lines():
            match line.split():
                case [agent.MARK, host, agent.LAST_PIECE]:
                    answers[host] = agent.decode("".join(pieces[host]))
                case [agent.MARK, host, piece]:
                    pieces[host].append(piece)
                case _:
                    noise.append(line)
            if len(answers) == len(self.hosts):
                break
        for host in self.hosts:
            if host not in answers:
                if outlasted_outage("\n".join(noise)):
                    raise _NotStarted("Slurm's controller was away.", "run snakemake again.")
                raise TareError(
                    f"node {host} does not answer. {last_lines(chr(10).join(noise))}",
                    "run snakemake again; if it is the same node, `exclude` it in the site file.",
                )
            if isinstance(error := answers[host], TareError | OSError):
                cause = error.cause if isinstance(error, TareError) else f"{error}."
                raise TareError(f"on {host}, {cause}", getattr(error, "remedy", ""))
        return [answers[host] for host in self.hosts]

    def close(self) -> None:
        """Without a farewell first, the agents take the block for aborted and end its ranks."""
        with suppress(BrokenPipeError):
            self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_FAREWELL_SECONDS)


class Allocation:
    def __init__(self, comparison: Comparison, token: str) -> None:
        self.token, self.first = token, Node(comparison, token)
        self.hosts = [machine.node_name()]
        self._agents: _Agents | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        workload, site = self.first.case.workload, self.first.site
        if workload.nodes > 1 and not site.uses_slurm:
            raise NEEDS_SLURM
        if site.uses_slurm and self.first.case.is_launched:
            self.hosts = job_hosts(os.environ["SLURM_JOB_ID"])[: workload.nodes]
        if len(self.hosts) < workload.nodes:
            raise TareError(
                f"the case needs {workload.nodes} nodes, but the job has {len(self.hosts)}.",
                f"ask for --nodes={workload.nodes}.",
            )
        with self.first.held(), ExitStack() as stack:
            while self.hosts[1:] and not self._agents:
                agents = _Agents(self.hosts[1:])
                stack.callback(agents.close)
                agents.send((self.first.comparison, self.token))
                with suppress(_NotStarted):
                    agents.receive()
                    self._agents = agents
            yield
            if self._agents:
                self._agents.send((agent.FAREWELL, ()))

    def on_each(self, method: str, *arguments: object) -> list[Any]:
        """Call a method of `Node` on all nodes at once. The answers are in the hosts' order."""
        if self._agents:
            self._agents.send((method, arguments))
        own = getattr(self.first, method)(*arguments)
        return [own, *(self._agents.receive() if self._agents else ())]
