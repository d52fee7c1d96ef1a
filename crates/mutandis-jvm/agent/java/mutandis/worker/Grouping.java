package mutandis.worker;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How closely the tests of one class are bound to each other. The later kinds are the closer ones. */
enum Grouping {
    /** Each test runs alone as it does among the others. */
    LOOSE,
    /** Code runs once before or after all of them. */
    FIXTURE,
    /** They share objects that no static field leads to, such as one instance of their class. */
    SHARING;

    private static final String JUPITER = "org.junit.jupiter.api.";

    /** It names annotations by their text, since a project has only those of its own framework. */
    static Grouping of(Class<?> type, boolean sharesInstancesByDefault) {
        try {
            return read(type, sharesInstancesByDefault);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
            return SHARING;
        }
    }

    private static Grouping read(Class<?> type, boolean sharesInstancesByDefault) throws ReflectiveOperationException {
        List<Class<?>> types = withSupertypes(type, new ArrayList<>());
        Map<String, List<Annotation>> onTypes = annotations(types.stream());
        Map<String, List<Annotation>> onMethods = annotations(types.stream().flatMap(each -> Arrays.stream(each.getDeclaredMethods())));
        List<Field> fields = new ArrayList<>();
        types.forEach(each -> fields.addAll(Arrays.asList(each.getDeclaredFields())));
        Map<String, List<Annotation>> onStatics = annotations(fields.stream().filter(field -> Modifier.isStatic(field.getModifiers())));
        Map<String, List<Annotation>> onFields = annotations(fields.stream());
        fields.removeIf(field -> Modifier.isStatic(field.getModifiers()));

        List<Object> lifecycles = values(onTypes, JUPITER + "TestInstance");
        boolean sharesItsInstance = lifecycles.isEmpty() ? sharesInstancesByDefault : lifecycles.get(0).toString().equals("PER_CLASS");
        List<Object> extensions = values(onTypes, JUPITER + "extension.ExtendWith");
        extensions.addAll(values(onFields, JUPITER + "extension.ExtendWith"));
        extensions.addAll(values(onMethods, JUPITER + "extension.ExtendWith"));
        extensions.removeIf(extension -> ((Class<?>) extension).getName().matches("org\\.(junit|mockito)\\..*"));
        if (sharesItsInstance && !fields.stream().allMatch(Grouping::isConstant) || !extensions.isEmpty() || makesItsOwnSuite(type)
                || onFields.containsKey(JUPITER + "extension.RegisterExtension")) {
            return SHARING;
        }
        boolean hasFixture = sharesItsInstance || onStatics.containsKey(JUPITER + "io.TempDir") || onStatics.containsKey("org.junit.ClassRule")
                || Stream.of(JUPITER + "BeforeAll", JUPITER + "AfterAll", "org.junit.BeforeClass", "org.junit.AfterClass", "org.junit.ClassRule").anyMatch(onMethods::containsKey);
        Grouping grouping = hasFixture ? FIXTURE : LOOSE;
        for (Object runner : values(onTypes, "org.junit.runner.RunWith")) {
            String name = ((Class<?>) runner).getName();
            if (name.matches("org\\.junit\\.(runners\\.Suite|experimental\\.(categories\\.Categories|runners\\.Enclosed))")) {
                List<Object> members = name.endsWith("Enclosed") ? Arrays.asList((Object[]) type.getClasses()) : values(onTypes, "org.junit.runners.Suite$SuiteClasses");
                for (Object member : members) {
                    grouping = closer(grouping, read((Class<?>) member, false));
                }
            } else if (name.equals("org.junit.runners.Parameterized")) {
                // The tests of one set of parameters get the same objects.
                boolean hasOneTest = onMethods.getOrDefault("org.junit.Test", Collections.emptyList()).size() == 1;
                grouping = hasOneTest || fields.stream().allMatch(field -> isValue(field.getType())) ? FIXTURE : SHARING;
            } else if (!name.matches("org\\.mockito\\..*|org\\.junit\\.runners\\.(JUnit4|BlockJUnit4ClassRunner)")) {
                return SHARING;
            }
        }
        return grouping;
    }

    private static boolean makesItsOwnSuite(Class<?> type) {
        return Arrays.stream(type.getMethods()).anyMatch(method -> method.getName().equals("suite") && Modifier.isStatic(method.getModifiers()));
    }

    /** Whether it is a class of JUnit 3 whose methods alone say which tests it has. JUnit 4 makes their instances as it lists them. */
    static boolean isPlainTestCase(Class<?> type) {
        try {
            Class<?> parent = type;
            while (parent != null && !parent.getName().equals("junit.framework.TestCase")) {
                parent = parent.getSuperclass();
            }
            return parent != null && !makesItsOwnSuite(type)
                    && !annotations(withSupertypes(type, new ArrayList<>()).stream()).containsKey("org.junit.runner.RunWith");
        } catch (RuntimeException | LinkageError unreadable) {
            return false;
        }
    }

    private static Grouping closer(Grouping first, Grouping second) {
        return first.compareTo(second) > 0 ? first : second;
    }

    private static boolean isConstant(Field field) {
        return Modifier.isFinal(field.getModifiers()) && isValue(field.getType());
    }

    private static boolean isValue(Class<?> type) {
        return type.isPrimitive() || type.isEnum() || type.getName().matches("java\\.lang\\.(String|Class|Boolean|Character|Integer|Long|Double)|java\\.(math|time)\\..*");
    }

    static List<Class<?>> withSupertypes(Class<?> type, List<Class<?>> found) {
        if (type != null && type != Object.class && !type.getName().startsWith("junit.")) {
            found.add(type);
            withSupertypes(type.getSuperclass(), found);
            Arrays.stream(type.getInterfaces()).forEach(each -> withSupertypes(each, found));
        }
        return found;
    }

    /** By the names of their types. It includes the annotations of annotations, and those that are repeated. */
    static Map<String, List<Annotation>> annotations(Stream<? extends AnnotatedElement> elements) {
        Map<String, List<Annotation>> found = new HashMap<>();
        elements.forEach(element -> add(element.getDeclaredAnnotations(), found));
        return found;
    }

    private static void add(Annotation[] annotations, Map<String, List<Annotation>> found) {
        for (Annotation annotation : annotations) {
            String name = annotation.annotationType().getName();
            boolean isNew = !found.containsKey(name);
            found.computeIfAbsent(name, absent -> new ArrayList<>()).add(annotation);
            if (name.equals(JUPITER + "extension.Extensions")) {
                add((Annotation[]) valueOf(annotation), found);
            } else if (isNew && !name.matches("(java|kotlin|org\\.junit|org\\.apiguardian)\\..*")) {
                add(annotation.annotationType().getDeclaredAnnotations(), found);
            }
        }
    }

    private static List<Object> values(Map<String, List<Annotation>> annotations, String name) {
        List<Object> values = new ArrayList<>();
        for (Annotation annotation : annotations.getOrDefault(name, Collections.emptyList())) {
            Object value = valueOf(annotation);
            values.addAll(value instanceof Object[] ? Arrays.asList((Object[]) value) : Collections.singletonList(value));
        }
        return values;
    }

    private static Object valueOf(Annotation annotation) {
        try {
            Method value = annotation.annotationType().getMethod("value");
            return value.invoke(annotation);
        } catch (ReflectiveOperationException cause) {
            throw new IllegalStateException(cause);
        }
    }
}
