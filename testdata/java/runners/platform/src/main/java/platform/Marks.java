package platform;

/** Each function is checked by the test of its name, and by no other. */
class Marks {
    static int plain(int a) { return a + 1; }
    static int slow(int a) { return a + 1; }
    static int filtered(int a) { return a + 1; }
    static int reenabled(int a) { return a + 1; }
    static int nested(int a) { return a + 1; }
    static int other(int a) { return a + 1; }
    static int excluded(int a) { return a + 1; }
}
