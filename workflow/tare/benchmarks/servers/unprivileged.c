/* Preloaded into nginx and Apache, so that they stay the user that started them.
 *
 * As root they insist on becoming another user, which fails with an empty /etc/passwd or a
 * single mapped uid. Both sides get this library, so both do the same work.
 */
#include <unistd.h>

uid_t geteuid(void) {
    uid_t real = getuid();
    return real ? real : 65534;
}
