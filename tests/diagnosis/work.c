/* Small programs with one need each: work KIND COUNT */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORDER = 400, CELLS = 2048, FILES = 2000 };

#ifdef WITH_BLAS
void dgemm_(char *, char *, int *, int *, int *, double *, double *, int *, double *, int *, double *,
            double *, int *);

static void multiply(int count) {
    static double a[ORDER * ORDER], b[ORDER * ORDER], c[ORDER * ORDER];
    int order = ORDER;
    double one = 1;
    for (int at = 0; at < ORDER * ORDER; at++) a[at] = b[at] = 1.0 / (at + 1);
    while (count--) dgemm_("N", "N", &order, &order, &order, &one, a, &order, b, &order, &one, c, &order);
    printf("%g\n", c[0]);
}
#endif

static void relax(int count) {
    static float cells[CELLS];
    float total = 0;
#pragma omp parallel firstprivate(cells) reduction(+ : total)
    for (int step = 0; step < count; step++) {
#pragma omp for
        for (int part = 0; part < 64; part++)
            for (int at = 0; at < CELLS; at++) cells[at] = (cells[at] * 0.5f + 1) * 0.25f + cells[at] * 0.5f;
        total += cells[step % CELLS];
    }
    printf("%g\n", total);
}

/* Its threads meet only at the end, so one that is held up holds up no other. */
static void spread(int count) {
    float total = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : total)
    for (int step = 0; step < count; step++) {
        float cell = step;
        for (int at = 0; at < 4 * CELLS; at++) cell = cell * 0.5f + 1;
        total += cell;
    }
    printf("%g\n", total);
}

static void churn(int count) {
    while (count--) {
        char *volatile block = malloc(100000);
        memset(block, count, 100000);
        free(block);
    }
}

static void read_files(int count) {
    char name[256], text[4096];
    while (count--) {
        snprintf(name, sizeof name, "%s/%d", DATA, count * 7 % FILES);
        int file = open(name, O_RDONLY);
        if (read(file, text, sizeof text) < 1) exit(1);
        close(file);
    }
}

int main(int argc, char **argv) {
    for (int at = 1; at + 1 < argc; at += 2) {
        int count = atoi(argv[at + 1]);
#ifdef WITH_BLAS
        if (!strcmp(argv[at], "multiply")) multiply(count);
#endif
        if (!strcmp(argv[at], "relax")) relax(count);
        if (!strcmp(argv[at], "spread")) spread(count);
        if (!strcmp(argv[at], "churn")) churn(count);
        if (!strcmp(argv[at], "read")) read_files(count);
    }
}
