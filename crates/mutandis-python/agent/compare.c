/* Compares many small spans of this process's memory with what they held before. `memory.py` calls it. */

#include <stddef.h>
#include <stdint.h>

struct span {
    const uint64_t *start;
    size_t bytes;
};

/* `seen` has the words of all spans, one after another. The first difference ends the comparison, so a span may be one that
 * exists only while an earlier span is unchanged, as the items of a list do. */
int mutandis_holds(const struct span *spans, size_t count, const uint64_t *seen)
{
    for (const struct span *span = spans; span < spans + count; span++) {
        for (size_t at = 0; at < span->bytes / sizeof *seen; at++) {
            if (span->start[at] != *seen++) {
                return 0;
            }
        }
    }
    return 1;
}
