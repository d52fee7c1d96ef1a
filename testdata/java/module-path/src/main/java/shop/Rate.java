package shop;

import java.util.ServiceLoader;

public interface Rate {
    int CONSTANT = 2 + 1;

    int of(int price);

    /** On the class path, there is no such service. */
    static int total(int price) {
        return ServiceLoader.load(Rate.class).findFirst().map(rate -> rate.of(price)).orElse(6);
    }

    static int unchecked(int price) { return price + 1; }

    class Usual implements Rate {
        @Override public int of(int price) { return price + CONSTANT; }
    }
}
