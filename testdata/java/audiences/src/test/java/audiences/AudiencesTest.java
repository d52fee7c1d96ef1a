package audiences;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.util.ListResourceBundle;
import java.util.Locale;
import java.util.ResourceBundle;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledIf;

// Classes and methods run in the order of their names.

class Copy {
    static final int SIZE = Loaded.Copied.size;
}

class CopyOfTheCopy {
    static final int SIZE = Copy.SIZE;
}

class LoadsABundle {
    static final boolean HAS_A_SIZE = ResourceBundle.getBundle("audiences.A_FirstUseTest$EarlyTexts", Locale.ROOT).containsKey("size");
}

class Heir extends Loaded.Inherited {}

class Handles {
    static MethodHandle size;
}

class Holder {
    static int[] sizes;
    static int size;
}

class Alias {
    static int[] sizes;
}

/** These initialise the classes, and check nothing. */
class A_FirstUseTest {
    public static class Texts extends ListResourceBundle {
        @Override
        protected Object[][] getContents() {
            return new Object[][] {{"size", Loaded.Bundled.size}};
        }
    }

    public static class EarlyTexts extends ListResourceBundle {
        @Override
        protected Object[][] getContents() {
            return new Object[][] {{"size", Loaded.BundledEarly.size}};
        }
    }

    @Test void initialises() throws ClassNotFoundException {
        for (String name : "Unchecked UncheckedEnum ByName Copied Inherited Reflected Handled InAFixture FillsItsNest Registering".split(" ")) {
            Class.forName("audiences.Loaded$" + name);
        }
        Class.forName("audiences.CopyOfTheCopy");
        Class.forName("audiences.LoadsABundle");
    }

    @Test void keepsAHandle() throws ReflectiveOperationException {
        Handles.size = MethodHandles.lookup().findStaticGetter(Class.forName("audiences.Loaded$Handled"), "size", int.class);
    }

    @Test void handsOn() {
        Holder.sizes = Loaded.HandedOn.sizes;
    }

    @Test void keepsAnAlias() {
        Alias.sizes = Loaded.ResetThroughAnAlias.sizes;
    }

    @Test void leaks() {
        Holder.size = Loaded.Leaking.size;
    }

    @Test void loadsABundle() {
        assertNotNull(ResourceBundle.getBundle("audiences.A_FirstUseTest$Texts", Locale.ROOT).getObject("size"));
    }
}

/** None of these enters a method of the class whose mutant it catches. */
class B_LaterUseTest {
    @Test void readsACopy() {
        assertEquals(12, CopyOfTheCopy.SIZE);
    }

    @Test void readsThroughASubclass() {
        assertEquals(14, Heir.size);
    }

    @Test @SuppressWarnings({"unchecked", "rawtypes"}) void findsAConstantByName() throws ReflectiveOperationException {
        Class type = Class.forName("audiences.Loaded$ByName");
        assertEquals(10, type.getField("size").get(Enum.valueOf(type, "ONLY")));
    }

    @Test void reflects() throws ReflectiveOperationException {
        assertEquals(16, Class.forName("audiences.Loaded$Reflected").getDeclaredField("size").get(null));
    }

    @Test void usesTheHandle() throws Throwable {
        assertEquals(18, (int) Handles.size.invoke());
    }

    @Test void findsWhatWasHandedOn() {
        assertEquals(20, Holder.sizes[0]);
    }

    @Test void findsWhatWasLeaked() {
        assertEquals(26, Holder.size);
    }

    @Test void readsTheBundle() {
        assertEquals(22, ResourceBundle.getBundle("audiences.A_FirstUseTest$Texts", Locale.ROOT).getObject("size"));
    }

    @Test void readsTheEarlyBundle() {
        assertEquals(30, ResourceBundle.getBundle("audiences.A_FirstUseTest$EarlyTexts", Locale.ROOT).getObject("size"));
    }

    @Test void readsTheNest() {
        assertEquals(32, Loaded.FillsItsNest.Nested.size);
    }

    @Test void usesTheSystemLoader() throws ReflectiveOperationException {
        Field size = Class.forName("audiences.Loaded$FoundByALibrary", true, ClassLoader.getSystemClassLoader()).getDeclaredField("size");
        size.setAccessible(true);
        assertEquals(28, size.get(null));
        assertTrue(Loaded.FoundByALibrary.size >= 0);
    }

    static boolean isSupported() {
        return Loaded.Enabling.isSupported;
    }

    @Test @EnabledIf("isSupported") void isEnabledByTheMutant() {
        fail();
    }

    @Test @Disabled void isNeverEnabled() {}

    @Test void findsNothingRegistered() {
        assertNull(System.getProperty("audiences.registered"));
    }
}

/** Each of these hides a mutant from a later test, and usually changes nothing. */
class B_ResettingTest {
    @Test void throughAnAlias() {
        Alias.sizes[0] = 34;
    }

    @Test void byReflection() throws ReflectiveOperationException {
        Class.forName("audiences.Loaded$ResetByReflection").getDeclaredField("size").set(null, 36);
    }
}

class C_AfterTheResetTest {
    @Test void ofTheAlias() {
        assertEquals(34, Loaded.ResetThroughAnAlias.sizes[0]);
    }

    @Test void ofTheReflection() {
        assertEquals(36, Loaded.ResetByReflection.size);
    }
}

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class C_FixtureTest {
    private int size;

    @BeforeAll void reads() {
        size = Loaded.InAFixture.size;
    }

    @Test void checks() {
        assertEquals(24, size);
    }
}

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class C_SkippingTest {
    private boolean isSupported;

    @BeforeAll void reads() {
        isSupported = Loaded.EnablingThroughAFixture.isSupported;
    }

    boolean isSupported() {
        return isSupported;
    }

    @Test void always() {}

    @Test @EnabledIf("isSupported") void isEnabledByTheMutant() {
        fail();
    }
}

class D_ConstantsTest {
    @Test void callsAUser() {
        assertEquals(8, Inliner.size());
    }

    @Test void reflects() throws ReflectiveOperationException {
        assertEquals(10, Class.forName("audiences.Constants").getDeclaredField("reflected".toUpperCase(Locale.ROOT)).get(null));
    }

    @Test void readsAnAnnotation() {
        assertEquals(12, Annotated.class.getAnnotation(Size.class).value());
    }
}

class E_MemoryTest {
    @Test void recurses() {
        Recursion.deeper(15_001);
        Recursion.endless(3);
    }

    @Test void allocates() {
        assertNotNull(Buffers.unchecked(280_000_001));
    }

    @Test void toleratesAFullHeap() {
        try {
            assertEquals(1, Buffers.optional(280_000_001).length);
        } catch (OutOfMemoryError tolerated) {
            return;
        }
    }
}
