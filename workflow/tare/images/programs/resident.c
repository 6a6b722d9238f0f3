/* Keeps a container up between rounds, and starts one run each time that the driver asks.
 *
 *   tare-resident [--pausing] SOCKET PROGRAM [ARGUMENT]...
 *
 * A request carries the descriptors for the run's output and errors. The answer is its wait status.
 * Between requests this sleeps in recvmsg, and it ends when the driver hangs up.
 *
 * A pausing program is started once. It ends each run by stopping itself, which also halts threads
 * that would spin, and is continued for the next.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-resident: %s: %s\n", what, strerror(errno));
    _exit(126);
}

static int receive(int driver, int streams[2]) {
    char byte;
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct iovec data = {&byte, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(driver, &message, MSG_CMSG_CLOEXEC) < 1) return 0;
    errno = EPROTO;
    check(!CMSG_FIRSTHDR(&message) || control.header.cmsg_len != CMSG_LEN(2 * sizeof(int)),
          "the run's descriptors");
    memcpy(streams, CMSG_DATA(&control.header), 2 * sizeof(int));
    return 1;
}

static pid_t start(char **command, const int streams[2]) {
    pid_t run = fork();
    check(run < 0, "fork");
    if (!run) {
        check(dup2(streams[0], 1) < 0 || dup2(streams[1], 2) < 0, "dup2");
        check(execvp(command[0], command), command[0]);
    }
    return run;
}

static int await(pid_t run, int options) {
    int status;
    /* As a container's first process, this also inherits the run's orphans. */
    for (pid_t ended = 0; ended != run;) check((ended = waitpid(-1, &status, options)) < 0, "wait");
    return status;
}

/* The program still writes to the files of its first run, so what it prints is passed on. */
static int resume(pid_t run, const int first[2], const int streams[2]) {
    for (int i = 0; i < 2; i++) check(ftruncate(first[i], 0) || lseek(first[i], 0, SEEK_SET), "reset");
    check(kill(run, SIGCONT), "continue");
    int status = await(run, WUNTRACED);
    for (int i = 0; i < 2; i++) {
        char text[4096];
        for (ssize_t at = 0, size; (size = pread(first[i], text, sizeof text, at)); at += size)
            check(size < 0 || write(streams[i], text, size) != size, "the run's output");
    }
    return status;
}

int main(int argc, char **argv) {
    int pauses = argc > 1 && !strcmp(argv[1], "--pausing");
    argc -= pauses, argv += pauses;
    errno = EINVAL;
    check(argc < 3, "too few arguments");
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
    int driver = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    check(driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address), argv[1]);

    pid_t run = 0;
    for (int first[2], streams[2], status; receive(driver, streams);) {
        if (!run) {
            memcpy(first, streams, sizeof first);
            status = await(run = start(argv + 2, streams), pauses ? WUNTRACED : 0);
        } else {
            status = resume(run, first, streams);
            close(streams[0]), close(streams[1]);
        }
        if (WIFSTOPPED(status)) status = 0;
        else run = 0, close(first[0]), close(first[1]);
        /* Not a signal if the driver is gone, since a stopped program must still be ended. */
        if (send(driver, &status, sizeof status, MSG_NOSIGNAL) < 0) break;
    }
    if (run && !kill(run, SIGKILL)) await(run, 0);
}
