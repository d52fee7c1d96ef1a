package state;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.io.RandomAccessFile;
import java.net.CookieHandler;
import java.net.CookieManager;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Provider;
import java.security.Security;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.mockito.Mockito;

// Classes and methods run in the order of their names.

/** None of these is a leaver. */
class A_HarmlessTest {
    private static final Map<String, String> NAMES = new HashMap<>();
    private static final String TEXT = new String("unhashed");
    private static final StringBuilder SCRATCH = new StringBuilder(64);

    enum Size { SMALL, LARGE }

    @Test void fillsLazyFields() {
        assertTrue(NAMES.keySet().isEmpty() && NAMES.values().isEmpty() && TEXT.hashCode() != 0);
    }

    @Test void initialisesAClass() {
        assertEquals(Size.LARGE, Size.valueOf("LARGE"));
    }

    @Test void addsAndRemoves() {
        NAMES.put("a", "b");
        NAMES.remove("a");
    }

    @Test void reusesABuilder() {
        SCRATCH.append("draft").setLength(0);
    }

    @Test void restoresSettings() {
        PrintStream out = System.out;
        System.setOut(new PrintStream(new ByteArrayOutputStream()));
        System.setOut(out);
        System.setProperty("state.brief", "yes");
        System.clearProperty("state.brief");
        Locale.setDefault(Locale.getDefault());
    }

    @Test void usesTemporaryFiles(@TempDir Path folder) throws IOException {
        Files.write(folder.resolve("note"), new byte[1]);
        assertTrue(File.createTempFile("note", null).delete());
    }

    @Test void usesThreads() throws Exception {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        assertEquals(45, pool.submit(() -> IntStream.range(0, 10).parallel().sum()).get());
        pool.shutdown();
    }

    @Test void leavesNothing() {
        Traps.leavesNothing(new ArrayList<>());
    }

    @Test void cleansAFreshClass() {
        Traps.Fresh.OPEN.add("open");
        Traps.inAFreshClass();
    }

    @Test void cleansAThreadLocal() {
        Traps.USER.set("root");
        Traps.inAThreadLocal();
    }

    @Test void cleansTheTimeZone() {
        TimeZone usual = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Chatham"));
        Traps.inTheTimeZone(usual);
    }

    @Test void cleansAFile() throws IOException {
        new File("lock").createNewFile();
        Traps.inAFile(new File("lock"));
    }
}

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class B_SharedInstanceTest {
    private final List<String> list = new ArrayList<>();

    @Test void first() {
        Traps.inASharedInstance(list);
    }

    @Test void second() {
        assertEquals(1, list.size());
    }
}

class C_FixtureTest {
    private static List<String> list;

    @BeforeAll static void open() {
        list = new ArrayList<>();
    }

    @AfterAll static void close() {
        list = null;
    }

    @Test void first() {
        Traps.underAFixture(list);
    }

    @Test void second() {
        assertEquals(1, list.size());
    }
}

/** Each of these is a leaver, and a worker can undo what it leaves. */
class D_LeavingTest {
    static final Runnable MOCK = Mockito.mock(Thread.class);
    private static final int[] CELL = new int[1];
    private static final StringBuilder ROOMY = new StringBuilder();
    private static final StringBuilder WRITTEN = new StringBuilder("old");
    private static final IntSupplier COUNTER = counter();
    private static final Logger LOGGER = Logger.getLogger("state");

    private static IntSupplier counter() {
        int[] count = {0};
        return () -> ++count[0];
    }

    @Test void array() {
        CELL[0]++;
    }

    @Test void builderRoom() {
        assertEquals(16, ROOMY.capacity());
        ROOMY.ensureCapacity(100);
    }

    @Test void builderText() {
        assertEquals("old", WRITTEN.toString());
        WRITTEN.replace(0, 3, "n\u20acw");
    }

    @Test void closure() {
        COUNTER.getAsInt();
    }

    @Test void cookies() {
        CookieHandler.setDefault(new CookieManager());
    }

    @Test void handler() {
        Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> {});
    }

    @Test void lenience() {
        Traps.isLenient = true;
    }

    @Test void locale() {
        Locale.setDefault(Locale.Category.FORMAT, Locale.CANADA_FRENCH);
    }

    @Test void logging() {
        LOGGER.setLevel(Level.OFF);
    }

    @Test void map() {
        Traps.leavesTheSame(1);
    }

    @Test void mock() {
        Traps.inAMock(MOCK);
    }

    @Test void plainClass() {
        Traps.inAPlainClass(3);
    }

    @Test void property() {
        System.setProperty("state.left", "yes");
    }

    @SuppressWarnings("deprecation")
    @Test void provider() {
        Security.addProvider(new Provider("state", 1, "") {});
    }

    @Test void stream() {
        System.setErr(new PrintStream(new ByteArrayOutputStream()));
    }

    @Test void weekday() {
        Traps.inAConstantOfTheJdk(2);
    }

    @Test void temporaryFile() throws IOException {
        File.createTempFile("left", null).deleteOnExit();
    }
}

class E_LaterTest {
    @Test void tolerates() {
        assertTrue(Traps.toleratedAfterAnother(2) == 10 || Traps.isLenient);
    }

    @Test void changesNoValue() {
        assertEquals(0, Traps.toleratedAfterAnother(0));
    }

    @Test void findsAllClean() {
        assertTrue(Traps.Fresh.OPEN.isEmpty());
        assertNull(Traps.USER.get());
        assertNotEquals("Pacific/Chatham", TimeZone.getDefault().getID());
        assertFalse(new File("lock").delete());
    }

    @Test void findsWhatWasLeft() {
        assertEquals(9, Traps.Plain.total);
        assertEquals("THURSDAY", Traps.day.name());
        Mockito.verify(D_LeavingTest.MOCK, Mockito.atLeastOnce()).run();
    }
}

/** What these leave cannot be compared, or cannot be undone. */
class F_UnknownTest {
    private static final CountDownLatch END = new CountDownLatch(1);
    private static final List<String> PLUGINS = new ArrayList<>();
    private static final List<Timer> TIMERS = new ArrayList<>();
    private static RandomAccessFile file;
    private static ByteBuffer buffer;

    static class Plugin {
        static {
            PLUGINS.add("plugin");
        }
    }

    static class Source implements IntSupplier {
        static final int[] SIZES = {0};
        static final IntSupplier INSTANCE = new Source();
        static int size;

        @Override
        public int getAsInt() {
            return size;
        }
    }

    static class Alias {
        static final int[] SAME = Source.SIZES;
    }

    static class ThroughAnInterface {
        static final int SIZE = Source.INSTANCE.getAsInt();
    }

    static class ByReflection {
        static final Object SIZE;

        static {
            try {
                SIZE = Source.class.getDeclaredField("size").get(null);
            } catch (ReflectiveOperationException cause) {
                throw new IllegalStateException(cause);
            }
        }
    }

    static class ThroughAnAlias {
        static final int SIZE = Alias.SAME[0];
    }

    @Test void a_initialiserCallsAnInterface() {
        Source.size = Traps.capturedThroughAnInterface(2);
        assertTrue(ThroughAnInterface.SIZE >= 0);
        Source.size = 0;
    }

    @Test void a_initialiserReflects() {
        Source.size = 14;
        assertTrue(ByReflection.SIZE != null);
        Source.size = 0;
    }

    @Test void a_initialiserUsesAnAlias() {
        assertEquals(0, Alias.SAME[0]);
        Source.SIZES[0] = 16;
        assertTrue(ThroughAnAlias.SIZE >= 0);
        Source.SIZES[0] = 0;
    }

    @Test void a_initialiserReads() {
        System.setProperty("state.mode", Traps.capturedByAnInitialiser(2));
        assertFalse(Traps.Captured.MODE.isEmpty());
        System.clearProperty("state.mode");
    }

    @Test void b_findsWhatItRead() {
        assertEquals("8", Traps.Captured.MODE);
        assertEquals(12, ThroughAnInterface.SIZE);
        assertEquals(14, ByReflection.SIZE);
        assertEquals(16, ThroughAnAlias.SIZE);
    }

    @Test void c_initialiserWrites() {
        new Plugin();
    }

    @Test void d_opensAFile() throws IOException {
        file = new RandomAccessFile("pom.xml", "r");
    }

    @Test void e_readsOn() throws IOException {
        assertEquals('<', file.read());
    }

    @Test void f_process() throws Exception {
        assertEquals(0, new ProcessBuilder("true").start().waitFor());
    }

    @Test void g_socket() throws IOException {
        new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).close();
    }

    @Test void g_timer() {
        TIMERS.add(new Timer("cache-cleaner", true));
        TIMERS.get(0).schedule(new TimerTask() {
            @Override
            public void run() {}
        }, 600_000);
    }

    @Test void g_timerEnds() throws InterruptedException {
        TIMERS.remove(0).cancel();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("cache-cleaner")) {
                thread.join();
            }
        }
    }

    @Test void g_wipedMock() {
        Mockito.reset(D_LeavingTest.MOCK);
    }

    @Test void h_thread() {
        Thread waiter = new Thread(() -> {
            try {
                END.await();
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        }, "waiter");
        waiter.setDaemon(true);
        waiter.start();
    }

    @Test void i_directBuffer() {
        END.countDown();
        buffer = ByteBuffer.allocateDirect(1);
    }
}
