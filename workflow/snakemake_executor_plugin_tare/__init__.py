"""Snakemake's Slurm executor, for queues that refuse, preempt, forget and go silent now and then.

The plugin turns resources into an `sbatch` call and makes it. `tare.run.slurm.submissions` decides
when, and follows the jobs. Tare is imported late, since every call of Snakemake imports this.
"""

import os
import shlex
import threading
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as official
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

common_settings = official.common_settings


@dataclass
class ExecutorSettings(official.ExecutorSettings):  # type: ignore[misc]
    pass


class Executor(official.Executor):  # type: ignore[misc]
    def __init__(self, workflow: Any, logger: Any) -> None:
        from tare.run.session import Session
        from tare.run.slurm.submissions import Submissions

        if (session := Session.latest()) is None:
            raise WorkflowError("The executor `tare` is for workflows that include Tare's rules.")
        if workflow.executor_settings.array_jobs:
            raise WorkflowError("The executor `tare` submits no arrays. Use `--executor slurm`.")
        # All set first, since the polling thread starts in the parent's constructor.
        self.session, self._turn = session, threading.Lock()
        self.submissions = Submissions(
            session.plan.site,
            tell=lambda news: logger.info(f"tare: {news}"),
            short_pause=workflow.remote_execution_settings.seconds_between_status_checks,
            long_pause=workflow.executor_settings.init_seconds_before_status_checks,
        )
        session.call.own_executor.touch()
        # Its script reaches no shell here, so that --config may hold any text.
        workflow.executor_settings.pass_command_as_script = True
        super().__init__(workflow, logger)
        # Inside a job, the parent has dropped all of Slurm's variables.
        session.call.restore_slurm_configuration()
        self.next_seconds_between_status_checks = 0.5

    def run_jobs(self, jobs: list[Any]) -> None:
        with self._turn:
            for job in jobs:
                self.run_job_pre(job)
                work, info = self.session.work_for(job), SubmittedJobInfo(job, aux={})
                super().report_job_submission(info)
                self.submissions.add(work, partial(self._submit, job), partial(self._finish, info))

    def _submit(self, job: Any, work: Any, name: str) -> str:
        """The id of the Slurm job. Raises a `TareError` with the words of `sbatch`."""
        from tare.run.slurm.resources import JobAtSite
        from tare.run.slurm.sbatch import refused

        self._answer = SubmittedJobInfo(job), "sbatch gave no answer"
        self.run_job(JobAtSite(job, self.session.plan.site, name, work.log))
        info, message = self._answer
        if info.external_jobid is None:
            raise refused(message.partition("\n    sbatch call:")[0])
        return str(info.external_jobid)

    def _finish(self, info: SubmittedJobInfo, failure: Exception | None) -> None:
        info.aux = None
        if failure:
            super().report_job_error(info, f"{failure} ")
        else:
            self.report_job_success(info)

    # `run_job` answers through these two. Snakemake hears of a job once, however often it is sent.
    def report_job_submission(self, job_info: SubmittedJobInfo, register_job: bool = True) -> None:
        self._answer = job_info, ""

    def report_job_error(self, job_info: SubmittedJobInfo, msg: str = "", **kwargs: Any) -> None:
        self._answer = job_info, msg

    def get_account_arg(self, job: Any) -> Iterator[str]:
        """The parent would guess one, or check it with accounting, which not every site has."""
        account = job.resources.get("slurm_account")
        yield f"--account={shlex.quote(str(account))}" if account else ""

    def get_partition_arg(self, job: Any) -> str:
        """Also the place for flags that `slurm_extra` forbids and sites demand."""
        is_chosen = (
            job.resources.get("slurm_partition") or self.workflow.executor_settings.partition_config
        )
        return f"{super().get_partition_arg(job) if is_chosen else ''} {job.flags}"

    def format_job_exec(self, job: Any) -> str:
        """Only Snakemake itself can run another workflow's rule, or enter a rule's environment."""
        if not job.is_tares or self.workflow.deployment_settings.deployment_method:
            return str(super().format_job_exec(job.job))
        for file in job.output:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
        return f"cd {shlex.quote(os.getcwd())} && {job.shellcmd}"

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncGenerator[SubmittedJobInfo, None]:
        if active_jobs:
            with self._turn:
                self.submissions.advance()
        for each in active_jobs:
            if each.aux is not None:
                yield each

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        with self._turn:
            self.submissions.cancel()
