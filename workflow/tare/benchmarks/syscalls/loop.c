/* Times a fixed number of the cheapest system call, or of steps that never enter the kernel.
 *
 *   tare-loop syscall|compute ITERATIONS
 */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int call_kernel(long long iterations) {
    /* A filter that refuses the call would make it look fast. */
    while (iterations--)
        if (syscall(SYS_getppid) < 0) return 1;
    return 0;
}

static int compute(long long iterations) {
    /* Each step needs the last one's result, so the time is proportional to the count. */
    unsigned long long state = 1;
    while (iterations--) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state == 0;
}

int main(int argc, char **argv) {
    long long iterations = argc == 3 ? atoll(argv[2]) : 0;
    if (iterations < 1) {
        fputs("usage: tare-loop syscall|compute ITERATIONS\n", stderr);
        return 2;
    }
    int (*work)(long long) = strcmp(argv[1], "compute") ? call_kernel : compute;
    long long start = now();
    if (work(iterations)) {
        perror("tare-loop");
        return 1;
    }
    long long elapsed = now() - start;
    printf("%lld iterations in %lld ns\n", iterations, elapsed);
}
