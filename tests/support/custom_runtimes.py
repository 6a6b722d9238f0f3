"""The custom runtimes that the manual describes."""

import shutil

import yaml

from support import manual
from support.own_mpi import FABRIC


def documented():
    text = manual.section("docs/runtimes.md", "A runtime in the site file")
    return yaml.safe_load(*manual.blocks(text, "yaml"))["custom_runtimes"]


def provide_slurm_container(project, cluster, oci_runtime):
    oci, name = f"{shutil.which(oci_runtime)} --root=/var/tmp/oci-%u", "%n.%u.%j.%s.%t"
    (cluster.state / "etc/slurm/oci.conf").write_text(
        f'RunTimeRun="{oci} run -b %b {name}"\n'
        f'RunTimeQuery="{oci} state {name}"\n'
        f'RunTimeKill="{oci} kill -a {name}"\n'
        f'RunTimeDelete="{oci} delete --force {name}"\n'
    )
    # Images are built off the cluster, where srun is asked for its version too.
    project.environment["SLURM_CONF"] = str(cluster.state / "etc/slurm/slurm.conf")
    project.site(custom_runtimes=documented(), mpi={"variables": FABRIC})
