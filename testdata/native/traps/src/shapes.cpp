#include "shapes.hpp"

int uses_them(int a, int b) { return fails_in_one_unit(also_in_a_test_object(a, b), fits_in_every_unit(a, b)); }

int sized()
{
    const int size = 3 + 2;
    char bytes[size];
    return sizeof bytes;
}
