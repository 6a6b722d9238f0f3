/* Runs a program natively, with one of the things that container runtimes change.
 *
 *   tare-alter ssbd|userns|seccomp PROGRAM [ARGUMENT]...
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-alter: %s: %s\n", what, strerror(errno));
    exit(126);
}

static void disable_store_bypass(void) {
    check(prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS, PR_SPEC_DISABLE, 0, 0), "ssbd");
}

static void write_to(const char *path, const char *text) {
    int file = open(path, O_WRONLY);
    check(file < 0 || write(file, text, strlen(text)) < 0 || close(file), path);
}

static void enter_user_namespace(void) {
    char users[32], groups[32];
    snprintf(users, sizeof users, "%u %u 1", geteuid(), geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    check(unshare(CLONE_NEWUSER), "user namespace");
    write_to("/proc/self/setgroups", "deny");
    write_to("/proc/self/uid_map", users);
    write_to("/proc/self/gid_map", groups);
}

static void filter_system_calls(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog filter = {1, &allow};
    check(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "seccomp");
    /* Without this flag, many kernels turn on speculation mitigations along with a filter.
     * Those that do not know the flag do not do that either. */
    if (!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter))
        return;
    check(errno != EINVAL && errno != ENOSYS, "seccomp");
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0), "seccomp");
}

int main(int argc, char **argv) {
    errno = EINVAL;
    check(argc < 3, "too few arguments");
    if (!strcmp(argv[1], "ssbd"))
        disable_store_bypass();
    else if (!strcmp(argv[1], "userns"))
        enter_user_namespace();
    else if (!strcmp(argv[1], "seccomp"))
        filter_system_calls();
    else
        check(1, argv[1]);
    check(execv(argv[2], argv + 2), argv[2]);
}
