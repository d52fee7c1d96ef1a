package traps;

import static org.junit.jupiter.api.Assertions.*;

import module java.base;
import org.junit.jupiter.api.*;

// Methods run in the order of their names.
class TrapsTest {
    @Test void aRunsCodeAndChecksNothing() {
        Objects.hash(Traps.LoadTime.LIMIT, Traps.Size.LARGE, Traps.cached(3));
        Traps.changesState("x");
    }

    @Test void constant() { assertEquals(61, Derived.MORE); }

    @Test void label() { assertEquals("two", Traps.labelled(2)); }

    @Test void loadTime() { assertEquals(42, Traps.LoadTime.LIMIT); }

    @Test void enumConstructor() { assertEquals(10, Traps.Size.LARGE.doubled); }

    @Test void cache() { assertEquals(9, Traps.cached(3)); }

    @Test void state() { assertTrue(Traps.REGISTERED.contains("x")); }

    @Test void checkedException() { assertFalse(Traps.feedsACatch(Path.of("absent"))); }

    @Test void childProcess() throws IOException {
        var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp", System.getProperty("program.path"), "traps.Traps");
        child.environment().clear();
        assertEquals("42", child.start().inputReader().readLine());
    }

    @Test void otherThread() { assertEquals(16, CompletableFuture.supplyAsync(() -> Traps.inThread(4)).join()); }

    @Test void poison() {
        Traps.poisons();
        Traps.afterPoison(1);
        assertTrue(Traps.OPEN.isEmpty());
    }

    @Test void port() throws Exception {
        try (var _ = new ServerSocket(Integer.parseInt(System.getenv("TRAPS_PORT")), 1, InetAddress.getLoopbackAddress())) {
            Traps.behindPort(1);
            Thread.sleep(100);
        }
    }

    @Test void loop() { Traps.endless(new ArrayDeque<>(List.of(1, 2))); }

    @Test void longerLoop() throws InterruptedException { Traps.onlyLonger(100_000); }

    @Test void flaky() throws IOException {
        Traps.testedFlakily(1);
        assertEquals(1, Files.size(Files.writeString(Path.of(System.getenv("TRAPS_COIN")), ".", StandardOpenOption.APPEND)) % 2);
    }

    @Test void exit() { Traps.exits(4); }

    @Test @Tag("slow") void slow() { assertEquals(8, Traps.onlyInSlowTests(4)); }
}

class FixtureTest {
    private static int rate;

    @BeforeAll static void prepare() { rate = Traps.inFixture(3); }

    @Test void firstChecksNothing() {}

    @Test void second() { assertEquals(9, rate); }
}
