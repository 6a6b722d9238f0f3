/* The first step of every rank, on the host, between the launcher and the runtime.
 *
 *   tare-rank CPU_FILE CPUS_PER_RANK RANKS_TO_FORK [NAME=VALUE]... -- COMMAND...
 *
 * Launchers differ in how they name a rank, bind it and hand over PMI's socket. After this, the
 * rank is in TARE_RANK, its share of the node's CPUs in TARE_CPUS, and the socket at descriptor 3,
 * the first that Podman can pass on. With RANKS_TO_FORK above 0, this is the launcher too.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* An mpirun inside a Slurm job leaves Slurm's variables set, so those come last. */
static const char *const RANK[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID", 0};
static const char *const LOCAL_RANK[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                         "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID", 0};

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-rank: %s: %s\n", what, strerror(errno));
    exit(126);
}

static int first_set(const char *const *names) {
    for (; *names; names++)
        if (getenv(*names)) return atoi(getenv(*names));
    return 0;
}

/* Returns in each child. The parent leaves with the status of the first rank that fails. */
static int fork_ranks(int count) {
    for (int rank = 0; rank < count; rank++) {
        pid_t child = fork();
        check(child < 0, "fork");
        if (!child) return rank;
    }
    for (int status; wait(&status) > 0;)
        if (status) exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    exit(0);
}

static void choose_cpus(const char *file, int first, int count) {
    FILE *cpus = fopen(file, "re");
    check(!cpus, file);
    char *list;
    size_t size;
    FILE *text = open_memstream(&list, &size);
    for (int cpu, at = 0; at < first + count && fscanf(cpus, "%d", &cpu) == 1; at++)
        if (at >= first) fprintf(text, "%d,", cpu);
    fclose(text);
    fclose(cpus);
    setenv("TARE_CPUS", list, 1);
}

static void move_pmi_socket(void) {
    int socket = getenv("PMI_FD") ? atoi(getenv("PMI_FD")) : open("/dev/null", O_RDONLY);
    if (socket != 3) {
        check(dup2(socket, 3) < 0, "PMI_FD");
        close(socket);
    }
    if (getenv("PMI_FD")) setenv("PMI_FD", "3", 1);
}

int main(int argc, char **argv) {
    errno = EINVAL;
    check(argc < 6, "too few arguments");
    int cpus_per_rank = atoi(argv[2]), to_fork = atoi(argv[3]);
    int rank = to_fork ? fork_ranks(to_fork) : first_set(RANK);
    char number[16];
    snprintf(number, sizeof number, "%d", rank);
    setenv("TARE_RANK", number, 1);
    choose_cpus(argv[1], (to_fork ? rank : first_set(LOCAL_RANK)) * cpus_per_rank, cpus_per_rank);
    move_pmi_socket();

    int at = 4;
    for (; at + 1 < argc && strcmp(argv[at], "--"); at++) putenv(argv[at]);
    check(execvp(argv[at + 1], argv + at + 1), argv[at + 1]);
}
