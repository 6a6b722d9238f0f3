"""The executor of `--profile slurm`, written to Snakemake's plugin interface.

Snakemake's own Slurm plugin waits for ever for a preempted or forgotten job, fails a job at a
submit limit, and forbids flags that sites demand. It also starts Snakemake twice in every job.
"""

import threading
from collections.abc import AsyncGenerator
from functools import partial
from pathlib import Path

from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_executor_plugins.jobs import JobExecutorInterface
from snakemake_interface_executor_plugins.settings import CommonSettings

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    auto_deploy_default_storage_provider=False,
)


class Executor(RemoteExecutor):  # type: ignore[misc]
    def __post_init__(self) -> None:
        # Every call of Snakemake imports every plugin, whatever its workflow.
        from tare.call.session import Session
        from tare.slurm.submissions import Submissions

        if (session := Session.latest()) is None:
            raise WorkflowError("The executor `tare` is for workflows that include Tare's rules.")
        self.session, self._turn = session, threading.Lock()
        session.call.own_executor.touch()
        self.submissions = Submissions(session.plan.site, self._tell)

    def _tell(self, news: str) -> None:
        self.logger.info(f"tare: {news}")

    def run_job(self, job: JobExecutorInterface) -> None:
        from tare.call.other_work import OtherWork

        work = self.session.work_for([Path(file) for file in job.output])
        if work is None:
            resources = dict(job.resources.items())
            work = OtherWork(self.session.call, f"{job.name}-{job.jobid}", job.threads, resources)
        # Only Snakemake itself can run another workflow's rule, or enter a rule's environment.
        if not work.script or self.workflow.deployment_settings.deployment_method:
            work.script = self.format_job_exec(job)

        def finish(info: SubmittedJobInfo) -> None:
            info.aux = {"finished": True}
            if work.failure:
                self.report_job_error(info, f"{work.failure} ", aux_logs=[str(work.log)])
            else:
                self.report_job_success(info)

        self.report_job_submission(info := SubmittedJobInfo(job))
        with self._turn:
            self.submissions.add(work, partial(finish, info))

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncGenerator[SubmittedJobInfo, None]:
        if active_jobs:
            with self._turn:
                self.submissions.advance()
        for each in active_jobs:
            if each.aux is None:
                yield each

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        with self._turn:
            self.submissions.cancel()
