/* Prints the time at which it ran, which splits a container's life into start and exit. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("running at %lld%09ld ns\n", (long long)now.tv_sec, now.tv_nsec);
    if (getenv("TARE_GUEST")) puts("by a guest's clock");
}
