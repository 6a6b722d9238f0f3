/* The part of a bare container that unshare(1) lacks: bind mounts before the change of root.
 *
 *   tare-contain [--keep-uid] ROOT FOLDER [SOURCE TARGET]... -- PROGRAM [ARGUMENT]...
 *
 * --keep-uid makes the user and mount namespaces here, since unshare(1) before util-linux 2.35 can
 * only map the user to root.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-contain: %s: %s\n", what, strerror(errno));
    exit(126);
}

static void write_to(const char *path, const char *text) {
    int file = open(path, O_WRONLY);
    check(file < 0 || write(file, text, strlen(text)) < 0 || close(file), path);
}

static void unshare_as_caller(void) {
    char users[32], groups[32];
    snprintf(users, sizeof users, "%u %u 1", geteuid(), geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    check(unshare(CLONE_NEWUSER | CLONE_NEWNS), "cannot make a user namespace");
    write_to("/proc/self/setgroups", "deny");
    write_to("/proc/self/uid_map", users);
    write_to("/proc/self/gid_map", groups);
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--keep-uid")) {
        unshare_as_caller();
        argc--, argv++;
    }
    errno = EINVAL;
    check(argc < 5, "too few arguments");
    const char *root = argv[1], *folder = argv[2];
    check(mount(root, root, NULL, MS_BIND, NULL), root);

    int at = 3;
    for (; at + 2 < argc && strcmp(argv[at], "--"); at += 2) {
        char target[PATH_MAX];
        snprintf(target, sizeof target, "%s%s", root, argv[at + 1]);
        check(mount(argv[at], target, NULL, MS_BIND | MS_REC, NULL), argv[at]);
    }
    check(chroot(root), root);
    check(chdir(folder), folder);
    if (getpid() == 1) check(mount("proc", "/proc", "proc", 0, NULL), "/proc");
    check(execv(argv[at + 1], argv + at + 1), argv[at + 1]);
}
