package four;

/** Each function is checked by the test of its name, and by no other. */
class Marks {
    static int plain(int a) { return a + 1; }
    static int slow(int a) { return a + 1; }
    static int ignored(int a) { return a + 1; }
    static int member(int a) { return a + 1; }
    static int each(int a) { return a + 1; }
    static int later(int a) { return a + 1; }
}
