/* An idle container: says that it is up, and waits until the driver lets go of a lock.
 *
 *   tare-idle ARRIVALS_FILE LOCK_FILE
 *
 * A guest shares no file with the driver. It says so on its console, and waits to be ended.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    if (getenv("TARE_GUEST"))
        return dprintf(open("/dev/console", O_WRONLY | O_NOCTTY), "tare-idle is up\n") < 0 || pause();
    int arrivals = open(argv[1], O_WRONLY | O_APPEND), gate = open(argv[2], O_RDONLY);
    if (arrivals < 0 || gate < 0 || write(arrivals, ".", 1) != 1 || flock(gate, LOCK_SH)) {
        perror("tare-idle");
        return 1;
    }
}
