/* The last step before a benchmark, natively and in every container alike.
 *
 *   tare-enter [--keep PREFIX]... [--dir DIR] [--rank-dir] [--not-before EPOCH_SECONDS]
 *              [--meet FILE RANKS [--stay]] [--copy FILE] [--inherit [--unset NAME]...]
 *              [NAME=VALUE]... -- PROGRAM [ARGUMENT]...
 *
 * Runtimes add variables and may widen the CPU mask. This undoes both: the program gets the
 * given variables, those that start with a kept prefix, and the CPUs listed in TARE_CPUS.
 * With --inherit it gets all variables but TARE_CPUS, so that no later step binds it again.
 * With --copy, that file is run under the program's name.
 * Ranks that have no MPI to line them up each get a folder, and a time at which to begin.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CPUS = 16384 };

static void fail(const char *what) {
    fprintf(stderr, "tare-enter: %s: %s\n", what, strerror(errno));
    exit(126);
}

static void bind_to(char *list) {
    cpu_set_t *cpus = CPU_ALLOC(MOST_CPUS);
    size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    CPU_ZERO_S(size, cpus);
    for (char *cpu = strtok(list, ","); cpu; cpu = strtok(NULL, ","))
        CPU_SET_S(atoi(cpu), size, cpus);
    if (sched_setaffinity(0, size, cpus)) fail("TARE_CPUS");
}

static void move_into(const char *folder) {
    mkdir(folder, 0700);
    if (chdir(folder)) fail(folder);
}

/* Counted by the node's ranks together: once as each arrives, and with --stay once as it ends. */
static int *counter, ranks;

static void count_and_wait(int total) {
    if (__atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST) == total)
        syscall(SYS_futex, counter, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    for (int seen; (seen = __atomic_load_n(counter, __ATOMIC_SEQ_CST)) < total;)
        syscall(SYS_futex, counter, FUTEX_WAIT, seen, NULL, NULL, 0);
}

/* Where ranks join the first one's container, that must not end before the last is in. */
static void meet(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (file < 0 || ftruncate(file, sizeof(int))) fail(path);
    counter = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (counter == MAP_FAILED) fail(path);
    count_and_wait(ranks);
    unlink(path);
}

/* Where the first rank's runtime serves the image to all, it must outlast them. Returns in a child.
 * The parent leaves when all ranks have ended, or at once if its own has failed. */
static void stay(void) {
    int status;
    pid_t child = fork();
    if (!child) return;
    if (child < 0 || waitpid(child, &status, 0) < 0) fail("--stay");
    if (!status) count_and_wait(2 * ranks);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

int main(int argc, char **argv) {
    char **inherited = environ;
    const char *copy = NULL;
    int inherits = 0;
    environ = NULL;

    int at = 1;
    for (; at + 1 < argc && strcmp(argv[at], "--"); at++) {
        if (!strcmp(argv[at], "--dir")) {
            move_into(argv[++at]);
        } else if (!strcmp(argv[at], "--rank-dir")) {
            char folder[32];
            snprintf(folder, sizeof folder, "rank-%s", getenv("TARE_RANK") ?: "0");
            move_into(folder);
        } else if (!strcmp(argv[at], "--not-before")) {
            double seconds = atof(argv[++at]);
            struct timespec begin = {seconds, (seconds - (time_t)seconds) * 1e9};
            clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &begin, NULL);
        } else if (!strcmp(argv[at], "--meet") && at + 2 < argc) {
            ranks = atoi(argv[at + 2]);
            meet(argv[at + 1]);
            at += 2;
        } else if (!strcmp(argv[at], "--stay") && counter) {
            stay();
        } else if (!strcmp(argv[at], "--copy")) {
            copy = argv[++at];
        } else if (!strcmp(argv[at], "--inherit")) {
            inherits = 1;
            environ = inherited;
        } else if (!strcmp(argv[at], "--unset")) {
            unsetenv(argv[++at]);
        } else if (!strcmp(argv[at], "--keep")) {
            const char *prefix = argv[++at];
            for (char **entry = inherited; *entry; entry++)
                if (!strncmp(*entry, prefix, strlen(prefix))) putenv(*entry);
        } else {
            putenv(argv[at]);
        }
    }
    if (at + 1 >= argc) {
        errno = EINVAL;
        fail("no program after --");
    }

    char *here = get_current_dir_name();
    if (!here) fail("working folder");
    if (getenv("TARE_CPUS")) bind_to(strdup(getenv("TARE_CPUS")));
    if (inherits) {
        unsetenv("TARE_CPUS");
        setenv("PWD", here, 1);
    } else {
        setenv("HOME", here, 0);
        setenv("TMPDIR", here, 0);
    }

    execvp(copy ?: argv[at + 1], argv + at + 1);
    fail(argv[at + 1]);
}
