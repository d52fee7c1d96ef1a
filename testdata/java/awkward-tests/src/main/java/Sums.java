class Sums {
    static int inReplacedWorld(int a) { return a + 1; }
    static int onlyUnderSurefire(int a) { return a + 1; }
    static int checkedUnderSurefire(int a) { return a + 1; }
    static int checkedInALastCase(int a) { return a + 1; }
    static int checkedInASkippedCase(int a) { return a + 1; }
    static int unchecked(int a) { return a + 1; }
    static int neverRun(int a) { return a + 1; }
}
