#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int one = 1, sum;
    MPI_Init(&argc, &argv);
    for (int count = atoi(argv[1]); count--;) MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
