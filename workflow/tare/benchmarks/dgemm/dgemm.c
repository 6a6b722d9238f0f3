/* C = A B in square cache blocks, once for each block size from SMALLEST to LARGEST, doubling.
 *
 *   tare-dgemm ORDER SMALLEST LARGEST
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static long order;
static double *a, *b, *c;

static long end_of(long start, long block) { return start + block < order ? start + block : order; }

static void add_product(long top, long middle, long left, long block) {
    long bottom = end_of(top, block), last = end_of(middle, block), right = end_of(left, block);
    for (long i = top; i < bottom; i++)
        for (long k = middle; k < last; k++) {
            double factor = a[i * order + k], *restrict to = c + i * order;
            const double *restrict from = b + k * order;
            for (long j = left; j < right; j++) to[j] += factor * from[j];
        }
}

static double seconds_to_multiply(long block) {
#pragma omp parallel for
    for (long at = 0; at < order * order; at++) c[at] = 0;
    double start = omp_get_wtime();
#pragma omp parallel for collapse(2)
    for (long top = 0; top < order; top += block)
        for (long left = 0; left < order; left += block)
            for (long middle = 0; middle < order; middle += block)
                add_product(top, middle, left, block);
    return omp_get_wtime() - start;
}

/* C's sum follows from A's columns and B's rows. All entries are small integers, so it is exact. */
static int is_right(void) {
    double expected = 0, found = 0;
    for (long k = 0; k < order; k++) {
        double column = 0, row = 0;
        for (long i = 0; i < order; i++) {
            column += a[i * order + k];
            row += b[k * order + i];
            found += c[k * order + i];
        }
        expected += column * row;
    }
    return found == expected;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    order = atol(argv[1]);
    if (!(a = malloc(3 * order * order * sizeof *a))) {
        perror("tare-dgemm");
        return 1;
    }
    b = a + order * order, c = b + order * order;
#pragma omp parallel for
    for (long at = 0; at < order * order; at++) a[at] = at % 7, b[at] = at % 5;
    for (long block = atol(argv[2]); block <= atol(argv[3]); block *= 2) {
        double seconds = seconds_to_multiply(block);
        if (!is_right()) {
            fprintf(stderr, "tare-dgemm: the product is wrong with blocks of %ld\n", block);
            return 1;
        }
        printf("block=%ld %.6g Gflop/s\n", block, 2e-9 * order * order * order / seconds);
    }
}
