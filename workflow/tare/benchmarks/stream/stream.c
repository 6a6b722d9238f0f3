/* Our implementation of STREAM's four kernels and run rules. It is not McCalpin's program, but
 * prints the same table, so that one parser reads both.
 *
 *   tare-stream ELEMENTS REPETITIONS [huge-pages] [sliced] [pausing]
 *
 * Sliced, a repetition gives each kernel one eighth of the arrays. Each kernel is one slice behind
 * the one before it, so that ten slices pass through the cache before any is used again.
 * Pausing, it stops itself after the table, and does the next repetitions once it is continued.
 */
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { COPY, SCALE, ADD, TRIAD, KERNELS };
enum { SLICES = 8, UNROLLED = 16, PAGE = 4096, HUGE_PAGE = 2 << 20 };
static const char *const LABELS[KERNELS] = {"Copy:", "Scale:", "Add:", "Triad:"};
static const int ARRAYS_TOUCHED[KERNELS] = {2, 2, 3, 3};

/* A pass multiplies `a` by s(2 + s), about 1.03: it neither overflows nor stands still. */
static const double SCALAR = 0.425;
static const double TOLERANCE = 1e-13;

typedef struct {
    double *a, *b, *c;
    /* The elements of one slice, and how many slices a kernel is behind the one before it. */
    long n, slices, lag;
    long steps_done;
    /* What the slice that Triad did last must hold. */
    double expected_a, expected_b, expected_c;
} Arrays;

#define PARALLEL _Pragma("omp parallel for schedule(static)")
#define PARALLEL_FOR PARALLEL for (long i = 0; i < n; i++)
/* The plain loop is so tight that two copies of one program can differ by more than the usual
 * margin, which the narrow intervals of sliced runs would report as an overhead. */
#define UNROLLED_FOR                                                                               \
    PARALLEL for (long first = 0; first < n; first += UNROLLED)                                    \
        _Pragma("omp simd") for (long i = first; i < first + UNROLLED; i++)
#define KERNEL_FUNCTION(name, FOR)                                                                 \
    static void name(int kernel, long n, double *restrict a, double *restrict b,                   \
                     double *restrict c) {                                                         \
        switch (kernel) {                                                                          \
        case COPY: FOR c[i] = a[i]; break;                                                         \
        case SCALE: FOR b[i] = SCALAR * c[i]; break;                                               \
        case ADD: FOR c[i] = a[i] + b[i]; break;                                                   \
        case TRIAD: FOR a[i] = b[i] + SCALAR * c[i]; break;                                        \
        }                                                                                          \
    }
KERNEL_FUNCTION(apply, PARALLEL_FOR)
KERNEL_FUNCTION(apply_unrolled, UNROLLED_FOR)

static void step(Arrays *x, double seconds[KERNELS]) {
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        long turn = x->steps_done - kernel * x->lag, at = turn % x->slices * x->n;
        if (turn < 0) break;
        double start = omp_get_wtime();
        (x->slices > 1 ? apply_unrolled : apply)(kernel, x->n, x->a + at, x->b + at, x->c + at);
        seconds[kernel] = omp_get_wtime() - start;
        if (kernel != TRIAD || at) continue;
        x->expected_b = SCALAR * x->expected_a;
        x->expected_c = x->expected_a + x->expected_b;
        x->expected_a = x->expected_b + SCALAR * x->expected_c;
    }
    x->steps_done++;
}

static long wrong_elements(long n, const double *array, double expected) {
    long wrong = 0;
    double allowed = TOLERANCE * expected;
#pragma omp parallel for schedule(static) reduction(+ : wrong)
    for (long i = 0; i < n; i++) wrong += !(fabs(array[i] - expected) < allowed);
    return wrong;
}

static long wrong_in_last_slice(const Arrays *x) {
    long at = (x->steps_done - 1 - TRIAD * x->lag) % x->slices * x->n;
    long wrong = wrong_elements(x->n, x->a + at, x->expected_a);
    /* A wrong `b` or `c` has made `a` wrong, and a sliced run checks after every step. */
    if (x->slices > 1) return wrong;
    return wrong + wrong_elements(x->n, x->b + at, x->expected_b) +
           wrong_elements(x->n, x->c + at, x->expected_c);
}

static double *allocate(long elements, int in_huge_pages) {
    void *array;
    if (posix_memalign(&array, in_huge_pages ? HUGE_PAGE : PAGE, elements * sizeof(double))) {
        fprintf(stderr, "tare-stream: out of memory\n");
        exit(1);
    }
    /* Only a wish: a runtime that keeps huge pages from us should show in the result. */
    if (in_huge_pages) madvise(array, elements * sizeof(double), MADV_HUGEPAGE);
    return array;
}

static Arrays filled_arrays(long elements, int is_sliced, int in_huge_pages) {
    long slices = is_sliced ? SLICES : 1;
    long n = is_sliced ? elements / SLICES / UNROLLED * UNROLLED : elements;
    double *a = allocate(elements, in_huge_pages), *b = allocate(elements, in_huge_pages),
           *c = allocate(elements, in_huge_pages);
    /* The thread that touches a page first decides its NUMA node, so use the kernels' schedule. */
    for (long at = 0; at < slices * n; at += n) {
        PARALLEL_FOR a[at + i] = 1, b[at + i] = 2, c[at + i] = 0;
    }
    return (Arrays){a, b, c, n, slices, .lag = is_sliced, .expected_a = 1};
}

/* Prints the table of so many steps, and returns how many elements were wrong. */
static long measure(Arrays *x, int steps) {
    double sum[KERNELS] = {0}, most[KERNELS] = {0}, seconds[KERNELS];
    double least[KERNELS] = {DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX};
    long wrong = 0;
    for (int done = 1; done <= steps; done++) {
        step(x, seconds);
        for (int kernel = 0; kernel < KERNELS; kernel++) {
            sum[kernel] += seconds[kernel];
            least[kernel] = fmin(least[kernel], seconds[kernel]);
            most[kernel] = fmax(most[kernel], seconds[kernel]);
        }
        if (x->slices > 1 || done == steps) wrong += wrong_in_last_slice(x);
    }
    printf("Function    Best Rate MB/s  Avg time     Min time     Max time\n");
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        double megabytes = 1e-6 * ARRAYS_TOUCHED[kernel] * sizeof(double) * x->n;
        printf("%-11s%12.1f  %11.6f  %11.6f  %11.6f\n", LABELS[kernel], megabytes / least[kernel],
               sum[kernel] / steps, least[kernel], most[kernel]);
    }
    return wrong;
}

static int has_word(char **words, const char *word) {
    while (*words && strcmp(*words, word)) words++;
    return *words != NULL;
}

int main(int argc, char **argv) {
    long elements = argc >= 3 ? atol(argv[1]) : 0;
    int repetitions = argc >= 3 ? atoi(argv[2]) : 0, is_sliced = has_word(argv, "sliced");
    /* The rules leave the first pass out. Sliced, the steps before Triad's first are left out. */
    int untimed = is_sliced ? TRIAD : 1, timed = is_sliced ? repetitions : repetitions - 1;
    if (elements < (is_sliced ? SLICES * UNROLLED : 1) || timed < 1) {
        fprintf(stderr, "usage: tare-stream ELEMENTS REPETITIONS [huge-pages] [sliced] [pausing]\n");
        return 2;
    }
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    Arrays arrays = filled_arrays(elements, is_sliced, has_word(argv, "huge-pages"));
    for (double ignored[KERNELS]; untimed--;) step(&arrays, ignored);

    do {
        printf("STREAM kernels, Tare's implementation, revision 1\n");
        printf("Array size = %ld (elements)\n", elements);
        printf("Each kernel will be executed %d times%s.\n", repetitions,
               is_sliced ? ", on the next eighth of the arrays" : "");
        printf("Number of Threads counted = %d\n", threads);
        long wrong = measure(&arrays, timed);
        if (wrong) {
            printf("Failed Validation on %ld elements\n", wrong);
            return 1;
        }
        printf("Solution Validates: every element is within %g of its expected value\n", TOLERANCE);
    } while (has_word(argv, "pausing") && !fflush(stdout) && !raise(SIGSTOP));
}
