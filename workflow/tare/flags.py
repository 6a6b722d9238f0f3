"""Every flag that a row can carry: its likely cause, and the remedy."""

from collections.abc import Collection

# A doubt that could reverse a verdict, so the row is `withheld`. The first that applies is named.
REASONS: dict[str, tuple[str, str]] = {
    "unavailable": (
        "The preflight found that the runtime does not work on this site.",
        "See `tare doctor`.",
    ),
    "not-compared": (
        "No native job did the same work; the row's note says what differs.",
        "Run native with the same data volume, tasks, nodes and parameters.",
    ),
    "damaged-record": (
        "A record is cut short, edited, misplaced or from another machine, so it is left out.",
        "Run `tare verify`, which names the file and the command to set it aside.",
    ),
    "unreadable-record": (
        "Today's parser refuses a stored run, so its block is left out.",
        "Read the row's note; move the record out of results/raw to measure it anew.",
    ),
    "mixed-site": (
        "CPU, kernel, privilege, runtime version or pins differ from the site's first record.",
        "Measure the changed machine under a new site label.",
    ),
    "outside-job-cgroup": (
        "The container ran outside the Slurm job's cgroup, and so outside its limits.",
        "Run rootless, or pass --cgroups=disabled as a runtime flag.",
    ),
    "scratch-in-memory": (
        "The working folder is on tmpfs, so file I/O measures memory and not a disk.",
        "Give the case a `storage` on a disk, or set `stage` in the site file to one.",
    ),
    "payload-from-host": (
        "The container read the program from the host's files, not from its image.",
        "A bind covers it. Shifter always binds /var/tmp, and with `launch: site` the site's binds "
        "apply. Move `anchor` or the program out of that folder.",
    ),
    "turns-not-valid": (
        "The case has `pairing: turns`, but turns could hide a cost here; the row's note says why.",
        "Leave `pairing` out, and Tare takes whole runs where it must.",
    ),
    "idle-side-busy": (
        "Both sides stayed up between rounds, and the waiting one used CPU time during the other "
        "side's runs.",
        "Measure it again under a new site label. Every run now starts anew.",
    ),
    "not-cold": (
        "The case asks for a cold cache, but the record cannot show that the image was read anew.",
        "Read `cache` in the record's runs. Use `image_on` with a storage that caches in the page"
        " cache, which tmpfs, GPFS and ZFS do not.",
    ),
    "tcp-fallback": (
        "MPI used TCP between nodes that have a faster network, which can hide an overhead.",
        "Pass the fabric's `devices`, `binds` and variables in the site file.",
    ),
    "world-unverified": (
        "The program has no MPI library that could be asked for the size of its world, and its "
        "output does not tell, so each rank may have worked alone.",
        "Link MPI dynamically.",
    ),
    "ranks-apart": (
        "Ranks without MPI began at different times, so their rates overstate the total.",
        "Make the case longer, and keep the nodes' clocks in step.",
    ),
    "maybe-cached": (
        "A read may have come from the page cache instead of the storage, so read metrics get no "
        "verdict.",
        "Use direct I/O, or task reordering across two or more nodes.",
    ),
    "launcher-error": (
        "The launcher reported an error near this run.",
        "Read the log; repeat the job if the error came before the results.",
    ),
    "different-answer": (
        "The sides computed results that differ by more than 1%, so their work may differ too.",
        "The row's note names the result. Check that both sides had the same input and build.",
    ),
    "different-setup": (
        "The outputs show different builds or hardware, such as GPU use, SIMD level or precision.",
        "The row's note names the difference. Use one build and one kind of node on both sides.",
    ),
    "different-version": (
        "The sides ran different versions of the program.",
        "Use one version on both sides.",
    ),
    "unknown-settings": (
        "A log does not show all of its settings, so the work may differ.",
        "The row's note names them. Import whole logs, of runs that print the same header.",
    ),
    "back-to-back": (
        "One command ran all its repetitions before the other, so drift looks like a difference.",
        "Alternate the two, as `tare try` and the workflow do.",
    ),
    "different-hosts": (
        "The two were measured on different hosts, and not on five each, so the difference may be"
        " between hosts.",
        "Measure both on the same hosts, or each on five or more.",
    ),
}

# What a reader should know. Either the interval holds it, or it is part of what was measured.
FACTS: dict[str, tuple[str, str]] = {
    "oversubscribed": (
        "There were more threads than CPUs, so the scheduler's choices add noise.",
        "Intended where the case sets `cpus`; else use fewer threads.",
    ),
    "own-layer": (
        "The container wrote to its own layer, and native to the filesystem beneath it.",
        "Leave `storage` out to give both sides the same bind mount.",
    ),
    "different-binaries": (
        "The sides ran different files, so the row measures a deployment, not only a runtime.",
        "To learn which of them matters, set `explain: true`. To time the runtime alone, supply "
        "one prefix for both sides.",
    ),
    "different-limits": (
        "The runtime changed the limits on open files, stack or locked memory.",
        "Compare `limits` in the record's witness, and set them with runtime flags.",
    ),
    "different-inputs": (
        "The input was generated anew between blocks, and came out different.",
        "Each block is still paired on one input. Keep resources/inputs to avoid this.",
    ),
    "frequency-scaling": (
        "The CPU governor changes the clock with the load, which adds noise.",
        "Ask for the `performance` governor.",
    ),
    "emulated": (
        "KVM does not work on the node, so QEMU emulated the CPU. The values are no overhead.",
        "Ask the admin for access to /dev/kvm, and check with `tare doctor vm`.",
    ),
    "untested": (
        "Tare's command for this runtime follows its manual, and has never run in Tare's tests.",
        "Check the command and the witness in a record before you rely on the row.",
    ),
    "image-in-memory": (
        "The image is on tmpfs, so it takes the job's memory and is never read from a disk.",
        "Set `image_store` in the site file to a folder on a disk.",
    ),
    "no-shared-memory": (
        "Ranks on one node do not share /dev/shm and their IPC, PID and user namespaces.",
        "Remove the runtime flags that isolate them, or expect slower transfers within a node.",
    ),
    "different-transport": (
        "MPI's messages took another way in the container than natively.",
        "Read differences.tsv. A variable of the image may choose it; if none does, pass the "
        "fabric's `devices` and `binds` in the site file.",
    ),
    "no-profile": (
        "The extra run of `profile: true` failed, or a rank left no profile. The timed rounds are"
        " good.",
        "Read `profile_error` in the record. MPI must be linked dynamically, and called from C, "
        "mpif.h or `use mpi`.",
    ),
    "no-counters": (
        "Counters were asked for, but perf is missing or this machine counts nothing.",
        "Install perf, and lower kernel.perf_event_paranoid to 2 or less.",
    ),
    "no-end-line": (
        "The program's closing line is missing, so the output may be cut off.",
        "Check the end of the log.",
    ),
    "rows-missing": (
        "The program's table has gaps.",
        "Check the log for damaged lines.",
    ),
    "copies-mixed": (
        "Several copies of the program wrote to one file, so no line tells which copy it is from.",
        "Each value is right. Give each copy its own file to keep its values together.",
    ),
    "unpaired": (
        "The sides come from different jobs, so the interval holds their noise between jobs too.",
        "Measure in pairs with the workflow, for a narrower interval.",
    ),
    "failed-runs": (
        "Some runs failed or were cut off. Over 1% of the runtime's launches forbid a reassuring "
        "verdict.",
        "Find the cause with `tare status`, or for logs with `tare parse`. Mend it, and measure "
        "under a new site label.",
    ),
    "missing-blocks": (
        "Fewer blocks exist than were planned, so the interval has the stricter level of a look.",
        "See `tare status`, and run snakemake again.",
    ),
    "topped-up": (
        "Blocks were added after a verdict could be seen, so only the first 10, 30, 60 or 120 "
        "count, at the stricter level of a look.",
        "Top up to one of these sizes, or use `blocks: auto`.",
    ),
    "one-sided-blocks": (
        "A block lacks this value on one side, and is left out. If the runtime's is missing, that"
        " counts as a failed launch.",
        "Check that block's raw output.",
    ),
    "unusable-values": (
        "A value is not finite, or not above zero in a ratio, so its block is left out. If it is "
        "the runtime's, that counts as a failed launch.",
        "Check that block's raw output.",
    ),
    "timed-out": (
        "A run timed out, and counts in the primary metric as if it had ended at its limit.",
        "Read the evidence under results/failed. If the run is slow rather than hung, raise the "
        "case's `timeout`.",
    ),
}

FLAGS = REASONS | FACTS


def withholding(flags: Collection[str], metric: str) -> str:
    """The flag, if any, for which a row of this metric gets no verdict."""
    harmless = {
        "maybe-cached": "read" not in metric,
        # Who brings two builds asks what their difference costs.
        "different-setup": "different-binaries" in flags,
    }
    return next((flag for flag in REASONS if flag in flags and not harmless.get(flag)), "")
