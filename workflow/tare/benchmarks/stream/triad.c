/* STREAM's Triad for short rounds: each repetition does the next eighth of the arrays, so that all
 * of them pass through the cache before an element is used again. It prints tare-stream's table.
 *
 *   tare-triad ELEMENTS REPETITIONS [pausing]
 *
 * Pausing, it stops itself after the table, and does the next repetitions once it is continued.
 */
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SLICES = 8, HUGE_PAGE = 2 << 20, CHECKED_EVERY = 509 };

#define PARALLEL_FOR _Pragma("omp parallel for schedule(static)") for (long i = 0; i < n; i++)

static void triad(long n, double *restrict a, const double *b, const double *c, double scalar) {
    PARALLEL_FOR a[i] = b[i] + scalar * c[i];
}

/* One in each small page, counted from the last. Reading all would take half as long as Triad. */
static long wrong_elements(long n, const double *array, double expected) {
    long wrong = 0;
#pragma omp parallel for schedule(static) reduction(+ : wrong)
    for (long i = n - 1; i >= 0; i -= CHECKED_EVERY) wrong += array[i] != expected;
    return wrong;
}

static double *filled_array(long n, double value) {
    size_t size = SLICES * n * sizeof(double);
    double *array;
    if (posix_memalign((void **)&array, HUGE_PAGE, size)) {
        fprintf(stderr, "tare-triad: out of memory\n");
        exit(1);
    }
    /* In small pages, two processes differ by some percent for as long as they live. This is only
     * a wish, so a runtime that keeps huge pages from us shows in the result. */
    madvise(array, size, MADV_HUGEPAGE);
    /* The thread that touches a page first decides its NUMA node, so use the kernel's schedule. */
    for (long at = 0; at < SLICES * n; at += n) {
        PARALLEL_FOR array[at + i] = value;
    }
    return array;
}

int main(int argc, char **argv) {
    long n = argc >= 3 ? atol(argv[1]) / SLICES : 0, done = 0;
    int repetitions = argc >= 3 ? atoi(argv[2]) : 0, pauses = argc > 3;
    if (n < 1 || repetitions < 1) {
        fprintf(stderr, "usage: tare-triad ELEMENTS REPETITIONS [pausing]\n");
        return 2;
    }
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    double *a = filled_array(n, 0), *b = filled_array(n, 2), *c = filled_array(n, 1);

    do {
        printf("STREAM kernels, Tare's sliced Triad, revision 1\n");
        printf("Array size = %ld (elements)\n", SLICES * n);
        printf("Triad will be executed %d times, each on the next eighth.\n", repetitions);
        printf("Number of Threads counted = %d\n", threads);
        double sum = 0, most = 0, least = DBL_MAX;
        long wrong = 0;
        for (long last = done + repetitions; done < last; done++) {
            /* A new scalar each time shows whether the slice was really written. */
            long at = done % SLICES * n;
            double start = omp_get_wtime();
            triad(n, a + at, b + at, c + at, done);
            double seconds = omp_get_wtime() - start;
            sum += seconds, least = fmin(least, seconds), most = fmax(most, seconds);
            wrong += wrong_elements(n, a + at, 2 + done);
        }
        printf("Function    Best Rate MB/s  Avg time     Min time     Max time\n");
        printf("Triad:     %12.1f  %11.6f  %11.6f  %11.6f\n", 3e-6 * sizeof(double) * n / least,
               sum / repetitions, least, most);
        if (wrong) {
            printf("Failed Validation on %ld elements\n", wrong);
            return 1;
        }
        printf("Solution Validates: one element in %d was checked\n", CHECKED_EVERY);
    } while (pauses && !fflush(stdout) && !raise(SIGSTOP));
}
