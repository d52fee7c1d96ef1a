package ng;

/** Each function is checked by the test of its name, and by no other. */
class Marks {
    static int plain(int a) { return a + 1; }
    static int slow(int a) { return a + 1; }
    static int dependent(int a) { return a + 1; }
    static int hidden(int a) { return a + 1; }
    static int soft(int a) { return a + 1; }
}
