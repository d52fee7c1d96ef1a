final class Sums {
    static int besideThem(int n) { return n * 3; }
    static int inABuffer(int n) { return n * 3; }
    static int throughAnAlias(int n) { return n * 3; }
    static int inASocket(int n) { return n * 3; }
    static boolean interrupts(int n) { return n * 3 == 12; }
    static int inAnOption(int n) { return n * 3; }
    static boolean interruptsAWaiter(int n) { return n * 3 == 12; }
    static int afterThem(int n) { return n * 3; }
}
