/* Preloaded into an MPI program, this asks that program's own MPI how large the world is, sees
 * whether a message from the rank before comes over TCP, and ends the process before its main().
 * It includes no mpi.h, so that one build serves every MPI.
 *
 * With TARE_RANKS_ONLY set, a process that is no rank goes on: it may be the one that starts them.
 */
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
WEAK int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Barrier(intptr_t);
WEAK int MPI_Comm_rank(intptr_t, int *), MPI_Comm_size(intptr_t, int *);
WEAK int MPI_Get_library_version(char *, int *);
WEAK int MPI_Sendrecv(void *, int, intptr_t, int, int, void *, int, intptr_t, int, int, intptr_t, void *);
WEAK extern char ompi_mpi_comm_world, ompi_mpi_byte;

/* The handles in MPICH and all that share its ABI: MVAPICH, Intel MPI, Cray MPICH. */
enum { MPICH_COMM_WORLD = 0x44000000, MPICH_BYTE = 0x4c00010d };
enum { LONGEST_VERSION = 16384, MESSAGE_BYTES = 1 << 18, MOST_DESCRIPTORS = 4096 };

static long long received_over_tcp(void) {
    long long bytes = 0;
    for (int each = 0; each < MOST_DESCRIPTORS; each++) {
        struct tcp_info info = {0};
        socklen_t size = sizeof info;
        if (!getsockopt(each, IPPROTO_TCP, TCP_INFO, &info, &size)) bytes += info.tcpi_bytes_received;
    }
    return bytes;
}

/* The kernel's count is true whatever the MPI says that it has chosen. */
static void report_link(intptr_t world, int rank, int size) {
    static char sent[MESSAGE_BYTES], got[MESSAGE_BYTES];
    intptr_t byte = &ompi_mpi_byte ? (intptr_t)&ompi_mpi_byte : MPICH_BYTE, status[16];
    gethostname(sent, 255);
    long long before = received_over_tcp();
    MPI_Barrier(world);
    MPI_Sendrecv(sent, MESSAGE_BYTES, byte, (rank + 1) % size, 0, got, MESSAGE_BYTES, byte,
                 (rank + size - 1) % size, 0, world, status);
    int is_tcp = received_over_tcp() - before > MESSAGE_BYTES / 2;
    printf("\ntare-link %s %s\n", strcmp(sent, got) ? "between" : "within", is_tcp ? "tcp" : "other");
    fflush(NULL);
}

__attribute__((constructor)) static void report_world(void) {
    int is_rank = MPI_Init && (getenv("PMI_RANK") || getenv("PMIX_RANK"));
    if (getenv("TARE_RANKS_ONLY") && !is_rank) return;
    if (!MPI_Init) _exit(0);
    intptr_t world = &ompi_mpi_comm_world ? (intptr_t)&ompi_mpi_comm_world : MPICH_COMM_WORLD;
    static char version[LONGEST_VERSION];
    int rank, size, length;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    if (MPI_Get_library_version) MPI_Get_library_version(version, &length);
    version[strcspn(version, "\n,")] = 0;
    if (size > 1) report_link(world, rank, size);
    MPI_Barrier(world);
    printf("\ntare-world %d of %d: %.100s\n", rank, size, version);
    fflush(NULL);
    MPI_Finalize();
    /* MPICH takes leave of its launcher in an exit handler; without that, all ranks are killed. */
    exit(0);
}
