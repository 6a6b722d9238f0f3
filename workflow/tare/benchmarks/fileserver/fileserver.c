/* The load of a blog's file server: threads that add, replace, append to and read small files.
 *
 *   tare-fileserver SECONDS WRITERS REWRITERS COMMENTERS READERS BLOGS
 *
 * A blog is a folder of articles, each with a picture and comments. Files are replaced by a
 * rename, so that readers see whole ones. Writers reuse the blogs in turn, which bounds the space.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ARTICLE, PICTURE, COMMENTS, KINDS };
enum { ARTICLES = 50, COMMENT_BYTES = 256, LARGEST = 65536, LONGEST_NAME = 64, ROLES = 4 };
static const int MOST_BYTES[KINDS] = {16384, LARGEST, COMMENT_BYTES};

struct worker {
    pthread_t thread;
    void (*step)(struct worker *);
    unsigned number, seed;
    long reads, writes;
    char buffer[LARGEST];
};

static int blogs;
static atomic_uint next_article;
static atomic_int is_over;
static pthread_barrier_t line_up;

static void check(int failed, const char *what) {
    if (!failed) return;
    perror(what);
    _exit(1);
}

static char *name_of(char *name, unsigned article, int kind) {
    snprintf(name, LONGEST_NAME, "blog-%u/%u.%d", article / ARTICLES, article % ARTICLES, kind);
    return name;
}

static unsigned any_article(struct worker *self) { return rand_r(&self->seed) % (blogs * ARTICLES); }

static void put(struct worker *self, const char *name, int flags, int bytes) {
    int file = open(name, O_WRONLY | flags, 0600);
    check(file < 0 || write(file, self->buffer, bytes) != bytes || close(file), name);
    self->writes++;
}

static void replace(struct worker *self, unsigned article, int kind) {
    char draft[LONGEST_NAME], name[LONGEST_NAME];
    snprintf(draft, sizeof draft, "blog-%u/draft-%u", article / ARTICLES, self->number);
    put(self, draft, O_CREAT | O_EXCL, 1 + rand_r(&self->seed) % MOST_BYTES[kind]);
    check(rename(draft, name_of(name, article, kind)), name);
}

static void publish(struct worker *self) {
    unsigned article = next_article++ % (blogs * ARTICLES);
    for (int kind = 0; kind < KINDS; kind++) replace(self, article, kind);
}

static void rewrite(struct worker *self) { replace(self, any_article(self), ARTICLE); }

static void comment(struct worker *self) {
    char name[LONGEST_NAME];
    put(self, name_of(name, any_article(self), COMMENTS), O_APPEND, COMMENT_BYTES);
}

static void browse(struct worker *self) {
    char name[LONGEST_NAME];
    unsigned article = any_article(self);
    for (int kind = 0; kind < KINDS; kind++) {
        int file = open(name_of(name, article, kind), O_RDONLY);
        ssize_t got = -1;
        while (file >= 0 && (got = read(file, self->buffer, LARGEST)) > 0) continue;
        check(got < 0 || close(file), name);
        self->reads++;
    }
}

static void *work(void *worker) {
    struct worker *self = worker;
    pthread_barrier_wait(&line_up);
    do self->step(self);
    while (!is_over);
    return NULL;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void fill_blogs(void) {
    static struct worker first;
    for (int blog = 0; blog < blogs; blog++) {
        char name[LONGEST_NAME];
        snprintf(name, sizeof name, "blog-%d", blog);
        check(mkdir(name, 0700), name);
        for (int article = 0; article < ARTICLES; article++) publish(&first);
    }
}

int main(int argc, char **argv) {
    void (*const steps[ROLES])(struct worker *) = {publish, rewrite, comment, browse};
    if (argc != 3 + ROLES) return 2;
    blogs = atoi(argv[2 + ROLES]);
    fill_blogs();
    int count = 0, started = 0;
    for (int role = 0; role < ROLES; role++) count += atoi(argv[2 + role]);
    struct worker *workers = calloc(count, sizeof *workers);
    check(!workers || pthread_barrier_init(&line_up, NULL, count + 1), "tare-fileserver");
    for (int role = 0; role < ROLES; role++)
        for (int left = atoi(argv[2 + role]); left; left--) {
            struct worker *self = &workers[started++];
            self->step = steps[role], self->number = self->seed = started;
            if (pthread_create(&self->thread, NULL, work, self)) {
                fprintf(stderr, "tare-fileserver: thread %d of %d did not start\n", started, count);
                return 1;
            }
        }
    double start = now(), seconds = atof(argv[1]);
    pthread_barrier_wait(&line_up);
    nanosleep(&(struct timespec){seconds, (seconds - (time_t)seconds) * 1e9}, NULL);
    is_over = 1;
    long reads = 0, writes = 0;
    for (struct worker *each = workers; each < workers + count; each++) {
        pthread_join(each->thread, NULL);
        reads += each->reads, writes += each->writes;
    }
    seconds = now() - start;
    printf("reads %.6g 1/s\nwrites %.6g 1/s\n", reads / seconds, writes / seconds);
}
