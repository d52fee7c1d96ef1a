package core;

public final class Rates {
    public static int standard() {
        return 1 + 2;
    }
}
