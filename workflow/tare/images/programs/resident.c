/* Keeps a container up between rounds, and starts one run each time that the driver asks.
 *
 *   tare-resident [--pausing] SOCKET
 *
 * A request holds the run's words, each ended by a zero byte, and carries the descriptors for its
 * output and errors. The answer is the run's wait status.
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

enum { MOST_BYTES = 1 << 17 };

static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-resident: %s: %s\n", what, strerror(errno));
    _exit(126);
}

/* Gives the run's words, or nothing once the driver has hung up. */
static char **receive(int driver, int streams[2]) {
    static char text[MOST_BYTES], *words[MOST_BYTES + 1];
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct iovec data = {text, sizeof text};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(driver, &message, MSG_CMSG_CLOEXEC);
    if (size < 1) return NULL;
    errno = EMSGSIZE;
    check(message.msg_flags & MSG_TRUNC || text[size - 1], "the run's words");
    errno = EPROTO;
    check(!CMSG_FIRSTHDR(&message) || control.header.cmsg_len != CMSG_LEN(2 * sizeof(int)),
          "the run's descriptors");
    memcpy(streams, CMSG_DATA(&control.header), 2 * sizeof(int));
    char **next = words;
    for (char *word = text; word < text + size; word += strlen(word) + 1) *next++ = word;
    *next = NULL;
    return words;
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
    check(argc != 2, "one socket is needed");
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
    int driver = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    check(driver < 0 || connect(driver, (struct sockaddr *)&address, sizeof address), argv[1]);

    pid_t run = 0;
    char **words;
    for (int first[2], streams[2], status; (words = receive(driver, streams));) {
        if (!run) {
            memcpy(first, streams, sizeof first);
            status = await(run = start(words, streams), pauses ? WUNTRACED : 0);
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
