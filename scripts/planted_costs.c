/* A fixed amount of work that costs more in a container, for scripts/benchmark_turns.py.
 *
 *   planted KIND DOSE MILLIONS_OF_STEPS [FILE]
 *
 * Both sides run these bytes. The working folder tells which side this is. DOSE is a share of the
 * work; for `fsync` it is a number of calls, and for `fuse` of KiB that both sides read from FILE.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { PARTS = 100, TABLE = 1 << 20, LARGER = 4 };
static uint64_t state = 1, table[LARGER * TABLE];

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void compute(double steps) {
    for (long step = 0; step < steps; step++) state ^= state << 13, state ^= state >> 7, state++;
}

static void look_up(double steps, uint64_t entries) {
    for (long step = 0; step < steps / 16; step++)
        state = state * 6364136223846793005u + table[state >> 40 & (entries - 1)];
}

static void pay(const char *kind, double dose, double work) {
    unsigned lot = 0;
    if (!strcmp(kind, "syscalls")) {
        for (double end = now(CLOCK_THREAD_CPUTIME_ID) + dose * work; now(CLOCK_THREAD_CPUTIME_ID) < end;)
            getppid();
    } else if (!strcmp(kind, "poll")) {
        for (double end = now(CLOCK_MONOTONIC) + dose * work; now(CLOCK_MONOTONIC) < end;) {}
    } else if (!strcmp(kind, "sleep")) {
        usleep(1e6 * dose * work);
    } else if (!strcmp(kind, "stall") && getrandom(&lot, sizeof lot, 0) > 0 && lot % 10 == 0) {
        usleep(1e7 * dose * work);
    } else if (!strcmp(kind, "fsync")) {
        int file = open("synced", O_WRONLY | O_CREAT, 0600);
        for (int call = 0; call < dose; call++)
            if (write(file, table, 4096) < 0 || fsync(file)) exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    const char *kind = argv[1];
    int is_contained = !strncmp(get_current_dir_name(), "/scratch", 8), uses_table = !strcmp(kind, "cache");
    double dose = atof(argv[2]), own = is_contained * dose, steps = 1e6 * atof(argv[3]) / PARTS;
    if (uses_table) memset(table, 1, sizeof table);

    double begin = now(CLOCK_MONOTONIC), before = now(CLOCK_THREAD_CPUTIME_ID);
    for (int part = 0; part < PARTS; part++) {
        if (uses_table) look_up(own * steps, LARGER * TABLE), look_up((1 - own) * steps, TABLE);
        else compute(steps * (1 + !strcmp(kind, "work") * own));
        if (part != PARTS / 2 - 1) continue;
        /* All at once and halfway through, where turns can hide the most. */
        if (is_contained) pay(kind, dose, 2 * (now(CLOCK_THREAD_CPUTIME_ID) - before));
        if (!strcmp(kind, "fuse") && read(open(argv[4], O_RDONLY), table, 1024 * dose) < 0) return 1;
    }
    printf("took %.6f s, state %d\n", now(CLOCK_MONOTONIC) - begin, (int)(state & 1));
}
