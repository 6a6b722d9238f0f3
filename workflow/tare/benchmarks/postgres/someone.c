/* Preloaded into PostgreSQL on both sides, so that it sees one ordinary user who owns its files.
 *
 * It refuses root, which many runtimes map the user to, and a uid that /etc/passwd lacks.
 * initdb also starts the host's /bin/sh, so this needs nothing of a recent C library.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SOMEONE = 65533 };
static struct passwd someone = {"tare", "x", SOMEONE, SOMEONE, "", "/", "/bin/sh"};

uid_t getuid(void) { return SOMEONE; }
uid_t geteuid(void) { return SOMEONE; }
struct passwd *getpwuid(uid_t uid) {
    (void)uid;
    return &someone;
}

int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found) {
    (void)uid, (void)buffer, (void)size;
    *entry = someone;
    *found = entry;
    return 0;
}

int stat(const char *path, struct stat *status) {
    int failed = syscall(SYS_newfstatat, AT_FDCWD, path, status, 0);
    if (!failed) status->st_uid = SOMEONE;
    return failed;
}

/* What programs built against glibc before 2.33 call. */
int __xstat(int version, const char *path, struct stat *status) {
    (void)version;
    return stat(path, status);
}
