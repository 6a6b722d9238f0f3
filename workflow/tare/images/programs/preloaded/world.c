/* Preloaded into an MPI benchmark, this asks that program's own MPI how large the world is, and
 * ends the process before its main(). It includes no mpi.h, so that one build serves every MPI.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
WEAK int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Barrier(intptr_t);
WEAK int MPI_Comm_rank(intptr_t, int *), MPI_Comm_size(intptr_t, int *);
WEAK int MPI_Get_library_version(char *, int *);
WEAK extern char ompi_mpi_comm_world;

/* The handle in MPICH and all that share its ABI: MVAPICH, Intel MPI, Cray MPICH. */
enum { MPICH_COMM_WORLD = 0x44000000, LONGEST_VERSION = 16384 };

__attribute__((constructor)) static void report_world(void) {
    if (!MPI_Init) _exit(0);
    intptr_t world = &ompi_mpi_comm_world ? (intptr_t)&ompi_mpi_comm_world : MPICH_COMM_WORLD;
    static char version[LONGEST_VERSION];
    int rank, size, length;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    if (MPI_Get_library_version) MPI_Get_library_version(version, &length);
    version[strcspn(version, "\n,")] = 0;
    MPI_Barrier(world);
    printf("\ntare-world %d of %d: %.100s\n", rank, size, version);
    fflush(NULL);
    MPI_Finalize();
    /* MPICH takes leave of its launcher in an exit handler; without that, all ranks are killed. */
    exit(0);
}
