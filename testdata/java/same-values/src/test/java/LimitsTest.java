import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class LimitsTest {
    @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
    @interface Size {
        int value();
    }

    @Size(Limits.IN_AN_ANNOTATION)
    static class Sized {}

    @Test
    public void constantsOfOtherFiles() {
        assertEquals(4 + Limits.SHARED_WITH_A_TEST, Quota.get());
        org.junit.Assert.assertThrows(ArithmeticException.class, () -> Math.floorDiv(1, Limits.CHECKED_BY_A_TEST - 5));
        assertEquals(9, Sized.class.getAnnotation(Size.class).value());
    }
}
