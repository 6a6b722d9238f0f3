"""A batch of three cases on two nodes. In its second block, one rank hangs until released."""

import shutil

from support.cluster import PROFILE
from support.project import wait_until

TABLE = "results/test/tables/overhead.tsv"
NAP = "sleep 271.828"


class HangingStudy:
    def __init__(self, project, cluster, runtime="podman-runc", site=None, **keys):
        self.project, self.cluster, self.runtime = project, cluster, runtime
        self.folder = project.write("switch/hang", "").parent
        self.folder.chmod(0o777)
        self.write(**keys)
        project.site(binds=[str(self.folder)], **site or {})
        project.build()

    def write(self, **keys):
        script = (
            f"[[ $TARE_RANK$PWD == 1/scratch && -e {self.folder}/hang ]] || exit 0; "
            f": >{self.folder}/seen-$0; seen=({self.folder}/seen-*); "
            f"(( ${{#seen[@]}} != 2 )) || {NAP} || :"
        )
        case = {"benchmark": "command", "nodes": 2, "pmi": "none", "rounds": 1, **keys}
        cases = [{**case, "name": name, "command": ["bash", "-c", script, name]} for name in "abc"]
        self.project.study(*cases, runtimes=[self.runtime])

    def hanging_ranks(self):
        return self.cluster.processes(f"^{NAP}")

    def start(self):
        """From nothing. Returns the running job, which has published one record."""
        shutil.rmtree(self.project.root / "results", ignore_errors=True)
        for file in self.folder.iterdir():
            file.unlink()
        (self.folder / "hang").touch()
        self.snakemake = self.project.start_snakemake(*PROFILE, TABLE)
        wait_until(self.hanging_ranks, "the hanging rank")
        (job,) = self.cluster.jobs("RUNNING")
        (self.first_record,) = self.project.records()
        return job

    def disarm(self):
        (self.folder / "hang").unlink(missing_ok=True)

    def release(self):
        self.disarm()
        for rank in self.hanging_ranks():
            rank.terminate()

    @property
    def log(self):
        return (self.project.root / "background.log").read_text()

    def assert_failed_cleanly(self, cause, done, nodes=("n1", "n2")):
        assert self.snakemake.wait(240) == 1, self.log
        assert cause in self.log.partition("Tare: study")[2], self.log
        assert len(self.project.records()) == done, self.log
        assert self.first_record in self.project.records()
        failed = {row["case"] for row in self.project.table() if row["n_failed"] == "1"}
        assert len(failed) == 3 - done
        (job_log, *_) = self.project.root.glob("results/test/logs/calls/*/measure-*.log")
        assert "block 1: measured" in job_log.read_text()
        wait_until(lambda: not self.hanging_ranks(), "the rank to end", 30)
        for node in nodes:
            wait_until(
                lambda n=node: not list(self.cluster.stage(n).glob("tare-scratch-*")), node, 30
            )

    def finish(self):
        self.disarm()
        kept = self.project.records()
        self.project.snakemake(*PROFILE, TABLE)
        assert len(self.project.records()) == 3
        assert all(record in self.project.records() for record in kept)
        assert not self.hanging_ranks()
