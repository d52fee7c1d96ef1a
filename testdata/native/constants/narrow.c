static const unsigned char widened = 200; // caught warm
static const unsigned char kept_narrow = 20; // caught compiled
const int shared = 13; // caught compiled

int narrow_is_right(int expected)
{
    __auto_type copy = kept_narrow;
    return widened == expected && sizeof copy == sizeof(char) && copy * 10 == expected;
}
