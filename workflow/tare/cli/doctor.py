"""Say for each runtime, and for Slurm, whether it works here, and if not, why.

Each runtime really runs a small image, which the first call builds under resources/. The exit
status is 1 if a runtime that you named does not work. A table then compares the features of the
engines that are installed.

example: tare doctor apptainer podman-crun
"""

import argparse
from collections.abc import Mapping

from tare.base.errors import TareError, nearest_choice
from tare.cli._study import print_columns
from tare.flags import FLAGS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="RUNTIME", help="or `slurm` (default: all)")
    parser.add_argument("--site-file", metavar="FILE", help="default: config/site.yaml")


def _print_features(engines: Mapping[str, Mapping[str, str]]) -> None:
    if not engines:
        return
    features = next(iter(engines.values()))
    rows = ([name, *(engine[name] for engine in engines.values())] for name in features)
    print_columns(["Feature", *engines], rows, text=1)
    print("The first three rows are from this trial; the others say what the engine's help names.")
    print("?: cannot be told, since root ran the trial, it failed, or a help command crashed.")


def run(args: argparse.Namespace) -> int:
    from itertools import chain

    from tare import machine
    from tare.measure.processes import stop_on_signals
    from tare.run.diagnosis import compare_features, diagnose_runtimes, diagnose_slurm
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
    width, found = max(map(len, names)), []
    for finding in findings:
        verdict = "does not work" if finding.problem else "works"
        version = finding.version.replace("none", "")
        details = " ".join(filter(None, [version, *(f"({flag})" for flag in finding.doubts)]))
        print(f"{finding.name:<{width}}  {verdict:<13}  {details}".rstrip(), flush=True)
        found.append(finding)
        if finding.problem:
            print(f"  Cause:  {finding.problem}")
        else:
            for note in (*(FLAGS.get(flag, (flag,))[0] for flag in finding.doubts), *finding.notes):
                print(f"  Note:   {note}")
    _print_features(compare_features(site, chosen, found))
    return 1 if args.names and any(finding.problem for finding in found) else 0
