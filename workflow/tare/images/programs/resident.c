/* Keeps a container up between rounds, and starts one run each time that the driver asks.
 *
 *   tare-resident SOCKET PROGRAM [ARGUMENT]...
 *
 * A request carries the descriptors for the run's output and errors. The answer is its wait status.
 * Between requests this sleeps in recvmsg, and it ends when the driver hangs up.
 */
#define _GNU_SOURCE
#include <errno.h>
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

int main(int argc, char **argv) {
    errno = EINVAL;
    check(argc < 3, "too few arguments");
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
    int driver = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    check(driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address), argv[1]);

    for (int streams[2], status; receive(driver, streams);) {
        pid_t run = fork();
        check(run < 0, "fork");
        if (!run) {
            check(dup2(streams[0], 1) < 0 || dup2(streams[1], 2) < 0, "dup2");
            check(execvp(argv[2], argv + 2), argv[2]);
        }
        close(streams[0]);
        close(streams[1]);
        /* As a container's first process, this also inherits the run's orphans. */
        for (pid_t ended = 0; ended != run;) check((ended = wait(&status)) < 0, "wait");
        check(write(driver, &status, sizeof status) < 0, "answer");
    }
}
