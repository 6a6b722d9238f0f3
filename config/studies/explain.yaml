description: Why a loop of system calls is slower under Podman, and what a CPU quota adds to that.

variants:
  podman-quota:
    runtime: podman-runc
    flags: --cpus=0.5

cases:
  - benchmark: syscalls
    name: syscalls
    iterations: 1 000 000
    runtimes: [podman-runc, podman-quota]
    explain: true
