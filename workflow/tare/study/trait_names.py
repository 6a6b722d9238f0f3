"""The traits of a process that an arm of `explain` can change, and the witness confirm."""

SECCOMP = "seccomp"
STORE_BYPASS = "store bypass"
USER_NAMESPACE = "user namespace"
NETWORK_NAMESPACE = "network namespace"
WORKING_FOLDER = "working folder"
