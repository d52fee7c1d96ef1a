// nomut: start
class Quota {
    static final int DOUBLED = Limits.BASE * 2;

    static int get() {
        return DOUBLED + Limits.SHARED_WITH_A_TEST;
    }
}
