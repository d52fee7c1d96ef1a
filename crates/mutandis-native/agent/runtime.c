/* Goes into every woven unit, after preprocessing, as C89 and as C++. So it has no directives, and
 * needs no header or link flag. It calls only `syscall`, since tests often replace `open` or `getenv`.
 * src/switch.rs describes the mapped file. */

extern long __mut_syscall(long, ...) __asm__("syscall") __attribute__((__nothrow__, __visibility__("default")));
extern int *__mut_errno(void) __asm__("__errno_location") __attribute__((__nothrow__, __visibility__("default")));
extern char **__mut_environ __asm__("environ") __attribute__((__visibility__("default")));

enum {
    __mut_slot_count, __mut_wanted, __mut_known, __mut_lap_limit, __mut_longest_loop, __mut_looped,
    __mut_grace, __mut_log_room, __mut_logged, __mut_usual_laps = 16, __mut_entered = __mut_usual_laps + 4096,
    __mut_slots = __mut_entered + 4096
};

enum { __mut_relaxed = 0, __mut_acquire = 2, __mut_release = 3 };

/* Shared by the units of one program or library. */
__attribute__((__weak__, __visibility__("hidden"))) unsigned long *__mut_switch;

/* 0 until the site first runs, 1 if it is off, and otherwise its place in the switch. */
static unsigned __mut_states[__mut_sites];

__attribute__((__nothrow__)) static const char *__mut_find_path(void)
{
    static const char name[] = "MUTANDIS_SWITCH=";
    char **entry;
    unsigned at;
    for (entry = __mut_environ; !__mut_path[0] && entry && *entry; entry++) {
        for (at = 0; name[at] && (*entry)[at] == name[at]; at++) {
        }
        if (!name[at]) {
            return *entry + at;
        }
    }
    return __mut_path;
}

__attribute__((__nothrow__)) static unsigned long *__mut_open(void)
{
    static unsigned long absent[__mut_usual_laps];
    unsigned long *mapped = __atomic_load_n(&__mut_switch, __mut_acquire);
    if (!mapped && !__mut_environ && !__mut_path[0]) {
        return absent; /* The loader is still at work, and the environment comes later. */
    }
    if (!mapped) {
        int saved = *__mut_errno();
        const char *path = __mut_find_path();
        long file = path[0] ? __mut_syscall(__mut_openat, -100L, path, 2L) : -1;
        mapped = absent;
        if (file >= 0) {
            long address = __mut_syscall(__mut_mmap, 0L, __mut_syscall(__mut_lseek, file, 0L, 2L), 3L, 1L, file, 0L);
            mapped = address == -1 ? absent : (unsigned long *)address;
            __mut_syscall(__mut_close, file);
        }
        __atomic_store_n(&__mut_switch, mapped, __mut_release);
        *__mut_errno() = saved;
    }
    return mapped;
}

__attribute__((__constructor__)) static void __mut_start(void)
{
    unsigned long *shared = __mut_open(), at;
    for (at = 0; shared[__mut_wanted] && at < __mut_sites; at++) {
        if (__mut_keys[at] == shared[__mut_wanted]) {
            shared[__mut_known] = 1;
        }
    }
    if (shared[__mut_log_room] && (at = __atomic_fetch_add(shared + __mut_logged, 1, __mut_relaxed)) < shared[__mut_log_room]) {
        shared[__mut_slots + 2 * at] = (unsigned long)__mut_syscall(__mut_getpid);
        shared[__mut_slots + 2 * at + 1] = __mut_unit;
    }
}

/* Counts a hit, and says whether the mutant is on. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static int __mut_hit(unsigned site) /* throw() */
{
    unsigned long *shared = __mut_open(), count = shared[__mut_slot_count], at, *slot;
    unsigned state = __atomic_load_n(__mut_states + site, __mut_relaxed);
    if (!state) {
        state = 1;
        for (at = __mut_keys[site]; count && *(slot = shared + __mut_slots + 3 * (at & (count - 1))); at++) {
            if (slot[0] == __mut_keys[site]) {
                state = slot[1] ? (unsigned)(slot - shared) : 1;
                break;
            }
        }
        __atomic_store_n(__mut_states + site, state, __mut_relaxed);
    }
    if (state == 1) {
        return 0;
    }
    shared[state + 2]++;
    return shared[state + 1] == 2;
}

/* Whether this process has noted an entry into the functions of each slot. */
static unsigned char __mut_noted[4096];

__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static void __mut_enter(unsigned slot)
{
    unsigned long *shared = __mut_open();
    if (shared[__mut_slot_count]) {
        shared[__mut_entered + slot] = 1;
    }
    __atomic_store_n(__mut_noted + slot, 1, __mut_relaxed);
}

/* Called every 1,024 laps of one run of a loop. Returns what the next call needs as its `deadline`. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static unsigned long __mut_lap(unsigned loop, unsigned long laps, unsigned long deadline)
{
    unsigned long *shared = __mut_open(), *usual = shared + __mut_usual_laps + loop, now, clock[2] = {0, 0};
    if (!shared[__mut_slot_count]) {
        return 0;
    }
    if (!shared[__mut_lap_limit]) {
        *usual = laps > *usual ? laps : *usual;
        shared[__mut_longest_loop] = laps > shared[__mut_longest_loop] ? laps : shared[__mut_longest_loop];
        return 0;
    }
    if (laps < shared[__mut_lap_limit] || laps < *usual * 1000) {
        return 0;
    }
    __mut_syscall(__mut_clock, 1L, clock);
    now = clock[0] * 1000 + clock[1] / 1000000;
    deadline = deadline ? deadline : now + shared[__mut_grace];
    if (now >= deadline) {
        shared[__mut_looped] = 1;
        __mut_syscall(__mut_exit, 1L);
    }
    return deadline;
}
