/* Takes a process back to an earlier moment, for far less than a new fork and its page faults cost.
 *
 * A frozen fork, the holder, keeps the memory of that moment. The kernel tells which pages have been written to since, and
 * those are copied back. So are the descriptors, the signal handlers and the working folder. A process that has changed in any
 * other way is not taken back.
 *
 * It needs Linux 6.7 on x86-64, and leave to call userfaultfd. It is linked with no C library, and finds a few plain functions in the
 * interpreter's. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel's headers may be missing, or too old to name these. */
#define CLOSE_RANGE 436
#define UFFD_API 0xAA
#define UFFDIO_API _IOWR(UFFD_API, 0x3F, uint64_t[3])
#define UFFDIO_REGISTER _IOWR(UFFD_API, 0, uint64_t[4])
#define USER_MODE_ONLY 1
#define NOTES_WRITES_BY_ITSELF (1 << 13 | 1 << 15)
#define WATCHES_WRITES 2
#define UFFDIO_WRITEPROTECT _IOWR(UFFD_API, 6, uint64_t[3])
#define IS_UNWRITTEN (UINT64_C(1) << 57)

enum {
    /* Our descriptors lie between these two, far from those that tests get. */
    FIRST_OWN = 896,
    END_OF_OWN = 1024,
    MOST_MAPPINGS = 4096,
    MOST_PAGES = 1 << 20,
    SIGNALS = 64,
    BATCH = 1024,
    /* A test may measure how far it raises the process's peak of memory, which cannot be put back. In bytes. */
    MOST_RISE = 16 << 20,
    /* A page that was written to is copied back at each rewind, which spares it further faults. After this many, all start anew. */
    REWINDS_PER_WATCH = 32
};

typedef struct {
    uintptr_t start, end, offset, inode;
    char mode[4];
    /* Its first page's place in the store. */
    size_t place;
} Mapping;

typedef struct {
    size_t count;
    Mapping all[MOST_MAPPINGS];
} Mappings;

/* What can only be compared. */
typedef struct {
    uint64_t limits[RLIM_NLIMITS][2];
    long priority, group, session;
    uint32_t vector_modes;
    uint16_t scalar_modes;
    char status[4096];
} Traits;

/* It is in shared memory, which a rewind leaves alone. */
static struct {
    jmp_buf moment[2];
    uintptr_t page_size, frame, program_break;
    long process, holder, parents_group, peak, stored_bytes;
    int is_rewound, rewinds_since_watch;
    int faults, pagemap, maps, status, timers, folder, next_own;
    struct {
        int number, flags, copy;
    } descriptors[END_OF_OWN - FIRST_OWN];
    int descriptor_count;
    uint64_t actions[SIGNALS][4], blocked;
    stack_t signal_stack;
    Traits traits, traits_now;
    Mappings mappings, mappings_now;
    /* The pages that have been fetched from the holder. */
    char *store;
    unsigned char is_stored[MOST_PAGES];
    uint64_t entries[BATCH];
    struct iovec to[BATCH], from[BATCH];
    char text[1 << 20];
} *kept;

#define EACH(mapping, list) for (const Mapping *mapping = (list).all; mapping < (list).all + (list).count; mapping++)
#define CALL(name, ...) syscall(SYS_##name, __VA_ARGS__)

static uintptr_t least(uintptr_t first, uintptr_t second) { return first < second ? first : second; }
static uintptr_t most(uintptr_t first, uintptr_t second) { return first > second ? first : second; }
static int is_our_memory(const Mapping *mapping) { return mapping->mode[1] == 'w' && mapping->mode[3] == 'p'; }

static void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Gives nothing if the file does not fit. */
static const char *text_of(int file) {
    long size = 0, more;
    while ((more = CALL(pread64, file, kept->text + size, sizeof kept->text - 1 - size, size)) > 0) size += more;
    kept->text[size] = 0;
    return more == 0 && size < (long)sizeof kept->text - 1 ? kept->text : NULL;
}

/* Reads a number, and passes over the sign after it. The decimal ones are only compared. */
static uintptr_t number_at(const char **text) {
    uintptr_t number = 0;
    for (char digit; digit = *(*text)++, (digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');)
        number = number * 16 + (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

static int read_mappings(Mappings *mappings) {
    const char *text = text_of(kept->maps);
    for (mappings->count = 0; text && *text && mappings->count < MOST_MAPPINGS; text = strchr(text - 1, '\n') + 1) {
        Mapping *mapping = &mappings->all[mappings->count++];
        mapping->start = number_at(&text);
        mapping->end = number_at(&text);
        memcpy(mapping->mode, text, 4);
        text += 5;
        mapping->offset = number_at(&text);
        text = strchr(text, ' ') + 1;
        mapping->inode = number_at(&text);
    }
    return text && !*text;
}

/* Fails if the process has a child or a timer. The status tells of threads, pending signals, identities and permissions. */
static int read_traits(Traits *traits) {
    static const char *const varying[] = {"Vm", "Rss", "FDSize", "SigQ", "SigBlk", "SigIgn", "SigCgt", "Hugetlb", "voluntary", "nonvoluntary"};
    const char *line = text_of(kept->timers);
    if (!line || *line || !(line = text_of(kept->status))) return 0;
    memset(traits, 0, sizeof *traits);
    for (size_t size = 0, length; *line; line += length) {
        int varies = 0;
        length = (size_t)(strchr(line, '\n') + 1 - line);
        for (size_t at = 0; at < sizeof varying / sizeof *varying; at++) varies |= !strncmp(line, varying[at], strlen(varying[at]));
        if (size + length > sizeof traits->status) return 0;
        if (!varies) memcpy(traits->status + size, line, length), size += length;
    }
    for (int limit = 0; limit < RLIM_NLIMITS; limit++) CALL(prlimit64, 0, limit, NULL, traits->limits[limit]);
    traits->priority = CALL(getpriority, PRIO_PROCESS, 0);
    traits->group = CALL(getpgid, 0);
    traits->session = CALL(getsid, 0);
    /* These say how real numbers are rounded. The lowest bits only record what has happened to some. */
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(traits->vector_modes), "=m"(traits->scalar_modes));
    traits->vector_modes >>= 6;
    siginfo_t child;
    return CALL(waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL) < 0;
}

/* A page that cannot be watched counts as written to. */
static void watch_writes(void) {
    kept->rewinds_since_watch = 0;
    EACH(mapping, kept->mappings) {
        uint64_t watch[4] = {mapping->start, mapping->end - mapping->start, WATCHES_WRITES}, protect[3] = {watch[0], watch[1], 1};
        if (is_our_memory(mapping) && !CALL(ioctl, kept->faults, UFFDIO_REGISTER, watch)) CALL(ioctl, kept->faults, UFFDIO_WRITEPROTECT, protect);
    }
}

/* Gives a copy of the descriptor among our own. */
static int own_copy(long descriptor) {
    int copy = (int)CALL(fcntl, descriptor, F_DUPFD_CLOEXEC, FIRST_OWN);
    kept->next_own = copy == kept->next_own && copy < END_OF_OWN ? copy + 1 : 0;
    return copy;
}

static int own(long descriptor) {
    int copy = own_copy(descriptor);
    CALL(close, descriptor);
    return copy;
}

/* Opens what a rewind needs, and says whether the system allows one. Call it once in a process that has one thread. */
int mutandis_prepare(void) {
    uint64_t features[3] = {UFFD_API, NOTES_WRITES_BY_ITSELF};
    if (!(kept = shared_memory(sizeof *kept))) return 0;
    kept->next_own = FIRST_OWN;
    kept->faults = own(CALL(userfaultfd, USER_MODE_ONLY));
    if (CALL(ioctl, kept->faults, UFFDIO_API, features)) return CALL(close, kept->faults), 0;
    kept->pagemap = own(CALL(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY));
    kept->maps = own(CALL(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY));
    kept->status = own(CALL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY));
    long timers = CALL(openat, AT_FDCWD, "/proc/self/timers", O_RDONLY);
    /* A kernel need not list them. */
    kept->timers = own(timers >= 0 ? timers : CALL(openat, AT_FDCWD, "/dev/null", O_RDONLY));
    kept->folder = own(CALL(openat, AT_FDCWD, ".", O_PATH));
    for (int number = 0; number < FIRST_OWN && kept->next_own; number++) {
        int flags = (int)CALL(fcntl, number, F_GETFD), at = kept->descriptor_count;
        if (flags < 0) continue;
        kept->descriptors[at].number = number;
        kept->descriptors[at].flags = flags & FD_CLOEXEC ? O_CLOEXEC : 0;
        kept->descriptors[at].copy = own_copy(number);
        kept->descriptor_count++;
    }
    return kept->next_own != 0;
}

/* The holder is a child of the process's parent, and in that one's group, so no test meets it. */
__attribute__((noinline, noreturn)) static void hold(void) {
    CALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
    CALL(prctl, PR_SET_PTRACER, kept->process);
    syscall(CLOSE_RANGE, 0, ~0U, 0);
    for (;;) CALL(ppoll, NULL, 0, NULL, NULL, 0);
}

static void block_signals(uint64_t blocked, uint64_t *before) { CALL(rt_sigprocmask, SIG_SETMASK, &blocked, before, sizeof blocked); }

/* Gives each mapping its place in the store, and counts the pages. */
static size_t list_pages(void) {
    size_t pages = 0;
    if (!read_mappings(&kept->mappings)) return 0;
    for (Mapping *mapping = kept->mappings.all; mapping < kept->mappings.all + kept->mappings.count; mapping++) {
        mapping->place = pages;
        if (is_our_memory(mapping)) pages += (mapping->end - mapping->start) / kept->page_size;
    }
    return pages;
}

/* The most bytes that the process has held, apart from the store's. */
static long peak(void) {
    struct rusage usage;
    CALL(getrusage, RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024 - kept->stored_bytes;
}

/* Makes this the moment to go back to. It returns false now, and true after each rewind. The process must lead its group.
 * Its parent must end the holder, whose id is written to `holder`. */
int mutandis_keep(pid_t *holder) {
    kept->page_size = (uintptr_t)getpagesize();
    size_t pages = list_pages();
    /* The store is a mapping too, and so the list is made again. */
    if (!pages || pages > MOST_PAGES || !(kept->store = shared_memory(pages * kept->page_size)) || list_pages() != pages) return 0;
    if (!read_traits(&kept->traits)) return 0;
    kept->peak = peak();
    for (int at = 0; at < SIGNALS; at++) CALL(rt_sigaction, at + 1, NULL, kept->actions[at], sizeof kept->blocked);
    CALL(sigaltstack, NULL, &kept->signal_stack);
    kept->frame = (uintptr_t)&pages;
    kept->program_break = (uintptr_t)CALL(brk, 0);
    kept->process = CALL(getpid, 0);
    kept->parents_group = CALL(getpgid, CALL(getppid, 0));
    block_signals(~UINT64_C(0), &kept->blocked);
    if (!_setjmp(kept->moment[0])) {
        watch_writes();
        /* A fork joins the group that its maker is in. */
        long made = CALL(setpgid, 0, kept->parents_group) ? -1 : CALL(clone, CLONE_PARENT | CLONE_PARENT_SETTID | SIGCHLD, 0, holder, 0, 0);
        if (!made) hold();
        kept->holder = made;
        CALL(setpgid, 0, 0);
    }
    block_signals(kept->blocked, NULL);
    return kept->is_rewound;
}

/* A child that has ended may have left children of its own. */
static int end_the_rest_of_the_group(void) {
    if (CALL(setpgid, 0, kept->parents_group)) return 0;
    CALL(kill, -kept->process, SIGKILL);
    return !CALL(setpgid, 0, 0);
}

static int put_back_settings(void) {
    const struct itimerval off = {{0, 0}, {0, 0}};
    long failed = syscall(CLOSE_RANGE, 0, FIRST_OWN - 1, 0) | syscall(CLOSE_RANGE, kept->next_own, ~0U, 0) | CALL(fchdir, kept->folder);
    for (int at = 0; at < kept->descriptor_count; at++)
        failed |= CALL(dup3, kept->descriptors[at].copy, kept->descriptors[at].number, kept->descriptors[at].flags) < 0;
    for (int timer = ITIMER_REAL; timer <= ITIMER_PROF; timer++) CALL(setitimer, timer, &off, NULL);
    for (int at = 0; at < SIGNALS; at++) CALL(rt_sigaction, at + 1, kept->actions[at], NULL, sizeof kept->blocked);
    return !failed && !CALL(sigaltstack, &kept->signal_stack, NULL);
}

static int is_on_the_stack(const Mapping *mapping) { return mapping->start <= kept->frame && kept->frame < mapping->end; }

static void unmap_what_is_new(void) {
    EACH(now, kept->mappings_now) {
        uintptr_t from = is_on_the_stack(now) ? now->end : now->start;
        EACH(old, kept->mappings) {
            if (old->end <= from || old->start >= now->end) continue;
            if (old->start > from) CALL(munmap, from, old->start - from);
            from = old->end;
        }
        if (from < now->end) CALL(munmap, from, now->end - from);
    }
}

/* Memory that has been moved to the place of other memory may still bear the marks of its old place, but is no longer watched. */
static int is_still_there(const Mapping *old, const Mapping *now) {
    uint64_t unprotect[3] = {most(now->start, old->start), kept->page_size, 0};
    if (now->end <= old->start || now->start >= old->end || memcmp(now->mode, old->mode, 4) || now->inode != old->inode) return 0;
    if (old->inode) return now->start - now->offset == old->start - old->offset;
    return !is_our_memory(old) || !CALL(ioctl, kept->faults, UFFDIO_WRITEPROTECT, unprotect);
}

/* Only plain memory can be mapped again. It then counts as written to. */
static int map_again(const Mapping *old, uintptr_t start, uintptr_t end) {
    if (start >= end) return 1;
    kept->rewinds_since_watch = REWINDS_PER_WATCH;
    return !memcmp(old->mode, "rw-p", 4) && !old->inode &&
           mmap((void *)start, end - start, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static int put_back_mappings(void) {
    if ((uintptr_t)CALL(brk, kept->program_break) != kept->program_break || !read_mappings(&kept->mappings_now)) return 0;
    unmap_what_is_new();
    EACH(old, kept->mappings) {
        uintptr_t from = old->start;
        EACH(now, kept->mappings_now) {
            if (!is_still_there(old, now)) continue;
            if (!map_again(old, from, now->start)) return 0;
            from = now->end;
        }
        if (!map_again(old, from, old->end)) return 0;
    }
    return 1;
}

/* For up to BATCH pages in a row, the first of which has this place in the store. */
static int put_back_pages(uintptr_t start, size_t place, size_t count) {
    const size_t size = kept->page_size, bytes = count * sizeof *kept->entries;
    size_t wanted = 0;
    if (CALL(pread64, kept->pagemap, kept->entries, bytes, start / size * sizeof *kept->entries) != (long)bytes) return 0;
    for (size_t at = 0; at < count; at++) {
        if (kept->entries[at] & IS_UNWRITTEN || kept->is_stored[place + at]) continue;
        kept->is_stored[place + at] = 1;
        kept->stored_bytes += (long)size;
        kept->from[wanted] = (struct iovec){(void *)(start + at * size), size};
        kept->to[wanted++] = (struct iovec){kept->store + (place + at) * size, size};
    }
    if (wanted && CALL(process_vm_readv, kept->holder, kept->to, wanted, kept->from, wanted, 0) != (long)(wanted * size)) return 0;
    for (size_t at = 0; at < count; at++)
        if (!(kept->entries[at] & IS_UNWRITTEN)) memcpy((void *)(start + at * size), kept->store + (place + at) * size, size);
    return 1;
}

/* Its frame must lie below `floor`, which is where the stack of the kept moment ends. */
__attribute__((noinline)) static void go_back(uintptr_t floor) {
    const size_t size = kept->page_size;
    if (!end_the_rest_of_the_group() || !put_back_settings() || !put_back_mappings()) return;
    EACH(old, kept->mappings) {
        for (uintptr_t at = most(old->start, is_on_the_stack(old) ? floor : 0); is_our_memory(old) && at < old->end; at += BATCH * size)
            if (!put_back_pages(at, old->place + (at - old->start) / size, least(BATCH, (old->end - at) / size))) return;
    }
    if (++kept->rewinds_since_watch > REWINDS_PER_WATCH) watch_writes();
    kept->is_rewound = 1;
    _longjmp(kept->moment[0], 1);
}

/* It returns from `mutandis_keep` once more, or else ends the process. */
void mutandis_rewind(void) {
    block_signals(~UINT64_C(0), NULL);
    if (kept->holder > 0 && CALL(getpid, 0) == kept->process && peak() - kept->peak < MOST_RISE && read_traits(&kept->traits_now) &&
        !memcmp(&kept->traits, &kept->traits_now, sizeof kept->traits)) {
        const uintptr_t floor = (kept->frame / kept->page_size - 1) * kept->page_size, here = (uintptr_t)&floor;
        volatile char descent[most(here, floor) - floor + kept->page_size];
        descent[0] = 0;
        go_back(floor + (uintptr_t)descent[0]);
        descent[0] = 1;
    }
    _exit(0);
}
