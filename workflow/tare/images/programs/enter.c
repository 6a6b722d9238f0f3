/* The last step before a benchmark, natively and in every container alike.
 *
 *   tare-enter [--dir DIR] [--keep PREFIX]... [NAME=VALUE]... -- PROGRAM [ARGUMENT]...
 *
 * Runtimes add variables and may widen the CPU mask. This undoes both: the program gets the
 * given variables, those that start with a kept prefix, and the CPUs listed in TARE_CPUS.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

int main(int argc, char **argv) {
    char **inherited = environ;
    environ = NULL;

    int at = 1;
    for (; at + 1 < argc && strcmp(argv[at], "--"); at++) {
        if (!strcmp(argv[at], "--dir")) {
            const char *folder = argv[++at];
            mkdir(folder, 0700);
            if (chdir(folder)) fail(folder);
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
    setenv("HOME", here, 0);
    setenv("TMPDIR", here, 0);
    if (getenv("TARE_CPUS")) bind_to(strdup(getenv("TARE_CPUS")));

    execv(argv[at + 1], argv + at + 1);
    fail(argv[at + 1]);
}
