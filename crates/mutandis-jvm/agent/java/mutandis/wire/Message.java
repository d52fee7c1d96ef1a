package mutandis.wire;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lines of a key and a value, up to the key {@code go} or the end of the input. Keys may repeat. */
public final class Message {
    private final Map<String, List<String>> values = new HashMap<>();

    private Message() {}

    /** Null at the end of the input. */
    public static Message read(BufferedReader input) throws IOException {
        Message message = new Message();
        String line;
        while (!message.values.containsKey("go") && (line = input.readLine()) != null) {
            int tab = line.indexOf('\t');
            message.all(line.substring(0, tab)).add(Wire.unescape(line.substring(tab + 1)));
        }
        return message.values.isEmpty() ? null : message;
    }

    public List<String> all(String key) {
        if (!values.containsKey(key)) {
            values.put(key, new ArrayList<>());
        }
        return values.get(key);
    }

    public String one(String key) {
        return all(key).get(0);
    }
}
