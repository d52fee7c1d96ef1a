package traps;

/** The test that copies this constant never names the one that it comes from. */
interface Derived {
    int MORE = Traps.CONSTANT + 1;
}
