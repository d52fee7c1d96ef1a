import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class AwkwardTest {
    @Test void replacesTheWorld() throws Exception {
        Field field = System.getenv().getClass().getDeclaredField("m");
        field.setAccessible(true);
        Map<?, ?> environment = (Map<?, ?>) field.get(System.getenv());
        assertFalse(String.valueOf(environment.get("JAVA_TOOL_OPTIONS")).contains("mutandis"));
        environment.clear();
        Properties properties = System.getProperties();
        System.setProperties(new Properties());
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        TimeZone.setDefault(TimeZone.getTimeZone("GMT+14"));
        int two = Sums.inReplacedWorld(1);
        System.setProperties(properties);
        assertEquals(2, two);
    }

    @Test void needsSurefire() {
        assertTrue(System.getProperty("sun.java.command").contains("surefire"));
        assertEquals(2, Sums.onlyUnderSurefire(1));
    }

    @Test void needsSurefireOrSkips() {
        assumeTrue(System.getProperty("sun.java.command").contains("surefire"));
        assertEquals(2, Sums.checkedUnderSurefire(1));
    }

    @TestFactory Stream<DynamicTest> needsSurefireToLeaveOutACase() {
        int cases = System.getProperty("sun.java.command").contains("surefire") ? 1 : 2;
        return Stream.of(dynamicTest("kept", () -> {}), dynamicTest("left out", () -> assertEquals(2, Sums.unchecked(1)))).limit(cases);
    }

    @TestFactory Stream<DynamicTest> needsSurefireForItsLastCase() {
        int cases = System.getProperty("sun.java.command").contains("surefire") ? 2 : 1;
        return Stream.of(dynamicTest("first", () -> {}), dynamicTest("last", () -> assertEquals(2, Sums.checkedInALastCase(1)))).limit(cases);
    }

    @TestFactory Stream<DynamicTest> needsSurefireOrSkipsOneMore() {
        return Stream.of(dynamicTest("always skipped", () -> assumeTrue(false)), dynamicTest("checking", () -> {
            assumeTrue(System.getProperty("sun.java.command").contains("surefire"));
            assertEquals(2, Sums.checkedInASkippedCase(1));
        }));
    }

    @TestFactory Stream<DynamicTest> linksToTheClassThatItChecks() {
        return Stream.of(dynamicTest("linked", URI.create("class:Sums?line=2"), () -> {}));
    }

    @Test void checksNothing() {
        Sums.checkedUnderSurefire(1);
        Sums.checkedInALastCase(1);
        Sums.checkedInASkippedCase(1);
        Sums.unchecked(1);
    }

    @Test void readsASource() throws Exception {
        String text = Files.readString(Path.of("src/main/java/Quoted.java"));
        assertTrue(text.contains("a + 1"));
        assertEquals(text.contains("a + 2") ? 7 : 3, Quoted.likeItsText(5));
    }
}
