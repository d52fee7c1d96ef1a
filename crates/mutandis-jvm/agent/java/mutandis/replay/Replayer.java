package mutandis.replay;

import __mutandis.Probe;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/** Makes the calls that the search for a test asks for. Its settings have a {@code package}, and each {@code class}. */
public final class Replayer {
    /** What the JDK offers for making arguments, and for looking at results. */
    private static final List<String> LIBRARY = Arrays.asList(
        "java.lang.Object#toString#", "java.lang.Throwable#getMessage#", "java.lang.Iterable#iterator#", "java.util.Iterator#hasNext#", "java.util.Iterator#next#",
        "java.util.Collection#size#", "java.util.List#get#int", "java.util.Map#size#", "java.util.Map#get#java.lang.Object", "java.util.Optional#isPresent#",
        "java.util.Optional#get#", "java.io.StringReader#<init>#java.lang.String", "java.io.StringWriter#<init>#", "java.lang.StringBuilder#<init>#",
        "java.math.BigDecimal#<init>#int", "java.math.BigDecimal#<init>#java.lang.String", "java.math.BigInteger#valueOf#long");
    private static final List<Class<?>> ACCIDENTS = Arrays.asList(NullPointerException.class, ClassCastException.class, IndexOutOfBoundsException.class, NegativeArraySizeException.class);

    private final Map<String, Callee> callees = new HashMap<>();
    private final Catalogue catalogue;

    private Replayer(Wire replies, Message settings) throws ClassNotFoundException {
        catalogue = new Catalogue(replies::send);
        for (String id : LIBRARY) {
            catalogue.add(Callee.withId(id));
        }
        for (String name : settings.all("class")) {
            try {
                catalogue.addClass(Values.load(name), settings.one("package"));
            } catch (ClassNotFoundException | LinkageError | TypeNotPresentException needsALibrary) {
                continue;
            }
        }
    }

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        try (BufferedReader settings = Wire.reader(new File(arguments[0])); BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            Replayer replayer = new Replayer(replies, Message.read(settings));
            replies.send("ready");
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                List<Object> results = new ArrayList<>();
                for (String call : request.all("call")) {
                    List<Object> effect = replayer.attempt(Wire.fields(call).iterator(), results);
                    effect.addAll(0, Arrays.asList(Probe.take()));
                    effect.add(0, "did");
                    replies.send(effect.toArray());
                }
                replies.send("done");
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private List<Object> attempt(Iterator<String> fields, List<Object> results) {
        List<Object> effect = new ArrayList<>();
        results.add(null);
        try {
            String id = fields.next();
            Callee callee = callees.containsKey(id) ? callees.get(id) : Callee.withId(id);
            callees.put(id, callee);
            List<Object> arguments = new ArrayList<>();
            while (fields.hasNext()) {
                arguments.add(Values.decode(fields, results));
            }
            try {
                Object result = callee.call(arguments);
                results.set(results.size() - 1, result);
                effect.add(callee.result() == void.class ? "ended" : "returned");
                Values.encode(result, Collections.emptyMap(), effect, 0);
                if (result != null) {
                    catalogue.addKind(Values.kindOf(result));
                }
            } catch (InvocationTargetException thrown) {
                describe(thrown.getCause(), effect);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError unfit) {
            effect.clear();
        }
        return effect.isEmpty() ? new ArrayList<>(Arrays.asList("invalid")) : effect;
    }

    private static void describe(Throwable thrown, List<Object> effect) {
        String message = thrown.getMessage() == null ? "" : thrown.getMessage();
        // Kotlin would not compile a call that passes null there.
        boolean isRefused = message.startsWith("Parameter specified as non-null is null");
        if (isRefused || thrown instanceof VirtualMachineError || thrown instanceof LinkageError || !Values.isSendable(message)) {
            return;
        }
        Class<?> kind = thrown.getClass();
        while (!Modifier.isPublic(kind.getModifiers()) || kind.getCanonicalName() == null) {
            kind = kind.getSuperclass();
        }
        boolean isChecked = thrown instanceof NullPointerException && !message.isEmpty() && !message.startsWith("Cannot ");
        boolean isAccident = ACCIDENTS.stream().anyMatch(accident -> accident.isInstance(thrown)) && !isChecked;
        // The JVM words those messages itself, and differently from version to version.
        Collections.addAll(effect, isAccident ? "tripped" : "threw", kind.getName(), isAccident ? "" : message);
    }
}
