/* Runs a client against a server on a free loopback port, and stops the server whatever happens.
 *
 *   tare-serve tcp|udp SERVER-SCRIPT CLIENT-SCRIPT
 *
 * Both are bash scripts that end in `exec`, and find the port in PORT.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 5000, POLLS_TO_START = 6000, POLLS_TO_STOP = 2000 };
enum { TCP_LISTENING = 10, UDP_UNCONNECTED = 7 };

static void fail(const char *cause) {
    fprintf(stderr, "tare-serve: %s\n", cause);
    exit(1);
}

/* A TCP socket that stays bound keeps the kernel from giving the port to anyone else, while
 * SO_REUSEADDR lets the server have it. A bound UDP socket would take the server's messages. */
static int free_port(int is_tcp) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, (is_tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0);
    if (holder < 0 || bind(holder, (struct sockaddr *)&address, size) ||
        getsockname(holder, (struct sockaddr *)&address, &size))
        fail("no port is free on 127.0.0.1");
    if (is_tcp) setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    else close(holder);
    return ntohs(address.sin_port);
}

static int is_served(int is_tcp, int port) {
    FILE *table = fopen(is_tcp ? "/proc/net/tcp" : "/proc/net/udp", "r");
    if (!table) fail("/proc/net cannot be read");
    char line[512];
    unsigned host, its_port, state;
    int found = 0;
    while (!found && fgets(line, sizeof line, table))
        found = sscanf(line, "%*d: %x:%x %*x:%*x %x", &host, &its_port, &state) == 3 &&
                host == htonl(INADDR_LOOPBACK) && its_port == (unsigned)port &&
                state == (is_tcp ? TCP_LISTENING : UDP_UNCONNECTED);
    fclose(table);
    return found;
}

static pid_t start(const char *script, int output) {
    pid_t parent = getpid(), child = fork();
    if (child < 0) fail("fork failed");
    if (child) return child;
    /* Apache signals its whole process group when it stops. */
    setpgid(0, 0);
    /* This ends it even if we are killed. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0)
        execlp("bash", "bash", script, (char *)NULL);
    _exit(127);
}

static int has_ended(pid_t child) { return waitpid(child, NULL, WNOHANG) != 0; }

static void stop(pid_t server) {
    kill(server, SIGTERM);
    for (int poll = 0; poll < POLLS_TO_STOP && !has_ended(server); poll++)
        usleep(POLL_MICROSECONDS);
    kill(-server, SIGKILL);
}

int main(int argc, char **argv) {
    if (argc != 4) fail("usage: tare-serve tcp|udp SERVER-SCRIPT CLIENT-SCRIPT");
    int is_tcp = !strcmp(argv[1], "tcp"), port = free_port(is_tcp), status = 1;
    char number[8];
    snprintf(number, sizeof number, "%d", port);
    setenv("PORT", number, 1);

    pid_t server = start(argv[2], STDERR_FILENO);
    const char *failure = NULL;
    for (int poll = 0; !failure && !is_served(is_tcp, port); poll++) {
        if (has_ended(server)) failure = "the server ended before it listened";
        if (poll == POLLS_TO_START) failure = "the server does not listen";
        usleep(POLL_MICROSECONDS);
    }
    if (!failure) {
        pid_t client = start(argv[3], STDOUT_FILENO), ended;
        do ended = wait(&status);
        while (ended > 0 && ended != client && ended != server);
        if (ended != client) failure = "the server ended before the client";
        else if (status) failure = "the client failed";
    }
    stop(server);
    if (failure) fail(failure);
}
