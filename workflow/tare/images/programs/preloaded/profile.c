/* Preloaded into an MPI program, this adds up the time that a rank spends inside MPI's calls.
 *
 * At MPI_Finalize it appends lines `NAME SECONDS` to the file tare-profile.RANK: one for each call
 * that was used, and last `total`, the time since MPI_Init. Only the thread that called MPI_Init
 * is counted. There is no mpi.h here, so that one build serves every MPI: each argument of these
 * calls is a pointer or an integer, and is passed on as a word.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct call {
    const char *name;
    double seconds;
    struct call *next;
    int is_listed;
};

static struct call *used;
static double began;
static FILE *report;
/* False inside a call too, since a Fortran call may make the C one. */
static __thread int is_counting;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void add(struct call *call, double start) {
    call->seconds += now() - start;
    if (!call->is_listed) call->is_listed = 1, call->next = used, used = call;
    is_counting = 1;
}

static void require(void *function) {
    if (function) return;
    fputs("tare-profile: the program loads MPI late, or its MPI has no PMPI interface\n", stderr);
    _exit(126);
}

/* The file is opened now, before the program can change its folder. */
static void begin(void) {
    char name[64];
    if (report) return;
    snprintf(name, sizeof name, "tare-profile.%s", getenv("TARE_RANK") ?: getenv("SLURM_PROCID") ?: "0");
    report = fopen(name, "ae");
    is_counting = 1;
    began = now();
}

static void end(void) {
    double total = now() - began;
    is_counting = 0;
    if (!report) return;
    /* Whole nanoseconds, which no locale writes differently. */
    for (struct call *call = used; call; call = call->next)
        fprintf(report, "%s %.0fe-9\n", call->name, call->seconds * 1e9);
    fprintf(report, "total %.0fe-9\n", total * 1e9);
    fclose(report);
    report = NULL;
}

#define WORD(name) intptr_t name
#define NAME(name) name
#define ARGS1(f) f(a)
#define ARGS2(f) ARGS1(f), f(b)
#define ARGS3(f) ARGS2(f), f(c)
#define ARGS4(f) ARGS3(f), f(d)
#define ARGS5(f) ARGS4(f), f(e)
#define ARGS6(f) ARGS5(f), f(g)
#define ARGS7(f) ARGS6(f), f(h)
#define ARGS8(f) ARGS7(f), f(i)
#define ARGS9(f) ARGS8(f), f(j)
#define ARGS10(f) ARGS9(f), f(k)
#define ARGS12(f) ARGS10(f), f(l), f(m)

#define WRAP(outer, inner, call, words, names) \
    __attribute__((weak)) int inner words;     \
    int outer words {                          \
        if (!is_counting) return inner names;  \
        is_counting = 0;                       \
        double start = now();                  \
        int result = inner names;              \
        add(&call, start);                     \
        return result;                         \
    }
/* Fortran's mpif.h and `use mpi` add an argument for the error code. */
#define TIMED(Name, name, n)                                                        \
    static struct call name##_call = {"MPI_" #Name, 0, NULL, 0};                    \
    WRAP(MPI_##Name, PMPI_##Name, name##_call, (ARGS##n(WORD)), (ARGS##n(NAME)))    \
    WRAP(mpi_##name##_, pmpi_##name##_, name##_call, (ARGS##n(WORD), WORD(z)), (ARGS##n(NAME), z))

#define STARTS(outer, inner, n)                     \
    __attribute__((weak)) int inner(ARGS##n(WORD)); \
    int outer(ARGS##n(WORD)) {                      \
        require(inner);                             \
        int result = inner(ARGS##n(NAME));          \
        begin();                                    \
        return result;                              \
    }

STARTS(MPI_Init, PMPI_Init, 2)
STARTS(MPI_Init_thread, PMPI_Init_thread, 4)
STARTS(mpi_init_, pmpi_init_, 1)
STARTS(mpi_init_thread_, pmpi_init_thread_, 3)

__attribute__((weak)) int PMPI_Finalize(void), pmpi_finalize_(intptr_t);
int MPI_Finalize(void) { return end(), PMPI_Finalize(); }
int mpi_finalize_(intptr_t error) { return end(), pmpi_finalize_(error); }

TIMED(Send, send, 6) TIMED(Ssend, ssend, 6) TIMED(Bsend, bsend, 6) TIMED(Rsend, rsend, 6)
TIMED(Recv, recv, 7) TIMED(Isend, isend, 7) TIMED(Issend, issend, 7) TIMED(Irecv, irecv, 7)
TIMED(Sendrecv, sendrecv, 12) TIMED(Sendrecv_replace, sendrecv_replace, 9) TIMED(Probe, probe, 4)
TIMED(Iprobe, iprobe, 5) TIMED(Start, start, 1) TIMED(Startall, startall, 2) TIMED(Wait, wait, 2)
TIMED(Waitall, waitall, 3) TIMED(Waitany, waitany, 4) TIMED(Waitsome, waitsome, 5)
TIMED(Test, test, 3) TIMED(Testall, testall, 4) TIMED(Testany, testany, 5)
TIMED(Testsome, testsome, 5) TIMED(Barrier, barrier, 1) TIMED(Bcast, bcast, 5)
TIMED(Reduce, reduce, 7) TIMED(Allreduce, allreduce, 6) TIMED(Reduce_scatter, reduce_scatter, 6)
TIMED(Reduce_scatter_block, reduce_scatter_block, 6) TIMED(Scan, scan, 6) TIMED(Exscan, exscan, 6)
TIMED(Gather, gather, 8) TIMED(Gatherv, gatherv, 9) TIMED(Scatter, scatter, 8)
TIMED(Scatterv, scatterv, 9) TIMED(Allgather, allgather, 7) TIMED(Allgatherv, allgatherv, 8)
TIMED(Alltoall, alltoall, 7) TIMED(Alltoallv, alltoallv, 9) TIMED(Alltoallw, alltoallw, 9)
TIMED(Neighbor_alltoall, neighbor_alltoall, 7) TIMED(Neighbor_alltoallv, neighbor_alltoallv, 9)
TIMED(Ibarrier, ibarrier, 2) TIMED(Ibcast, ibcast, 6) TIMED(Iallreduce, iallreduce, 7)
TIMED(Ialltoall, ialltoall, 8) TIMED(Comm_dup, comm_dup, 2) TIMED(Comm_split, comm_split, 4)
TIMED(Comm_create, comm_create, 3) TIMED(Cart_create, cart_create, 6) TIMED(Put, put, 8)
TIMED(Get, get, 8) TIMED(Accumulate, accumulate, 9) TIMED(Win_fence, win_fence, 2)
TIMED(Win_lock, win_lock, 4) TIMED(Win_unlock, win_unlock, 2) TIMED(Win_flush, win_flush, 2)
