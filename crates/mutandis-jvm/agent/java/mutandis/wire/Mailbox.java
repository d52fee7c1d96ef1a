package mutandis.wire;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.function.Consumer;

/** Messages in files, for processes that a build tool has started, and that so have no pipe to Mutandis. */
public final class Mailbox {
    private static final int POLL_MILLIS = 5;

    private Mailbox() {}

    /** The file appears only once it is whole. */
    public static void post(File file, Consumer<Wire> contents) throws IOException {
        File draft = new File(file.getPath() + ".draft");
        try (Wire message = new Wire(draft)) {
            contents.accept(message);
            message.send("go", "");
        }
        if (!draft.renameTo(file)) {
            throw new IOException("cannot write " + file);
        }
    }

    public static Message await(File file) throws IOException {
        try {
            while (!file.exists()) {
                Thread.sleep(POLL_MILLIS);
            }
        } catch (InterruptedException interrupted) {
            throw new InterruptedIOException("while waiting for " + file);
        }
        try (BufferedReader reader = Wire.reader(file)) {
            return Message.read(reader);
        }
    }
}
