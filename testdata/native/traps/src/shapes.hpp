#pragma once

template <class T> T fails_in_one_unit(T a, T b) { return a + b; }
template <class T> T fits_in_every_unit(T a, T b) { return a + b; }
inline int also_in_a_test_object(int a, int b) { return a + b; }
constexpr int at_compile_time(int a, int b) { return a + b; }

int uses_them(int a, int b);
int sized();
