package audiences;

import java.util.ArrayList;
import java.util.List;

/** Each of these classes has one mutant, which runs as the class loads. */
final class Loaded {
    static int two = 2;

    static class Unchecked {
        static final List<Integer> SIZES = new ArrayList<>();

        static {
            SIZES.add(two * 3);
        }
    }

    enum UncheckedEnum {
        ONLY(two * 4);

        UncheckedEnum(int size) {}
    }

    enum ByName {
        ONLY(two * 5);

        public final int size;

        ByName(int size) {
            this.size = size;
        }
    }

    static class Copied {
        static int size = two * 6;
    }

    static class Inherited {
        static int size = two * 7;
    }

    static class Reflected {
        static int size = two * 8;
    }

    static class Handled {
        static int size = two * 9;
    }

    static class HandedOn {
        static int[] sizes = {two * 10};
    }

    static class Bundled {
        static int size = two * 11;
    }

    static class InAFixture {
        static int size = two * 12;
    }

    static class Leaking {
        static int size = two * 13;
    }

    static class FoundByALibrary {
        static int size = two * 14;
    }

    static class Enabling {
        static boolean isSupported = two - 2 > 0;
    }

    static class EnablingThroughAFixture {
        static boolean isSupported = two - 2 > 0;
    }

    static class BundledEarly {
        static int size = two * 15;
    }

    static class FillsItsNest {
        static {
            Nested.size = two * 16;
        }

        static class Nested {
            static int size;
        }
    }

    static class ResetThroughAnAlias {
        static int[] sizes = {two * 17};
    }

    static class ResetByReflection {
        static int size = two * 18;
    }

    static class Registering {
        static {
            if (two - 2 > 0) {
                System.setProperty("audiences.registered", "yes");
            }
        }
    }
}
