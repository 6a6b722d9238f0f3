/* Our implementation of STREAM's four kernels and run rules. It is not McCalpin's program, but
 * prints the same table, so that one parser reads both.
 *
 *   tare-stream ELEMENTS REPETITIONS
 */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { COPY, SCALE, ADD, TRIAD, KERNELS };
static const char *const LABELS[KERNELS] = {"Copy:", "Scale:", "Add:", "Triad:"};
static const int ARRAYS_TOUCHED[KERNELS] = {2, 2, 3, 3};

/* A pass multiplies `a` by s(2 + s), about 1.03: it neither overflows nor stands still. */
static const double SCALAR = 0.425;
static const double TOLERANCE = 1e-13;

#define PARALLEL_FOR _Pragma("omp parallel for schedule(static)") for (long i = 0; i < n; i++)

static void apply(int kernel, long n, double *restrict a, double *restrict b, double *restrict c) {
    switch (kernel) {
    case COPY: PARALLEL_FOR c[i] = a[i]; break;
    case SCALE: PARALLEL_FOR b[i] = SCALAR * c[i]; break;
    case ADD: PARALLEL_FOR c[i] = a[i] + b[i]; break;
    case TRIAD: PARALLEL_FOR a[i] = b[i] + SCALAR * c[i]; break;
    }
}

static long wrong_elements(long n, const double *array, double expected) {
    long wrong = 0;
#pragma omp parallel for schedule(static) reduction(+ : wrong)
    for (long i = 0; i < n; i++) wrong += !(fabs(array[i] / expected - 1) < TOLERANCE);
    return wrong;
}

static double *allocate(long n) {
    void *array;
    if (posix_memalign(&array, 4096, n * sizeof(double))) {
        fprintf(stderr, "tare-stream: out of memory\n");
        exit(1);
    }
    return array;
}

int main(int argc, char **argv) {
    long n = argc == 3 ? atol(argv[1]) : 0;
    int repetitions = argc == 3 ? atoi(argv[2]) : 0;
    if (n < 1 || repetitions < 2) {
        fprintf(stderr, "usage: tare-stream ELEMENTS REPETITIONS\n");
        return 2;
    }
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    printf("STREAM kernels, Tare's implementation, revision 1\n");
    printf("Array size = %ld (elements)\n", n);
    printf("Each kernel will be executed %d times.\n", repetitions);
    printf("Number of Threads counted = %d\n", threads);

    /* The thread that touches a page first decides its NUMA node, so use the kernels' schedule. */
    double *a = allocate(n), *b = allocate(n), *c = allocate(n);
    PARALLEL_FOR a[i] = 1, b[i] = 2, c[i] = 0;

    double sum[KERNELS] = {0}, most[KERNELS] = {0};
    double least[KERNELS] = {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX};
    double expected_a = 1, expected_b = 2, expected_c = 0;
    for (int pass = 0; pass < repetitions; pass++) {
        for (int kernel = 0; kernel < KERNELS; kernel++) {
            double start = omp_get_wtime();
            apply(kernel, n, a, b, c);
            double seconds = omp_get_wtime() - start;
            if (pass == 0) continue; /* The rules leave the first pass out. */
            sum[kernel] += seconds;
            least[kernel] = fmin(least[kernel], seconds);
            most[kernel] = fmax(most[kernel], seconds);
        }
        expected_b = SCALAR * expected_a;
        expected_c = expected_a + expected_b;
        expected_a = expected_b + SCALAR * expected_c;
    }

    printf("Function    Best Rate MB/s  Avg time     Min time     Max time\n");
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        double megabytes = 1e-6 * ARRAYS_TOUCHED[kernel] * sizeof(double) * n;
        printf("%-11s%12.1f  %11.6f  %11.6f  %11.6f\n", LABELS[kernel], megabytes / least[kernel],
               sum[kernel] / (repetitions - 1), least[kernel], most[kernel]);
    }
    long wrong = wrong_elements(n, a, expected_a) + wrong_elements(n, b, expected_b) +
                 wrong_elements(n, c, expected_c);
    if (wrong) {
        printf("Failed Validation on %ld elements\n", wrong);
        return 1;
    }
    printf("Solution Validates: every element is within %g of its expected value\n", TOLERANCE);
}
