#include "../numbers.hpp"

extern "C" int narrow_is_right(int);
extern "C" const int shared;

int main() { return !(is_right() && narrow_is_right(200) && shared == 13 && read_by_a_test == 3 && twice_read() == 8); }
