/* Times a program from inside its container, and looks after it while it takes turns.
 *
 *   tare-watch [--gate SOCKET FOLDER] [--fixed-layout] -- PROGRAM [ARGUMENT]...
 *
 * When the program has ended, one line goes to standard error:
 *
 *   tare-watch STARTED_NS WORK_NS CPU_NS PEAK_KIB DISK_BLOCKS
 *
 * With --gate the program is born stopped, in FOLDER, and the driver stops and continues it from
 * then on. This process is never stopped, so the runtime sees nothing of that. It sends the driver
 * one byte when the program is ready (whether its layout is fixed) and one when it has ended. It
 * stays until the driver hangs up or dies, and then kills whatever is left below it.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pid_t program;

static pid_t parent_of(pid_t pid) {
    char path[64], text[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY), parent = 0;
    if (file < 0) return 0;
    const char *after_name = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return after_name && sscanf(after_name, ") %*c %d", &parent) == 1 ? parent : 0;
}

/* The children of each process that dies become ours, and go in the next pass. */
static void kill_family(void) {
    if (program > 0) kill(program, SIGKILL);
    for (int found = 1; found;) {
        DIR *all = opendir("/proc");
        found = 0;
        for (struct dirent *entry; all && (entry = readdir(all));) {
            pid_t pid = atoi(entry->d_name);
            if (pid > 0 && parent_of(pid) == getpid() && !kill(pid, SIGKILL))
                found |= waitpid(pid, NULL, 0) == pid;
        }
        if (all) closedir(all);
    }
}

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-watch: %s: %s\n", what, strerror(errno));
    kill_family();
    _exit(126);
}

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int connect_to(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int driver = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    check(driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address), path);
    return driver;
}

/* The next step is Tare's own, so fetching it from the image is part of the start. */
static void read_ahead(const char *path) {
    char text[1 << 14];
    int file = open(path, O_RDONLY);
    while (read(file, text, sizeof text) > 0) {}
    close(file);
}

static void start(char **words, int is_gated, const sigset_t *mask) {
    check((program = fork()) < 0, "fork");
    if (program) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (is_gated) kill(getpid(), SIGSTOP);
    check(execv(words[0], words), words[0]);
}

/* Gives the program's wait status. If the driver or a signal says stop, this does not return. */
static int await_program(int signals, int driver) {
    for (struct pollfd events[] = {{signals, POLLIN, 0}, {driver, POLLIN, 0}};;) {
        if (poll(events, 2, -1) < 0) continue;
        struct signalfd_siginfo got = {.ssi_signo = SIGHUP};
        if (!events[1].revents) check(read(signals, &got, sizeof got) < 0, "signalfd");
        if (got.ssi_signo != SIGCHLD) {
            kill_family();
            exit(128 + got.ssi_signo);
        }
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended != program) continue;
            program = 0;
            return status;
        }
    }
}

struct usage {
    long long cpu_ns, peak_kib, disk_blocks;
};

/* A runtime that became this process has left its own children's use in these counts. */
static struct usage of_children(void) {
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    long long micros = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000LL +
                       used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    return (struct usage){1000 * micros, used.ru_maxrss, used.ru_inblock + used.ru_oublock};
}

static void report(long long started, long long work, struct usage before) {
    struct usage after = of_children();
    dprintf(2, "tare-watch %lld %lld %lld %lld %lld\n", started, work, after.cpu_ns - before.cpu_ns,
            after.peak_kib, after.disk_blocks - before.disk_blocks);
}

static void end_as(int status, const sigset_t *mask) {
    if (WIFEXITED(status)) exit(WEXITSTATUS(status));
    prctl(PR_SET_DUMPABLE, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    raise(WTERMSIG(status));
    /* A container's first process is deaf to its own signals. */
    exit(128 + WTERMSIG(status));
}

int main(int argc, char **argv) {
    int at = 1, driver = -1;
    char is_fixed = 0;
    for (; at + 1 < argc && strcmp(argv[at], "--"); at++) {
        if (!strcmp(argv[at], "--fixed-layout")) {
            is_fixed = personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE) != -1;
        } else {
            errno = EINVAL;
            check(strcmp(argv[at], "--gate") || at + 2 >= argc, argv[at]);
            driver = connect_to(argv[++at]);
            at++;
            check(chdir(argv[at]), argv[at]);
        }
    }
    errno = EINVAL;
    check(at + 1 >= argc, "no program after --");

    sigset_t heeded, usual;
    sigemptyset(&heeded);
    for (const int *each = (int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, 0}; *each; each++)
        sigaddset(&heeded, *each);
    sigprocmask(SIG_BLOCK, &heeded, &usual);
    int signals = signalfd(-1, &heeded, SFD_CLOEXEC);
    check(signals < 0, "signalfd");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    read_ahead(argv[at + 1]);

    struct usage before = of_children();
    long long started = now(CLOCK_REALTIME), begin = now(CLOCK_MONOTONIC);
    start(argv + at + 1, driver >= 0, &usual);
    if (driver >= 0) {
        check(waitpid(program, NULL, WUNTRACED) < 0, "wait");
        check(send(driver, &is_fixed, 1, MSG_NOSIGNAL) < 0, "the driver");
    }
    int status = await_program(signals, driver);
    long long work = now(CLOCK_MONOTONIC) - begin;
    if (driver >= 0) {
        /* A container that ended now would do so in the other side's turn. */
        char has_failed = status != 0;
        if (send(driver, &has_failed, 1, MSG_NOSIGNAL) > 0 && !has_failed)
            while (poll((struct pollfd[]){{driver, POLLIN, 0}}, 1, -1) < 0) {}
        kill_family();
    }
    report(started, work, before);
    end_as(status, &usual);
}
