package mutandis.state;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.reflect.Modifier;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Java agent on the boot class path. It makes each class of the project and its libraries tell {@link Hooks} when its
 * initialiser begins and ends, and the methods of each {@link Channel} when they are called.
 */
public final class StateAgent implements ClassFileTransformer {
    private static final String HOOKS = "mutandis/state/Hooks";
    private static final Pattern PARAMETER = Pattern.compile("\\[*(L[^;]+;|\\w)");
    private static final int ACONST_NULL = 0x01;
    private static final int ICONST_0 = 0x03;
    private static final int BIPUSH = 0x10;
    private static final int ILOAD = 0x15;
    private static final int ALOAD = 0x19;

    private static final class Point {
        final Channel channel;
        final String methods;
        final String subject;

        Point(Channel channel, String methods, String subject) {
            this.channel = channel;
            this.methods = methods;
            this.subject = subject;
        }
    }

    private final Map<String, List<Point>> points = new HashMap<>();
    private final Map<ClassLoader, Boolean> watchedLoaders = Collections.synchronizedMap(new WeakHashMap<>());
    private final SharedState state;

    private StateAgent(SharedState state) {
        this.state = state;
        for (Channel channel : Channel.values()) {
            for (int at = 0; at < channel.points.length; at += 3) {
                points.putIfAbsent(channel.points[at], new ArrayList<>());
                points.get(channel.points[at]).add(new Point(channel, channel.points[at + 1], channel.points[at + 2]));
            }
        }
    }

    /** The argument is the folder that holds the copy of the project. */
    public static void premain(String home, Instrumentation jvm) {
        Owners.home = home;
        try {
            openTheJdk(jvm);
            StateAgent agent = new StateAgent(new SharedState(jvm));
            Hooks.state = agent.state;
            jvm.addTransformer(agent, true);
            List<Class<?>> loaded = new ArrayList<>();
            for (Class<?> type : jvm.getAllLoadedClasses()) {
                if (agent.points.containsKey(type.getName().replace('.', '/'))) {
                    loaded.add(type);
                }
            }
            jvm.retransformClasses(loaded.toArray(new Class<?>[0]));
        } catch (ReflectiveOperationException | UnmodifiableClassException | RuntimeException | LinkageError unknownJvm) {
            // The tests still run, and each counts as leaving anything.
            Hooks.state = null;
        }
    }

    /** Only the boot class path gains by this, so the tests find the JDK as closed as ever. This class is compiled for Java 8. */
    private static void openTheJdk(Instrumentation jvm) throws ReflectiveOperationException {
        if (Owners.IS_JAVA_8) {
            return;
        }
        Object base = Class.class.getMethod("getModule").invoke(Object.class);
        java.util.Set<Object> ours = Collections.singleton(Class.class.getMethod("getModule").invoke(StateAgent.class));
        Map<?, ?> none = Collections.emptyMap();
        Instrumentation.class.getMethod("redefineModule", base.getClass(), java.util.Set.class, Map.class, Map.class, java.util.Set.class, Map.class)
                .invoke(jvm, base, ours, Collections.singletonMap("jdk.internal.misc", ours), none, Collections.emptySet(), none);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> earlier, ProtectionDomain domain, byte[] plain) {
        try {
            List<Point> patched = points.get(name);
            boolean isWatched = name != null && !Owners.isJdk(loader) && Owners.hasSharedStatics(name.replace('/', '.')) && isWatched(loader);
            if (!isWatched && (patched == null || !Owners.isJdk(loader) && !seesHooks(loader))) {
                return null;
            }
            return patch(new ClassFile(plain), name, patched == null ? Collections.emptyList() : patched, isWatched, earlier == null ? loader : null);
        } catch (IOException | RuntimeException | LinkageError | StackOverflowError cause) {
            state.giveUp("the class " + name + " cannot be watched: " + cause);
            return null;
        }
    }

    private boolean isWatched(ClassLoader loader) {
        Boolean isWatched = watchedLoaders.get(loader);
        if (isWatched == null) {
            isWatched = !Owners.isPassedOver(loader);
            if (isWatched && !seesHooks(loader)) {
                state.giveUp("a " + loader.getClass().getName() + " hides the boot class path");
                isWatched = false;
            }
            watchedLoaders.put(loader, isWatched);
        }
        return isWatched;
    }

    private static boolean seesHooks(ClassLoader loader) {
        try {
            return Class.forName(Hooks.class.getName(), false, loader) == Hooks.class;
        } catch (ClassNotFoundException hidden) {
            return false;
        }
    }

    /** {@code definer} is null for a class that is already loaded. */
    private byte[] patch(ClassFile type, String name, List<Point> patched, boolean isWatched, ClassLoader definer) throws IOException {
        List<byte[]> methods = new ArrayList<>();
        boolean hasInitialiser = false;
        boolean isChanged = false;
        for (ClassFile.Member method : type.methods()) {
            ByteArrayOutputStream first = new ByteArrayOutputStream();
            ByteArrayOutputStream last = new ByteArrayOutputStream();
            String methodName = method.name();
            if (isWatched && methodName.equals("<clinit>")) {
                hasInitialiser = true;
                writeInitialiserCall(new DataOutputStream(first), type, name, "beginInitialiser");
                writeInitialiserCall(new DataOutputStream(last), type, name, "endInitialiser");
            }
            for (Point point : patched) {
                if (methodName.matches(point.methods) && method.code() != 0) {
                    writeCalls(new DataOutputStream(first), type, name, method, point);
                }
            }
            isChanged |= first.size() > 0;
            methods.add(first.size() > 0 ? new Code(type, method).surrounded(first.toByteArray(), last.toByteArray()) : method.bytes().array());
        }
        // An added initialiser would change the class's default serialVersionUID.
        for (ClassFile.Member field : type.fields) {
            if (isWatched && !hasInitialiser && definer != null && Modifier.isStatic(field.flags()) && !Modifier.isFinal(field.flags())) {
                state.expectPlainClass(name.replace('/', '.'), definer);
                break;
            }
        }
        return isChanged ? type.with(methods) : null;
    }

    private static void writeInitialiserCall(DataOutputStream code, ClassFile type, String name, String hook) throws IOException {
        writeOwnClass(code, type, name);
        ClassFile.instruction(code, Code.INVOKESTATIC, type.addMethod(ClassFile.METHOD, HOOKS, hook, "(Ljava/lang/Class;)V"));
    }

    /** A file from before Java 5 cannot load a class as a constant. */
    private static void writeOwnClass(DataOutputStream code, ClassFile type, String name) throws IOException {
        if (type.unsigned(6) >= 49) {
            ClassFile.instruction(code, Code.LDC_W, type.addConstant(ClassFile.CLASS, type.addText(name)));
        } else {
            ClassFile.instruction(code, Code.LDC_W, type.addConstant(ClassFile.STRING, type.addText(name.replace('/', '.'))));
            ClassFile.instruction(code, Code.INVOKESTATIC, type.addMethod(ClassFile.METHOD, "java/lang/Class", "forName", "(Ljava/lang/String;)Ljava/lang/Class;"));
        }
    }

    private static void writeCalls(DataOutputStream code, ClassFile type, String name, ClassFile.Member method, Point point) throws IOException {
        if (point.subject.isEmpty() || point.subject.equals("class")) {
            if (point.subject.isEmpty()) {
                code.write(ACONST_NULL);
            } else {
                writeOwnClass(code, type, name);
            }
            code.write(ICONST_0);
            writeCall(code, type, point);
            return;
        }
        List<String> slots = new ArrayList<>(Modifier.isStatic(method.flags()) ? Collections.emptyList() : Collections.singletonList("L" + name + ";"));
        for (Matcher found = PARAMETER.matcher(method.descriptor().split("\\)")[0]); found.find();) {
            slots.addAll(Collections.nCopies(found.group().matches("[JD]") ? 2 : 1, found.group()));
        }
        slots.add("");
        for (int slot = 0; slot < slots.size(); slot++) {
            if (slots.get(slot).equals("L" + point.subject + ";")) {
                code.write(new byte[] {ALOAD, (byte) slot});
                code.write(slots.get(slot + 1).equals("I") ? new byte[] {ILOAD, (byte) (slot + 1)} : new byte[] {ICONST_0});
                writeCall(code, type, point);
            }
        }
    }

    private static void writeCall(DataOutputStream code, ClassFile type, Point point) throws IOException {
        code.write(new byte[] {BIPUSH, (byte) point.channel.ordinal()});
        ClassFile.instruction(code, Code.INVOKESTATIC, type.addMethod(ClassFile.METHOD, HOOKS, "use", "(Ljava/lang/Object;II)V"));
    }
}
