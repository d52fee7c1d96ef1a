/* Every operator and encoding, as C89. No mutant of it has undefined behaviour. */
#include <assert.h>
#include <stdio.h>

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SUM left + right
#define SAY(value) say(value, __LINE__)
#define NONE 0

struct bits { unsigned low : 3; };

static int say(long value, int line) { printf("%ld@%d ", value, line); return value != 0; } /* nomut */

static const char *name(int which)
{
    if (!which) return NULL;
    return which > 1 ? "many" : "";
}

static int flow(int left, int right)
{
    int round;
    for (round = NONE; round != 2; round++) /* nomut */
        if (round) SAY(left); else SAY(right);
    switch (left) { case 1 + 1: left++; break; default: --right; }
    if (SAY(left) && SAY(NONE) &&
        SAY(right)) return NONE;
    return left - SUM;
}

int main(int count, char **words)
{
    char letter = 'a', size[2 + 1];
    unsigned char small = 0xFF;
    struct bits bits = {0};
    double half = .5;
    const char *text = name(count);
    (void)words;
    bits.low += 6u;
    small >>= count;
    assert(count + 1);
    SAY(bits.low ^ small | letter & 0x0f);
    SAY(LARGER(count * 7 % 4, -count) << 2);
    SAY((long)(half * 8) + (long)sizeof(size[0] + 1) + ~count + !small);
    SAY(flow(count+-3, 5));
    puts(text ? text : "null"); /* nomut */
    return 0; /* nomut */
}
