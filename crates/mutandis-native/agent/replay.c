/* Goes after a probed file, and before `__mut_call`, which calls its functions by number. A test program
 * that holds the file then names itself, or with MUTANDIS_REPLAY set, serves as a replayer instead.
 * A request is a function's number and its arguments: numbers, `n` for null, or `x` and a string,
 * with two letters from `a` to `p` for each byte. */

extern long __mut_read(int, void *, unsigned long) __MUT_LIBC("read");
extern long __mut_readlink(const char *, char *, unsigned long) __MUT_LIBC("readlink");
extern char *__mut_getenv(const char *) __MUT_LIBC("getenv");
extern int __mut_fork(void) __MUT_LIBC("fork");
extern int __mut_waitpid(int, int *, int) __MUT_LIBC("waitpid");
extern unsigned __mut_ualarm(unsigned, unsigned) __MUT_LIBC("ualarm");
extern void __mut_exit(int) __MUT_LIBC("_exit");
extern unsigned long __mut_strtoul(const char *, char **, int) __MUT_LIBC("strtoul");
extern double __mut_strtod(const char *, char **) __MUT_LIBC("strtod");

enum { __mut_requests = 3, __mut_replies = 4, __mut_finished = 77, __mut_alarm = 14, __mut_microseconds = 200000 };

static char __mut_request[1 << 16], *__mut_next;

static void __mut_call(long function);

__MUT_OWN long __mut_take_number(void)
{
    return (long)__mut_strtoul(__mut_next, &__mut_next, 10);
}

__MUT_OWN double __mut_take_real(void)
{
    return __mut_strtod(__mut_next, &__mut_next);
}

/* The string takes the place of its digits, and zeros follow it, so that a read past its end finds nothing. */
__MUT_OWN const char *__mut_take_text(void)
{
    char *text = __mut_next, *end = text;
    __mut_next += 2;
    if (text[1] == 'n') {
        return 0;
    }
    for (; *__mut_next > ' '; __mut_next += 2) {
        *end++ = (char)((__mut_next[0] - 'a') << 4 | (__mut_next[1] - 'a'));
    }
    __builtin_memset(end, 0, (unsigned long)(__mut_next - end));
    return text;
}

__MUT_OWN void __mut_did(const char *effect)
{
    __mut_put("did\t");
    __mut_put_number(__mut.nearness, 0);
    __mut_put("\t");
    if (__mut.digest) {
        __mut_put_number((long)__mut.digest, 0);
    }
    __mut_put("\t");
    __mut_put(effect);
}

static void __mut_reply(const char *end)
{
    __mut_put(end);
    __mut_write(__mut_replies, __mut.line, __mut.used);
    __mut.used = __mut.nearness = 0;
    __mut.digest = 0;
}

#ifdef __cpp_exceptions
extern const char **__mut_thrown_type(void) __MUT_LIBC("__cxa_current_exception_type");
extern char *__mut_demangle(const char *, char *, unsigned long *, int *) __MUT_LIBC("__cxa_demangle");
#endif

static void __mut_attempt(long function)
{
#ifdef __cpp_exceptions
    try {
        __mut_call(function);
    } catch (...) {
        const char *name = __mut_demangle(__mut_thrown_type()[1], 0, 0, 0);
        __mut_did(name ? "threw\t" : "invalid");
        __mut_put(name ? name : "");
        __mut_put("\t");
    }
#else
    __mut_call(function);
#endif
}

/* Each request gets a process of its own, which may crash. */
static void __mut_replay(long length)
{
    int status = 0, child = __mut_fork();
    if (child == 0) {
        __mut_ualarm(__mut_microseconds, 0);
        for (__mut_next = __mut_request; __mut_next < __mut_request + length && *__mut_next == 'c'; __mut_next++) {
            __mut_next += sizeof "call";
            __mut_attempt(__mut_take_number());
            __mut_reply("\n");
            while (*__mut_next != '\n') {
                __mut_next++;
            }
        }
        __mut_exit(__mut_finished);
    }
    __mut_waitpid(child, &status, 0);
    if (child > 0 && status != __mut_finished << 8 && status != __mut_alarm) {
        __mut_did("crashed\n");
    }
    __mut_reply("done\n");
}

static int __mut_serve(void)
{
    long length = 0, count;
    if (!__mut_getenv("MUTANDIS_REPLAY")) {
        const char *libraries = __mut_getenv("LD_LIBRARY_PATH");
        __mut_readlink("/proc/self/exe", __mut_request, __mut_room);
        __mut_put("program\t");
        __mut_put(__mut_request);
        __mut_put("\t");
        __mut_put(libraries ? libraries : "");
        __mut_log(__MUT_HOME "/mutandis-calls", 1);
        return 0;
    }
    __mut_reply("ready\n");
    while ((count = __mut_read(__mut_requests, __mut_request + length, sizeof __mut_request - (unsigned long)length)) > 0) {
        length += count;
        if (length >= 4 && !__builtin_memcmp(__mut_request + length - 4, "go\t\n", 4)) {
            __mut_replay(length);
            length = 0;
        }
    }
    __mut_exit(0);
    return 0;
}

/* In C++ this comes after the file's own variables have their values, which a constructor would not. */
#ifdef __cplusplus
__MUT_OWN int __mut_served = __mut_serve();
#else
__attribute__((__constructor__)) static void __mut_start(void)
{
    __mut_serve();
}
#endif
