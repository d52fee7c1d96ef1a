package shop;

import java.util.ArrayList;
import java.util.List;

/** Prices are in cents. */
public class Cart {
    private static final int FREE_SHIPPING_FROM = 5000;

    private record Line(String product, int price, int quantity) {}

    private final List<Line> lines = new ArrayList<>();

    public void add(String product, int price, int quantity) {
        if (quantity <= 0) {
            throw new IllegalArgumentException();
        }
        lines.add(new Line(product, price, quantity));
    }

    public int total(int percentOff) {
        int subtotal = lines.stream().mapToInt(line -> line.price() * line.quantity()).sum();
        int goods = subtotal - subtotal * percentOff / 100;
        return goods + shipping(goods);
    }

    private static int shipping(int goods) {
        return goods >= FREE_SHIPPING_FROM ? 0 : 490;
    }
}
