package driver;

import java.lang.reflect.InvocationTargetException;

// nomut: start
public class Driver {
    private static int fuel;

    public static boolean hasFuel() {
        if (fuel-- < 0) throw new AssertionError();
        return true;
    }

    /** A hash of what a sample does. */
    public static String transcript(Class<?> sample) throws ReflectiveOperationException {
        StringBuilder line = new StringBuilder();
        for (int n : new int[] {0, 1, 2, 3, 7, -1}) {
            fuel = 50;
            try {
                line.append(sample.getMethod("transcript", int.class).invoke(null, n));
            } catch (InvocationTargetException thrown) {
                line.append(thrown.getCause().getClass());
            }
        }
        return Integer.toHexString(line.toString().hashCode());
    }

    public static void main(String[] packages) throws ReflectiveOperationException {
        for (String name : packages) System.out.println(transcript(Class.forName(name + ".Sample")));
    }
}
