package squares;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void holdsTheSquare() throws Exception {
        assertEquals("9", Files.readString(Path.of("build/table.txt")));
        assertEquals(8, Table.twice(4));
    }
}
