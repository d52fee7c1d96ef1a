package shop;

class Cart {
    static int outer(int a) { return a + a; }
    static int inner(int a) { return a + a; }
    static int other(int a) { return a + a; }
    static int unchosen(int a) { return a + a; }
}
