/* The part of a bare container that unshare(1) lacks: bind mounts before the change of root.
 *
 *   tare-contain ROOT FOLDER [SOURCE TARGET]... -- PROGRAM [ARGUMENT]...
 */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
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

int main(int argc, char **argv) {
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
