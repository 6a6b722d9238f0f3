/* Rates of five basic operations, each repeated for a set time:  tare-osrates SECONDS */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_IN_BATCH = 100000, FILES_IN_BATCH = 500 };

static char *self;
static char *volatile blocks[MOST_IN_BATCH];

static void require(int succeeded, const char *what) {
    if (succeeded) return;
    perror(what);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static const char *file_name(int index) {
    static char name[32];
    snprintf(name, sizeof name, "file-%d", index);
    return name;
}

static void create_file(int index) {
    static const char content[32];
    int file = open(file_name(index), O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(file >= 0 && write(file, content, sizeof content) > 0 && !close(file), "create");
}

static void remove_file(int index) { require(!unlink(file_name(index)), "unlink"); }

static void await_success(pid_t child) {
    int status;
    require(child > 0 && waitpid(child, &status, 0) == child && !status, "child process");
}

static void start_process(int index) {
    (void)index;
    pid_t child = fork();
    if (!child) _exit(0);
    await_success(child);
}

static void start_program(int index) {
    (void)index;
    pid_t child = fork();
    if (!child) {
        execl(self, self, (char *)NULL);
        _exit(1);
    }
    await_success(child);
}

static void *do_nothing(void *unused) { return unused; }

static void start_thread(int index) {
    (void)index;
    pthread_t thread;
    require(!(errno = pthread_create(&thread, NULL, do_nothing, NULL)), "pthread_create");
    pthread_join(thread, NULL);
}

static void allocate(int index) {
    require((blocks[index] = malloc(8 + index % 121)) != NULL, "malloc");
    blocks[index][0] = 1;
}

static void release(int index) { free(blocks[index]); }

/* Undoing a batch is not timed. */
static void measure(const char *name, double seconds, int batch, void act(int), void undo(int)) {
    double spent = 0, count = 0, end = now() + seconds;
    do {
        double start = now();
        for (int index = 0; index < batch; index++) act(index);
        spent += now() - start;
        count += batch;
        for (int index = 0; undo && index < batch; index++) undo(index);
    } while (now() < end);
    printf("%s %.2f 1/s\n", name, count / spent);
}

int main(int argc, char **argv) {
    if (argc < 2) return 0; /* the program that start_program starts */
    self = argv[0];
    double seconds = atof(argv[1]);
    measure("files", seconds, FILES_IN_BATCH, create_file, remove_file);
    measure("processes", seconds, 10, start_process, NULL);
    measure("programs", seconds, 10, start_program, NULL);
    measure("threads", seconds, 10, start_thread, NULL);
    /* Last, since a larger heap makes fork slower. */
    measure("allocations", seconds, MOST_IN_BATCH, allocate, release);
}
