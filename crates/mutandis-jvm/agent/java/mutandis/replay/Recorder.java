package mutandis.replay;

import __mutandis.Probe;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Notes the calls that tests make. Their classes are rewritten to call this around each. */
public final class Recorder {
    private static final int PER_TEST = 300;
    private static final Catalogue CATALOGUE = new Catalogue(Probe::note);
    private static final Map<String, Optional<Callee>> CALLEES = new HashMap<>();
    private static final Map<Object, Integer> MADE = new IdentityHashMap<>();
    private static int count;

    private Recorder() {}

    /** {@code member} is {@code class#name#descriptor}. Gives the call's number, or 0 if it is not noted. */
    public static int before(String member, Object[] given) {
        try {
            synchronized (Recorder.class) {
                return note(CALLEES.computeIfAbsent(member, Recorder::resolve).orElse(null), given);
            }
        } catch (RuntimeException | LinkageError unreadable) {
            return 0;
        }
    }

    public static synchronized void after(int number, Object result) {
        if (number > 0 && result != null) {
            MADE.put(result, number);
        }
    }

    private static Optional<Callee> resolve(String member) {
        String[] parts = member.split("#");
        List<Class<?>> types = MethodType.fromMethodDescriptorString(parts[2], ClassLoader.getSystemClassLoader()).parameterList();
        try {
            List<Callee> named = Callee.named(Values.load(parts[0]), parts[1].replace(Callee.DEFAULT, ""));
            return named.stream().filter(callee -> Arrays.asList(callee.target.getParameterTypes()).equals(types) && !parts[1].endsWith(Callee.DEFAULT)
                || callee.withDefaults != null && Arrays.asList(callee.withDefaults.getParameterTypes()).equals(types)).findFirst();
        } catch (ClassNotFoundException absent) {
            return Optional.empty();
        }
    }

    private static int note(Callee callee, Object[] given) {
        if (callee == null || callee.hasReceiver() && !isKnown(given[0]) || Probe.visit() > PER_TEST) {
            return 0;
        }
        CATALOGUE.add(callee);
        List<Object> fields = new ArrayList<>(Arrays.asList("call", ++count, callee.id()));
        int size = callee.types.size();
        int mask = given.length > size ? (Integer) given[size] << callee.firstInMask() : 0;
        for (int at = 0; at < size; at++) {
            Object argument = (mask >> at & 1) == 1 ? Values.OMITTED : given[at];
            Values.encode(argument, MADE, fields, 0);
            if (given[at] != null) {
                CATALOGUE.addKind(Values.kindOf(given[at]));
            }
        }
        Probe.note(fields.toArray());
        return count;
    }

    private static boolean isKnown(Object receiver) {
        return receiver != null && !(receiver instanceof String) && !Values.kindOf(receiver).isPrimitive()
            && (MADE.containsKey(receiver) || receiver.getClass().getClassLoader() != null && Values.nameOf(receiver) != null);
    }
}
