/* What the weaver writes before runtime.c in each unit, with sample values, for the linter. */

static const unsigned long __mut_keys[] = {1};
static const unsigned long __mut_unit = 1;
static const unsigned __mut_regions[][3] = {{0, 1, 0}};
static const char __mut_path[] = "";
enum { __mut_sites = 1, __mut_openat, __mut_lseek, __mut_mmap, __mut_close, __mut_clock, __mut_getpid };
