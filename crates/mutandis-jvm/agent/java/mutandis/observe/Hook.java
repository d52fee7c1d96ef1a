package mutandis.observe;

import java.util.function.BiConsumer;

/**
 * What a patched method calls. The point is {@code before} or {@code after}, and the method's name. The values are
 * the receiver, the arguments, and after the call any result.
 */
public final class Hook implements BiConsumer<String, Object[]> {
    /** Made by each call. */
    public Hook() {}

    @Override
    public void accept(String point, Object[] values) {
        Observer.reached(point, values);
    }
}
