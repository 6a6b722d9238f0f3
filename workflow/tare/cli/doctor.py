"""Say for each runtime, and for Slurm, whether it works here, and if not, why.

Each runtime really runs a small image, which the first call builds under resources/. The exit
status is 1 if a runtime that you named does not work.

example: tare doctor apptainer podman-crun
"""

import argparse

from tare.errors import TareError, nearest_choice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="RUNTIME", help="or `slurm` (default: all)")
    parser.add_argument("--site-file", metavar="FILE", help="default: config/site.yaml")


def run(args: argparse.Namespace) -> int:
    from itertools import chain

    from tare import machine
    from tare.flow.diagnosis import diagnose_runtimes, diagnose_slurm
    from tare.measure.processes import stop_on_signals
    from tare.study.settings import load_settings, load_site

    site, runtimes = load_site(load_settings({"site_file": args.site_file}))
    known = [*runtimes, "slurm"]
    if unknown := [name for name in args.names if name not in known]:
        raise TareError(f"unknown runtime '{unknown[0]}'.", nearest_choice(unknown[0], known))
    names = args.names or known
    stop_on_signals()

    here = machine.identity()
    print(f"{machine.host_name()}: {here['cpu']}, Linux {here['kernel']}, {here['privilege']}")
    chosen = [runtimes[name] for name in names if name != "slurm"]
    findings = chain(
        diagnose_runtimes(site, chosen) if chosen else (),
        (diagnose_slurm(site) for name in names if name == "slurm"),
    )
    width, all_work = max(map(len, names)), True
    for finding in findings:
        verdict = "does not work" if finding.problem else "works"
        version = finding.version.replace("none", "")
        print(f"{finding.name:<{width}}  {verdict:<13}  {version}".rstrip(), flush=True)
        if finding.problem:
            all_work = False
            print(f"  Cause:  {finding.problem}")
    return 0 if all_work or not args.names else 1
