"""Check every record under results/raw, and say how to set aside each that cannot be trusted.

It needs no study, reads every file anew and changes nothing. It finds records that are cut short,
edited, copied or moved, and those of a second machine under one site label. The exit status is 1
if it finds any.

example: tare verify
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--site", metavar="LABEL", help="only this site (default: all)")


def run(args: argparse.Namespace) -> int:
    from tare.records.audit import audit_site, stray_files
    from tare.records.record import site_folder, site_labels

    if args.site:
        site_folder(args.site)
    strays = [] if args.site else stray_files()
    audits = [audit_site(label) for label in ([args.site] if args.site else site_labels())]
    faults = [*strays, *(fault for audit in audits for fault in audit.faults)]
    for fault in faults:
        print(f"{fault}\n")
    for audit in audits:
        print(f"Site '{audit.label}': {audit.intact} intact, {len(audit.faults)} damaged.")
        if audit.without_digest:
            print(
                f"  {audit.without_digest} of the intact records have format 1, which has no "
                "digest. An edit of their output or times cannot be seen."
            )
        if len(audit.machines) > 1:
            print(f"  {len(audit.machines)} machines share this label:")
            for machine, count in audit.machines.most_common():
                print(f"    {machine}: {count} record(s)")
        if audit.accepted:
            print(f"  {audit.accepted} record(s) were measured with accept_drift, and are flagged.")
    if faults:
        print("The next call of snakemake measures a block again once its file is set aside.")
    return 1 if faults else 0
