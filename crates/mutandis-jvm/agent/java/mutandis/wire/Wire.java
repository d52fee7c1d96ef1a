package mutandis.wire;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** Lines of tab-separated fields, in which a backslash escapes tabs, line breaks and itself. */
public final class Wire implements AutoCloseable {
    private final OutputStream out;
    private final StringBuilder lines = new StringBuilder();

    public Wire(File file) throws IOException {
        out = new FileOutputStream(file);
    }

    /** The pipe to Mutandis. */
    public static Wire replies() throws IOException {
        return new Wire(new File("/dev/fd/4"));
    }

    /** The pipe from Mutandis. */
    public static BufferedReader requests() throws IOException {
        return reader(new File("/dev/fd/3"));
    }

    public static BufferedReader reader(File file) throws IOException {
        return new BufferedReader(new InputStreamReader(new FileInputStream(file), StandardCharsets.UTF_8));
    }

    /** The line goes out with the next one that is sent, which spares Mutandis from waking for it. */
    public synchronized void hold(Object... fields) {
        for (Object field : fields) {
            String text = String.valueOf(field);
            lines.append(text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r")).append('\t');
        }
        lines.setCharAt(lines.length() - 1, '\n');
    }

    public synchronized void send(Object... fields) {
        hold(fields);
        byte[] bytes = lines.toString().getBytes(StandardCharsets.UTF_8);
        lines.setLength(0);
        try {
            out.write(bytes);
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    public void sendEach(String key, Iterable<?> values) {
        for (Object value : values) {
            send(key, value);
        }
    }

    public static List<String> fields(String line) {
        List<String> fields = Arrays.asList(line.split("\t", -1));
        fields.replaceAll(Wire::unescape);
        return fields;
    }

    static String unescape(String field) {
        StringBuilder text = new StringBuilder();
        for (int at = 0; at < field.length(); at++) {
            char letter = field.charAt(at);
            text.append(letter == '\\' ? "\t\n\r\\".charAt("tnr\\".indexOf(field.charAt(++at))) : letter);
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
