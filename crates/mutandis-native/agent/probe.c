/* Goes before a probed file, as C or as C++. It includes no header, since the file may still have to
 * choose their features. It keeps no file open, and leaves `errno` as it was. */
#ifndef __MUT_PROBE
#define __MUT_PROBE
#define __MUT_LIBC(name) __asm__(name) __attribute__((__visibility__("default")))
#define __MUT_OWN __attribute__((__unused__)) static

extern int __mut_open(const char *, int, ...) __MUT_LIBC("open");
extern int __mut_close(int) __MUT_LIBC("close");
extern long __mut_write(int, const void *, unsigned long) __MUT_LIBC("write");
extern long __mut_pread(int, void *, unsigned long, long) __MUT_LIBC("pread");
extern int __mut_format(char *, unsigned long, const char *, ...) __MUT_LIBC("snprintf");
extern int *__mut_errno(void) __MUT_LIBC("__errno_location");

enum { __mut_room = 4096, __mut_shown = 40, __mut_most = 1000, __mut_appending = 02001, __mut_at_the_site = 100 };

struct __mut_state {
    char line[__mut_room + 8];
    unsigned used, visits, calls, nearness;
    unsigned long digest;
};

/* A header's probes, in whichever unit, share it. */
__attribute__((__weak__)) __thread struct __mut_state __mut;

__MUT_OWN void __mut_put(const char *text)
{
    while (*text && __mut.used < __mut_room) {
        __mut.line[__mut.used++] = *text++;
    }
}

__MUT_OWN void __mut_put_number(long number, int is_signed)
{
    char digits[24];
    __mut_format(digits, sizeof digits, is_signed ? "%ld" : "%lu", number);
    __mut_put(digits);
}

__MUT_OWN void __mut_put_real(double number)
{
    char digits[32];
    int at;
    __mut_format(digits, sizeof digits, "%.17g", number);
    for (at = 0; digits[at]; at++) {
        digits[at] = digits[at] == ',' ? '.' : digits[at];
    }
    __mut_put(digits);
}

/* Each byte becomes one letter. The kernel does the reading, so a pointer to no string does no harm.
 * Returns whether the string has at most `most` bytes. */
__MUT_OWN int __mut_put_text(const char *text, long most)
{
    unsigned char bytes[512];
    int saved = *__mut_errno(), memory = __mut_open("/proc/self/mem", 0);
    long at, count = __mut_pread(memory, bytes, sizeof bytes, (long)text);
    __mut_close(memory);
    *__mut_errno() = saved;
    for (at = 0; at < count && at < most && bytes[at]; at++) {
        unsigned char byte = bytes[at];
        char plain[3] = {0, 0, 0};
        plain[0] = (char)(byte < 0x80 ? byte : 0xc0 | byte >> 6);
        plain[1] = (char)(byte < 0x80 ? 0 : byte & 0xbf);
        __mut_put(byte == '\\' ? "\\\\" : byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : plain);
    }
    return at < count && !bytes[at];
}

/* Appends the line to a file in the copy's home, if it is wanted and the file is there. */
__MUT_OWN void __mut_log(const char *path, int is_wanted)
{
    int saved = *__mut_errno(), file = is_wanted ? __mut_open(path, __mut_appending) : -1;
    __mut.line[__mut.used++] = '\n';
    if (file >= 0) {
        __mut_write(file, __mut.line, __mut.used);
        __mut_close(file);
    }
    __mut.used = 0;
    *__mut_errno() = saved;
}

__MUT_OWN void __mut_show_text(const char *text)
{
    __mut_put(text ? "\"" : "NULL");
    __mut_put(!text ? "" : __mut_put_text(text, __mut_shown) ? "\"" : "...");
}

/* Ends a line that began with `before`. */
__MUT_OWN void __mut_before(void)
{
    __mut.nearness = __mut_at_the_site;
    if (++__mut.visits == __mut_most + 1) {
        __mut.used = 0;
        __mut_put("more");
    }
    __mut_log(__MUT_HOME "/mutandis-probe", __mut.visits <= __mut_most + 1);
}

/* Gives its value back. A pointer that is not null has no digest, since it differs from run to run. */
__MUT_OWN long __mut_after(int sort, long value)
{
    int turn, is_address = sort == 'p' && value;
    if (__mut.visits > __mut_most) {
        return value;
    }
    __mut.digest = __mut.digest * 31 + (unsigned long)(is_address ? 1 : value) + 1;
    __mut_put("after");
    for (turn = 0; turn < 2; turn++) {
        __mut_put("\t");
        if (sort == 'p' || sort == 'b') {
            __mut_put(sort == 'b' ? (value ? "true" : "false") : !value ? "NULL" : turn ? "a pointer" : "");
        } else {
            __mut_put_number(value, sort == 's');
        }
    }
    __mut_log(__MUT_HOME "/mutandis-probe", 1);
    return value;
}

__MUT_OWN double __mut_after_real(double value)
{
    unsigned long bits;
    if (__mut.visits > __mut_most) {
        return value;
    }
    __builtin_memcpy(&bits, &value, sizeof bits);
    __mut.digest = __mut.digest * 31 + bits + 1;
    __mut_put("after\t");
    __mut_put_real(value);
    __mut_put("\t");
    __mut_put_real(value);
    __mut_log(__MUT_HOME "/mutandis-probe", 1);
    return value;
}

/* These add a value of a call, with its form and its kind. */
__MUT_OWN void __mut_value(const char *form, const char *kind)
{
    __mut_put("\t");
    __mut_put(form);
    __mut_put("\t");
    __mut_put(kind);
    __mut_put("\t");
}

__MUT_OWN void __mut_text_value(const char *text)
{
    unsigned start = __mut.used;
    __mut_value(text ? "text" : "null", "text");
    if (text && !__mut_put_text(text, 500)) {
        __mut.used = start;
        __mut_value("object", "text");
    }
}

/* Ends a line that began with `call`. */
__MUT_OWN void __mut_called(void)
{
    __mut_log(__MUT_HOME "/mutandis-calls", ++__mut.calls <= __mut_most);
}
#endif
