extern "C" int calls;

enum Flags { none, some };
static int operator&(Flags, Flags) { return 7; } // nomut
struct Counted { operator bool() const { return !++calls; } }; // nomut
static int start() { calls++; return 0; } // nomut
static thread_local int lazy = start(); // nomut
struct Box { int value; int same_member() const; };

int Box::same_member() const { return value; } // 0 is returned
extern "C" int through_a_box() { return Box().same_member(); } // nomut
extern "C" int overloaded_sign(Flags a, Flags b) { return a | b; } // | becomes
extern "C" int converted(int a) { Counted object = {}; return object ? 1 : a; } // object is always
extern "C" int constructs_a_variable() { return lazy; } // 0 is returned
