package mutandis.replay;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Says what a test can call. A signature's note is its flags, a space, and the type that it returns as Java writes it. */
final class Catalogue {
    private static final List<Object> PLAIN = Arrays.asList("a", 1, 1L, 1.5, 1.5f, true, false, 'a', (byte) 1, (short) 1, String.class);
    private static final int MOST_CONSTANTS = 30;

    private final Consumer<Object[]> send;
    private final Set<Object> said = new HashSet<>();

    Catalogue(Consumer<Object[]> send) {
        this.send = send;
    }

    /** Members that are not public count only in the package {@code own}. */
    void addClass(Class<?> owner, String own) {
        boolean isNear = owner.getName().replaceFirst("\\.?[^.]*$", "").equals(own);
        List<Executable> members = Callee.declared(owner);
        Collections.addAll(members, owner.getMethods());
        members.sort(Comparator.comparing(Executable::toString));
        for (Executable member : members) {
            if (member.isSynthetic() || member.getName().contains("-") || member.getDeclaringClass().getClassLoader() == null) {
                continue;
            }
            Callee callee = new Callee(owner, member);
            boolean seesMore = isNear && !callee.isKotlin();
            boolean isVisible = owner.getCanonicalName() != null && isVisible(member.getModifiers(), seesMore);
            for (Class<?> outer = owner; outer != null; outer = outer.getEnclosingClass()) {
                isVisible &= isVisible(outer.getModifiers(), seesMore);
            }
            boolean isInner = owner.isMemberClass() && !Modifier.isStatic(owner.getModifiers());
            if (isVisible && !(member instanceof Constructor && (isInner || Modifier.isAbstract(owner.getModifiers())))) {
                add(callee);
            }
        }
    }

    private static boolean isVisible(int modifiers, boolean seesMore) {
        return Modifier.isPublic(modifiers) || seesMore && !Modifier.isPrivate(modifiers);
    }

    void add(Callee callee) {
        if (!said.add(callee.id())) {
            return;
        }
        Executable target = callee.target;
        long overloads = Callee.named(callee.owner, Callee.nameOf(target)).stream()
            .filter(other -> !other.target.isSynthetic() && other.target.getParameterCount() == target.getParameterCount()).map(other -> Arrays.asList(other.target.getParameterTypes())).distinct().count();
        String flags = (overloads > 1 ? "o" : "") + (target.isVarArgs() ? "v" : "") + (target.getExceptionTypes().length > 0 ? "t" : "") + (callee.isKotlin() ? "k" : "");
        Type result = target instanceof Method ? ((Method) target).getGenericReturnType() : callee.owner;
        String name = target instanceof Method ? target.getName().split("\\$")[0] : callee.owner.getSimpleName();
        List<Object> fields = new ArrayList<>();
        Collections.addAll(fields, "signature", callee.id(), name, target.getDeclaringClass().getName(), addKind(callee.result()));
        fields.add(flags + " " + (isWritable(result) ? result : callee.result()).getTypeName());
        Type[] written = target.getGenericParameterTypes();
        for (int at = 0; at < callee.types.size(); at++) {
            Class<?> type = callee.types.get(at);
            int position = at - callee.types.size() + written.length;
            boolean isReceiver = at == 0 && callee.hasReceiver();
            List<List<Object>> examples = examples(position < 0 ? type : written[position], type, isReceiver);
            if (at >= callee.firstInMask() && callee.withDefaults != null && examples.isEmpty()) {
                examples.add(encoded(Values.OMITTED));
            }
            if (!isReceiver && !type.isPrimitive()) {
                examples.add(encoded(null));
            }
            Collections.addAll(fields, isReceiver ? "" : type.getTypeName(), type.getTypeName(), examples.size());
            examples.forEach(fields::addAll);
        }
        send.accept(fields.toArray());
    }

    private static boolean isWritable(Type type) {
        return type instanceof Class || type instanceof ParameterizedType && Arrays.stream(((ParameterizedType) type).getActualTypeArguments()).allMatch(Catalogue::isWritable);
    }

    String addKind(Class<?> kind) {
        if (said.add(kind)) {
            Set<Object> fields = new LinkedHashSet<>(Arrays.asList("kind", kind.getTypeName(), "java.lang.Object"));
            addSupertypes(MethodType.methodType(kind).wrap().returnType(), fields);
            send.accept(fields.toArray());
        }
        return kind.getTypeName();
    }

    private static void addSupertypes(Class<?> type, Set<Object> names) {
        if (type != null) {
            names.add(type.getTypeName());
            addSupertypes(type.getSuperclass(), names);
            Arrays.stream(type.getInterfaces()).forEach(own -> addSupertypes(own, names));
        }
    }

    private List<Object> encoded(Object value) {
        List<Object> fields = new ArrayList<>();
        Values.encode(value, Collections.emptyMap(), fields, 0);
        if (value != null && value != Values.OMITTED) {
            addKind(Values.kindOf(value));
        }
        return fields;
    }

    /** Constants are named without being read, so that no class is initialised. */
    private List<List<Object>> examples(Type written, Class<?> type, boolean isReceiver) {
        List<List<Object>> examples = new ArrayList<>();
        if (!isReceiver) {
            literals(written, type, 0).forEach(literal -> examples.add(encoded(literal)));
        }
        for (Class<?> owner : type.isPrimitive() ? new Class<?>[0] : new Class<?>[] {type, type.getEnclosingClass()}) {
            for (Field field : owner == null || Values.unboxed(owner).isPrimitive() ? new ArrayList<Field>() : Values.constantsOf(owner)) {
                if (field.getType() == type && examples.size() < MOST_CONSTANTS) {
                    examples.add(Arrays.asList("named", addKind(type), owner.getName() + "#" + field.getName()));
                }
            }
        }
        return examples;
    }

    private static List<Object> literals(Type written, Class<?> type, int depth) {
        List<Object> literals = new ArrayList<>(PLAIN);
        literals.removeIf(plain -> !type.isInstance(plain) && Values.unboxed(plain.getClass()) != type);
        if (type == Object.class && depth == 0) {
            Collections.addAll(literals, Collections.singletonList(1), Collections.singletonMap("a", 1));
        }
        if (depth > 1 || !literals.isEmpty()) {
            return literals;
        }
        if (type.isArray()) {
            literals.add(Array.newInstance(type.getComponentType(), 0));
            for (Object item : literals(type.getComponentType(), type.getComponentType(), depth + 1)) {
                literals.add(Array.newInstance(type.getComponentType(), 1));
                Array.set(literals.get(literals.size() - 1), 0, item);
            }
        } else if (type == Map.class) {
            literals.add(Collections.emptyMap());
            items(written, 0, depth).stream().limit(1).forEach(key -> items(written, 1, depth).forEach(item -> literals.add(Collections.singletonMap(key, item))));
        } else if (type == Set.class || type.isAssignableFrom(List.class)) {
            literals.add(type == Set.class ? Collections.emptySet() : Collections.emptyList());
            items(written, 0, depth).forEach(item -> literals.add(type == Set.class ? Collections.singleton(item) : Collections.singletonList(item)));
        }
        return literals;
    }

    private static List<Object> items(Type collection, int position, int depth) {
        Type item = collection instanceof ParameterizedType ? ((ParameterizedType) collection).getActualTypeArguments()[position] : Object.class;
        item = item instanceof WildcardType ? ((WildcardType) item).getUpperBounds()[0] : item;
        Type raw = item instanceof ParameterizedType ? ((ParameterizedType) item).getRawType() : item;
        return literals(item, raw instanceof Class ? (Class<?>) raw : Object.class, depth + 1);
    }
}
