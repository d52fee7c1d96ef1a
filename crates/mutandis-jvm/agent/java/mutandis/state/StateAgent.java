package mutandis.state;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import mutandis.state.Patcher.Point;
import mutandis.state.Patcher.Watch;

/**
 * A Java agent on the boot class path. It makes each class of the project and its libraries tell {@link Hooks} when its
 * initialiser begins and ends and what it {@link Uses}, and the methods of each {@link Channel} when they are called.
 */
public final class StateAgent implements ClassFileTransformer {
    /** The time that patching has taken. */
    static final AtomicLong NANOS = new AtomicLong();

    /** What has become of a class file. */
    private static final class Patched {
        byte[] plain;
        byte[] patched;
        boolean isPlain;
    }

    private final Map<String, List<Point>> points = new HashMap<>();
    private final Map<ClassLoader, Boolean> watchedLoaders = Collections.synchronizedMap(new WeakHashMap<>());
    /** Reloaded trials load the same files again and again. */
    private final Map<String, Patched> reloadedClasses = new ConcurrentHashMap<>();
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
        long started = System.nanoTime();
        try {
            List<Point> patched = points.get(name);
            Watch watch = name == null || Owners.isJdk(loader) ? Watch.NOTHING : watchFor(loader, name.replace('/', '.'), domain, plain);
            if (watch == Watch.NOTHING && (patched == null || !Owners.isJdk(loader) && !seesHooks(loader))) {
                return null;
            }
            Patched result = watch == Watch.RELOADED ? reloadedClasses.get(name) : null;
            if (result == null || !Arrays.equals(result.plain, plain)) {
                Patcher patcher = new Patcher(plain, name, watch);
                result = new Patched();
                result.plain = plain;
                result.patched = patcher.patch(patched == null ? Collections.<Point>emptyList() : patched);
                result.isPlain = patcher.isPlain();
                if (watch == Watch.RELOADED) {
                    reloadedClasses.put(name, result);
                }
            }
            if (result.isPlain && earlier == null) {
                state.expectPlainClass(name.replace('/', '.'), loader);
            }
            return result.patched;
        } catch (IOException | RuntimeException | LinkageError | StackOverflowError cause) {
            state.giveUp("the class " + name + " cannot be watched: " + cause);
            return null;
        } finally {
            NANOS.addAndGet(System.nanoTime() - started);
        }
    }

    private Watch watchFor(ClassLoader loader, String name, ProtectionDomain domain, byte[] plain) {
        boolean isShared = Owners.hasSharedStatics(name);
        String text = isShared ? new String(plain, StandardCharsets.ISO_8859_1) : "";
        if (text.contains("getRoot") && text.contains("org/junit/jupiter/api/extension/ExtensionContext")) {
            Hooks.mayAskForTheRoot = true;
        }
        if (isShared && Owners.isReloaded(loader) && canBeWatched(loader)) {
            return Watch.RELOADED;
        } else if (isShared && isWatched(loader)) {
            return Owners.mayBeProject(domain) ? Watch.PROJECT : Watch.LIBRARY;
        } else if (!Owners.isOurs(name) && !Owners.isGenerated(name) && Owners.isProject(domain)) {
            Uses.goBlind();
        }
        return Watch.NOTHING;
    }

    private boolean isWatched(ClassLoader loader) {
        Boolean isWatched = watchedLoaders.get(loader);
        if (isWatched == null) {
            isWatched = !Owners.isPassedOver(loader) && canBeWatched(loader);
            watchedLoaders.put(loader, isWatched);
        }
        return isWatched;
    }

    private boolean canBeWatched(ClassLoader loader) {
        boolean can = seesHooks(loader);
        if (!can) {
            state.giveUp("a " + loader.getClass().getName() + " hides the boot class path");
        }
        return can;
    }

    private static boolean seesHooks(ClassLoader loader) {
        try {
            return Class.forName(Hooks.class.getName(), false, loader) == Hooks.class;
        } catch (ClassNotFoundException hidden) {
            return false;
        }
    }
}
