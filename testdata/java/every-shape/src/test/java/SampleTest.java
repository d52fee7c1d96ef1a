import static org.junit.Assert.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.Test;

public class SampleTest {
    @Test
    public void behavesAsBefore() throws Exception {
        String transcript = driver.Driver.transcript(sample.Sample.class);
        Files.writeString(Path.of(System.getenv("TRANSCRIPTS")), transcript + "\n", StandardOpenOption.APPEND);
        assertEquals(System.getenv("EXPECTED"), transcript);
    }
}
