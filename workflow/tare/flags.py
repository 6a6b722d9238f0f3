"""Every flag that a row can carry: its likely cause, and the remedy."""

FLAGS: dict[str, tuple[str, str]] = {
    # From the measurement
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
        "Supply one install prefix or conda package for both sides.",
    ),
    "different-limits": (
        "The runtime changed the limits on open files, stack or locked memory.",
        "Compare `limits` in the record's witness, and set them with runtime flags.",
    ),
    "different-inputs": (
        "The input was generated anew between blocks, and came out different.",
        "Each block is still paired on one input. Keep resources/inputs to avoid this.",
    ),
    "outside-job-cgroup": (
        "The container ran outside the Slurm job's cgroup, and so outside its limits.",
        "Run rootless, or pass --cgroups=disabled as a runtime flag.",
    ),
    "frequency-scaling": (
        "The CPU governor changes the clock with the load, which adds noise.",
        "Ask for the `performance` governor.",
    ),
    "mixed-site": (
        "CPU, kernel, privilege, runtime version or pins differ from the site's first record.",
        "Measure the changed machine under a new site label.",
    ),
    "unavailable": (
        "The preflight found that the runtime does not work on this site.",
        "See `tare doctor`.",
    ),
    "emulated": (
        "KVM does not work on the node, so QEMU emulated the CPU. The values are no overhead.",
        "Ask the admin for access to /dev/kvm, and check with `tare doctor vm`.",
    ),
    "untested": (
        "Tare's command for this runtime follows its manual, and has never run in Tare's tests.",
        "Check the command and the witness in a record before you rely on the row.",
    ),
    "retried-timeouts": (
        "Some blocks timed out before a retry succeeded, which flatters a slow runtime.",
        "Raise the case's `timeout`, and read the evidence under results/failed.",
    ),
    "unreadable-record": (
        "Today's parser refuses a stored run, so its block is left out.",
        "Read the row's note; move the record out of results/raw to measure it anew.",
    ),
    "damaged-record": (
        "A record is cut short, edited, misplaced or from another machine, so it is left out.",
        "Run `tare verify`, which names the file and the command to set it aside.",
    ),
    "scratch-in-memory": (
        "The working folder is on tmpfs, so file I/O measures memory and not a disk.",
        "Give the case a `storage` on a disk, or set `stage` in the site file to one.",
    ),
    "image-in-memory": (
        "The image is on tmpfs, so it takes the job's memory and is never read from a disk.",
        "Set `image_store` in the site file to a folder on a disk.",
    ),
    "payload-from-host": (
        "The container read the program from the host's files, not from its image.",
        "Shifter always binds /var/tmp: set `anchor` in the site file to another folder.",
    ),
    "idle-side-busy": (
        "Both sides stayed up between rounds, and the waiting one used CPU time during the other "
        "side's runs.",
        "Give the case a number as its `rounds`, so that every run starts anew.",
    ),
    "not-cold": (
        "The case asks for a cold cache, but the record cannot show that the image was read anew.",
        "Read `cache` in the record's runs. Use `image_on` with a storage that caches in the page "
        "cache, which tmpfs, GPFS and ZFS do not.",
    ),
    "no-shared-memory": (
        "Ranks on one node do not share /dev/shm and their IPC, PID and user namespaces.",
        "Remove the runtime flags that isolate them, or expect slower transfers within a node.",
    ),
    "different-transport": (
        "MPI named another transport in the container than natively.",
        "Compare `mpi` in the record; pass the fabric's `devices` and `binds` in the site file.",
    ),
    "tcp-fallback": (
        "MPI used TCP between nodes that have a faster network, which can hide an overhead.",
        "Pass the fabric's `devices`, `binds` and variables in the site file.",
    ),
    "world-unverified": (
        "The program has no MPI library that could be asked for the size of its world.",
        "Check in its own output that all ranks worked together.",
    ),
    "ranks-apart": (
        "Ranks without MPI began at different times, so their rates overstate the total.",
        "Make the case longer, and keep the nodes' clocks in step.",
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
    # From the programs' output
    "maybe-cached": (
        "A read may have come from the page cache instead of the storage.",
        "Use direct I/O, or task reordering across two or more nodes.",
    ),
    "no-end-line": (
        "The program's closing line is missing, so the output may be cut off.",
        "Check the end of the log.",
    ),
    "launcher-error": (
        "The launcher reported an error near this run.",
        "Read the log; repeat the job if the error came before the results.",
    ),
    "rows-missing": ("The program's table has gaps.", "Check the log for damaged lines."),
    "copies-mixed": (
        "Several copies of the program wrote to one file, so no line tells which copy it is from.",
        "Each value is right. Give each copy its own file to keep its values together.",
    ),
    "different-setup": (
        "The outputs show different builds or hardware, such as GPU use, SIMD level or precision.",
        "The row's note names the difference. Use one build and one kind of node on both sides.",
    ),
    "different-answer": (
        "The sides computed results that differ by more than 1%, so their work may differ too.",
        "The row's note names the result. Check that both sides had the same input and build.",
    ),
    # From imported logs and tables
    "unpaired": (
        "The sides come from different jobs, so nodes and time add to the difference.",
        "Measure in pairs with the workflow.",
    ),
    "back-to-back": (
        "One command ran all its repetitions before the other, so drift looks like a difference.",
        "Confirm with paired runs.",
    ),
    "not-compared": (
        "No native job did the same work; the row's note says what differs.",
        "Run native with the same data volume, tasks, nodes and parameters.",
    ),
    "different-version": (
        "The sides ran different versions of the program.",
        "Use one version on both sides.",
    ),
    "unknown-settings": (
        "A log does not show all of its settings, so equal work is assumed.",
        "Check the job scripts.",
    ),
    "failed-runs": (
        "Some runs in the logs failed or were cut off, and gave no number.",
        "`tare parse` names the cause of each.",
    ),
    # From the statistics
    "missing-blocks": (
        "Fewer blocks exist than were planned. Dropped timeouts flatter a slow runtime.",
        "See `tare status`, and run snakemake again.",
    ),
    "topped-up": (
        "Blocks were added after the first were measured. If their result led to that, false "
        "findings are more likely than stated.",
        "Fix `blocks` once, or size the study from a pilot with `tare plan --budget`.",
    ),
    "one-sided-blocks": (
        "A block lacks this value on one side, and is left out.",
        "Check that block's raw output.",
    ),
    "unusable-values": (
        "A value is not finite, or not above zero in a ratio, so its block is left out.",
        "Check that block's raw output.",
    ),
    "few-runs": (
        "The row rests on under 30 runs a side, too few to rule out rare stalls.",
        "See `stall_bound`; use more rounds or blocks where stalls are plausible.",
    ),
    "awaiting-runs": (
        "On shared storage or several nodes, `blocks: auto` calls nothing equivalent or no worse "
        "before 30 runs a side.",
        "Run snakemake again with more budget, or use more rounds.",
    ),
    "different-hosts": (
        "The two sites of a `tare diff` share no host, and one has a single host, so the change "
        "may be between hosts.",
        "Measure both on the same hosts, or on several.",
    ),
    "skewed": (
        "Mean and median disagree, as with rare stalls, so the interval may be too narrow.",
        "Use 30 or more blocks, and look for stalls in the runs.",
    ),
    "no-variation": (
        "Every block gave the same difference, so the program prints too few digits.",
        "Use a longer run or a finer timer.",
    ),
}
