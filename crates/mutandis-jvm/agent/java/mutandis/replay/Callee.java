package mutandis.replay;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** A method or a constructor, known by {@code class#name#parameters}. */
final class Callee {
    static final String DEFAULT = "$default";

    /** Each is {@code name/parameters}. Nothing that reflection shows tells an extension from another function. */
    private static final List<String> EXTENSIONS = Arrays.asList(System.getenv().getOrDefault("MUTANDIS_EXTENSIONS", "").split(" "));

    final Class<?> owner;
    final Executable target;
    /** With the receiver's, if it has one. */
    final List<Class<?>> types = new ArrayList<>();
    /** What Kotlin calls when an argument is left out, or null. */
    final Executable withDefaults;

    /** {@code seenIn} is a class that has the member, for when the one that declares it is not public. */
    Callee(Class<?> seenIn, Executable target) {
        this.target = target;
        owner = Modifier.isPublic(target.getDeclaringClass().getModifiers()) ? target.getDeclaringClass() : seenIn;
        if (hasReceiver()) {
            types.add(owner);
        }
        Collections.addAll(types, target.getParameterTypes());
        withDefaults = isKotlin() ? declared(owner).stream().filter(this::fillsInDefaults).findAny().orElse(null) : null;
    }

    static String nameOf(Executable member) {
        return member instanceof Constructor ? "<init>" : member.getName();
    }

    static List<Executable> declared(Class<?> owner) {
        List<Executable> members = new ArrayList<>(Arrays.asList(owner.getDeclaredConstructors()));
        Collections.addAll(members, owner.getDeclaredMethods());
        return members;
    }

    /** Written members come before those that a compiler added. */
    static List<Callee> named(Class<?> owner, String name) {
        List<Executable> members = declared(owner);
        Collections.addAll(members, owner.getMethods());
        for (Class<?> base = owner.isInterface() ? Object.class : owner.getSuperclass(); base != null; base = base.getSuperclass()) {
            Collections.addAll(members, base.getDeclaredMethods());
        }
        members.sort((first, second) -> Boolean.compare(first.isSynthetic(), second.isSynthetic()));
        return members.stream().filter(member -> nameOf(member).equals(name)).distinct().map(member -> new Callee(owner, member)).collect(Collectors.toList());
    }

    static Callee withId(String id) throws ClassNotFoundException {
        String[] parts = id.split("#");
        return named(Values.load(parts[0]), parts[1]).stream().filter(callee -> callee.id().equals(id)).findFirst().get();
    }

    String id() {
        return owner.getName() + "#" + nameOf(target) + "#" + Arrays.stream(target.getParameterTypes()).map(Class::getTypeName).collect(Collectors.joining(","));
    }

    boolean hasReceiver() {
        return target instanceof Method && !Modifier.isStatic(target.getModifiers());
    }

    boolean isKotlin() {
        return Arrays.stream(owner.getAnnotations()).anyMatch(mark -> mark.annotationType().getName().equals("kotlin.Metadata"));
    }

    Class<?> result() {
        return target instanceof Method ? ((Method) target).getReturnType() : owner;
    }

    /** The mask has no bit for a receiver, of a class or of an extension. */
    int firstInMask() {
        return (hasReceiver() ? 1 : 0) + (EXTENSIONS.contains(target.getName().split("\\$")[0] + "/" + target.getParameterCount()) ? 1 : 0);
    }

    /** It takes a mask and a marker after the other arguments. */
    private boolean fillsInDefaults(Executable other) {
        List<Class<?>> others = Arrays.asList(other.getParameterTypes());
        return other.isSynthetic() && nameOf(other).equals(target instanceof Method ? target.getName() + DEFAULT : "<init>")
            && others.size() == types.size() + 2 && others.subList(0, types.size()).equals(types);
    }

    Object call(List<Object> arguments) throws ReflectiveOperationException {
        Executable chosen = target;
        if (arguments.stream().anyMatch(argument -> argument == Values.OMITTED)) {
            int mask = 0;
            for (int at = 0; at < arguments.size(); at++) {
                if (arguments.get(at) == Values.OMITTED) {
                    mask |= 1 << at - firstInMask();
                    arguments.set(at, Array.get(Array.newInstance(types.get(at), 1), 0));
                }
            }
            Collections.addAll(arguments, mask, null);
            chosen = withDefaults;
        }
        if (owner.getClassLoader() != null) {
            chosen.setAccessible(true);
        }
        if (chosen instanceof Constructor) {
            return ((Constructor<?>) chosen).newInstance(arguments.toArray());
        }
        Object receiver = Modifier.isStatic(chosen.getModifiers()) ? null : arguments.remove(0);
        return ((Method) chosen).invoke(receiver, arguments.toArray());
    }
}
