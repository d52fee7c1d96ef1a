/* Goes into every woven unit, after preprocessing, as C89 and as C++. So it has no directives, and
 * needs no header or link flag. It calls only `syscall`, since tests often replace `open` or `getenv`.
 * src/switch.rs describes the mapped file. */

extern long __mut_syscall(long, ...) __asm__("syscall") __attribute__((__nothrow__, __visibility__("default")));
extern int *__mut_errno(void) __asm__("__errno_location") __attribute__((__nothrow__, __visibility__("default")));
extern char **__mut_environ __asm__("environ") __attribute__((__visibility__("default")));

/* pause.c defines it. So it is absent from a process that does not have the library for tests. */
extern void __mut_pause(unsigned long) __asm__("mutandis_pause") __attribute__((__weak__, __nothrow__, __visibility__("default")));

/* The words of the switch, and those of one site's slot in it. */
enum {
    __mut_slot_count, __mut_wanted, __mut_known, __mut_log_room, __mut_logged, __mut_most_hits, __mut_most_watched,
    __mut_watching, __mut_runner, __mut_entered = 16, __mut_functions = 4096,
    __mut_slots = __mut_entered + __mut_functions
};
enum { __mut_key, __mut_mode, __mut_hits, __mut_watched, __mut_unchanged, __mut_first_change, __mut_slot_size };

/* The modes of a slot, the states of a site, and the states of a region. */
enum { __mut_mode_on = 1, __mut_mode_pause };
enum { __mut_off = 1, __mut_on_uncounted };
enum { __mut_plain = 1, __mut_woven };

enum { __mut_relaxed = 0, __mut_acquire = 2, __mut_release = 3 };

/* Shared by the units of one program or library. */
__attribute__((__weak__, __visibility__("hidden"))) unsigned long *__mut_switch;

/* 0 until the site is first looked up. Then it is one of the states above, or else its place in the switch. */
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
    static unsigned long absent[__mut_entered];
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

/* A region is a function's body or a loop. Its entry in `__mut_regions` has its first site, the end of its sites, and the
 * slot of its function. Its state is 0 until it first runs, and for as long as one of its sites is watched. */
enum { __mut_region_count = sizeof __mut_regions / sizeof *__mut_regions };
static unsigned char __mut_region_states[__mut_region_count], __mut_is_hot[__mut_region_count];
static unsigned __mut_sites_off[__mut_region_count];

/* Gives the site's slot, unless the site is off. A site that is once seen to be off stays so in this process. */
__attribute__((__nothrow__, __no_sanitize_thread__)) static unsigned long *__mut_slot(unsigned site)
{
    unsigned long *shared = __mut_switch, count, at, *slot;
    unsigned state = __atomic_load_n(__mut_states + site, __mut_relaxed);
    if (state > __mut_on_uncounted && shared && (shared[__mut_watching] || shared[state + __mut_mode] == __mut_mode_on)) {
        return shared + state;
    }
    if (state == __mut_off) {
        return 0;
    }
    shared = __mut_open();
    count = shared[__mut_slot_count];
    for (at = __mut_keys[site]; count && *(slot = shared + __mut_slots + __mut_slot_size * (at & (count - 1))); at++) {
        if (slot[__mut_key] == __mut_keys[site] && (shared[__mut_watching] || slot[__mut_mode] == __mut_mode_on)) {
            __atomic_store_n(__mut_states + site, state ? state : (unsigned)(slot - shared), __mut_relaxed);
            return slot;
        }
    }
    __atomic_store_n(__mut_states + site, __mut_off, __mut_relaxed);
    return 0;
}

/* Notes that the mutant would change a value here. A hot site is then no longer watched, so that it runs at full speed. */
__attribute__((__nothrow__, __no_sanitize_thread__)) static void __mut_change(unsigned site, unsigned long *slot)
{
    unsigned long *shared = __mut_switch, now[2] = {0, 1};
    unsigned region;
    if (!slot[__mut_first_change]) {
        int saved = *__mut_errno();
        __mut_syscall(__mut_clock, 1L, now);
        slot[__mut_first_change] = now[0] * 1000000000 + now[1];
        if (slot[__mut_mode] == __mut_mode_pause && __mut_pause) {
            __mut_pause(shared[__mut_runner]);
        }
        *__mut_errno() = saved;
    }
    /* After a pause, this may be a fork in which the mutant is on. */
    if (slot[__mut_mode] != __mut_mode_on && slot[__mut_watched] >= shared[__mut_most_hits]) {
        __atomic_store_n(__mut_states + site, __mut_off, __mut_relaxed);
        for (region = 0; region < __mut_region_count; region++) {
            __mut_is_hot[region] |= __mut_regions[region][0] <= site && site < __mut_regions[region][1];
        }
    }
}

/* Counts a hit of a site that is on, and says whether it is. */
__attribute__((__nothrow__, __no_sanitize_thread__)) static int __mut_count(unsigned site, unsigned long *slot)
{
    if (slot[__mut_mode] != __mut_mode_on) {
        return 0;
    }
    if (++slot[__mut_hits] >= __mut_switch[__mut_most_hits]) {
        __atomic_store_n(__mut_states + site, __mut_on_uncounted, __mut_relaxed);
    }
    return 1;
}

/* Counts a hit of a watched site, and says whether it is to compare values. So the hit is a change if the comparison crashes. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static int __mut_watch(unsigned site) /* throw() */
{
    unsigned long *slot = __mut_states[site] == __mut_on_uncounted ? 0 : __mut_slot(site);
    if (!slot || slot[__mut_mode] == __mut_mode_on) {
        return 0;
    }
    return __atomic_fetch_add(slot + __mut_watched, 1, __mut_relaxed) < __mut_switch[__mut_most_watched] && !slot[__mut_first_change];
}

/* Follows that call and any comparison, and says whether the mutant is on. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static int __mut_compared(unsigned site, int is_same) /* throw() */
{
    unsigned long *slot;
    if (__mut_states[site] == __mut_on_uncounted) {
        return 1;
    }
    slot = __mut_slot(site);
    if (slot && is_same) {
        __atomic_fetch_add(slot + __mut_unchanged, 1, __mut_relaxed);
    } else if (slot && slot[__mut_mode] != __mut_mode_on) {
        __mut_change(site, slot);
    }
    return slot && __mut_count(site, slot);
}

/* Both of those, for a site at which every hit counts as a change. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static int __mut_hit(unsigned site) /* throw() */
{
    return __mut_states[site] == __mut_on_uncounted || (__mut_watch(site), __mut_compared(site, 0));
}

/* Notes an entry, and says whether all of the region's sites are off, so that its plain copy can run. */
__attribute__((__nothrow__, __noinline__, __unused__, __no_sanitize_thread__)) static int __mut_enter(unsigned region)
{
    unsigned long *shared = __mut_open(), *slot;
    const unsigned *entry = __mut_regions[region];
    unsigned site = entry[0] + __mut_sites_off[region];
    if (shared[__mut_slot_count] && entry[2] < __mut_functions) {
        shared[__mut_entered + entry[2]] = 1;
    }
    for (; site < entry[1]; site++) {
        /* A site that seldom runs, and is known to change a value, must not keep a hot region from its plain copy. */
        slot = __mut_slot(site);
        if (slot && !(shared[__mut_watching] && __mut_is_hot[region] && slot[__mut_first_change])) {
            break;
        }
        __atomic_store_n(__mut_states + site, __mut_off, __mut_relaxed);
    }
    __mut_sites_off[region] = site - entry[0];
    if (site == entry[1] || !shared[__mut_watching]) {
        __atomic_store_n(__mut_region_states + region, site == entry[1] ? __mut_plain : __mut_woven, __mut_relaxed);
    }
    return site == entry[1];
}
