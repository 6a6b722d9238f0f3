/* The guest's first process: runs one command from the work disk, and leaves the outcome there.
 *
 * On that disk, `command` holds variables, "--" and the program's words, each ended by a NUL, and
 * `scratch` is the working folder. This adds `stdout`, `stderr` and, last, `status`.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORK_DISK "/dev/nvme0n2"
enum { LARGE_FILE = 1 << 20 };

/* The kernel panics when we exit, which ends QEMU; the host then shows the console. */
static void check(int failed, const char *what) {
    if (!failed) return;
    fprintf(stderr, "tare-init: %s: %s\n", what, strerror(errno));
    exit(126);
}

static void attach(const char *kind, const char *folder) {
    mkdir(folder, 0755);
    check(mount(kind, folder, kind, 0, NULL) && errno != EBUSY, folder);
}

static void mount_filesystems(void) {
    attach("proc", "/proc");
    attach("sysfs", "/sys");
    attach("devtmpfs", "/dev");
    attach("tmpfs", "/dev/shm");
    attach("tmpfs", "/run");
    check(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
    symlink("fd/0", "/dev/stdin");
    symlink("fd/1", "/dev/stdout");
    symlink("fd/2", "/dev/stderr");
    for (int tries = 0; tries < 10000 && access(WORK_DISK, F_OK); tries++) usleep(2000);
    /* Else the kernel would zero inode tables while the benchmark runs. */
    check(mount(WORK_DISK, "/mnt", "ext4", 0, "noinit_itable"), WORK_DISK);
    check(mount("/mnt/scratch", "/scratch", NULL, MS_BIND, NULL), "/scratch");
}

static void start_loopback(void) {
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    check(ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS, &request), "lo");
}

static void redirect(int descriptor, const char *path, int flags) {
    int file = open(path, flags | O_CLOEXEC, 0600);
    check(file < 0 || dup2(file, descriptor) < 0, path);
}

static void become_command(void) {
    /* In memory, as on the host: the disk may be under test. */
    redirect(0, "/dev/null", O_RDONLY);
    redirect(1, "/run/stdout", O_WRONLY | O_CREAT);
    redirect(2, "/run/stderr", O_WRONLY | O_CREAT);
    FILE *file = fopen("/mnt/command", "re");
    check(!file, "/mnt/command");
    char **words = NULL, *word = NULL;
    size_t count = 0, size = 0;
    while (getdelim(&word, &size, '\0', file) > 0 && strcmp(word, "--")) putenv(strdup(word));
    while (getdelim(&word, &size, '\0', file) > 0) {
        words = realloc(words, (count + 2) * sizeof *words);
        words[count++] = strdup(word);
        words[count] = NULL;
    }
    check(!words || chdir("/scratch"), "/scratch");
    check(execv(words[0], words), words[0]);
}

static int run_command(void) {
    int status = 0;
    pid_t child = fork(), ended;
    check(child < 0, "fork");
    if (!child) become_command();
    while ((ended = wait(&status)) != child) check(ended < 0, "wait");
    kill(-1, SIGKILL);
    while (wait(NULL) > 0) continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A storage benchmark's data would take longer to bring back than the run itself. */
static int drop_bulk_data(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)at;
    if (kind != FTW_F || !S_ISREG(status->st_mode) || status->st_size <= LARGE_FILE) return 0;
    static char head[1 << 16];
    int file = open(path, O_RDONLY);
    ssize_t length = read(file, head, sizeof head);
    close(file);
    if (length > 0 && memchr(head, '\0', length)) unlink(path);
    return 0;
}

static void keep(const char *source, const char *target) {
    int from = open(source, O_RDONLY), to = creat(target, 0600);
    ssize_t sent;
    while ((sent = sendfile(to, from, NULL, 1 << 30)) > 0) continue;
    check(sent < 0 || close(to), target);
}

int main(void) {
    mount_filesystems();
    start_loopback();
    int exit_code = run_command();
    nftw("/scratch", drop_bulk_data, 16, FTW_PHYS);
    keep("/run/stdout", "/mnt/stdout");
    keep("/run/stderr", "/mnt/stderr");
    int status = creat("/mnt/status", 0600);
    check(dprintf(status, "%d\n", exit_code) < 0 || close(status), "/mnt/status");
    check(umount("/scratch") || umount("/mnt"), "unmounting");
    reboot(RB_AUTOBOOT); /* QEMU runs with -no-reboot, and so exits */
}
