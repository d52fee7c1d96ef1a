package mutandis.state;

import java.net.URISyntaxException;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.regex.Pattern;

/** Whose code a class is, and the named lists of what is not compared because it cannot change a test's result. */
final class Owners {
    static final boolean IS_JAVA_8 = System.getProperty("java.specification.version").startsWith("1.");

    /** These run the tests, or report on them. */
    private static final String[] TOOLS = {
        "mutandis.", "__mutandis.", "org.gradle.", "worker.org.gradle.", "org.apache.maven.surefire.", "org.apache.maven.plugin.surefire.",
        "org.jacoco.", "com.intellij.rt.", "kotlinx.kover.", "net.bytebuddy.", "org.testng.reporters.",
    };
    /** Their static fields hold caches, and what they need for the test that is running. */
    private static final String[] FRAMEWORKS = {
        "org.junit.", "junit.", "org.opentest4j.", "org.testng.", "io.kotest.", "io.github.classgraph.", "nonapi.io.github.classgraph.",
        "kotlin.", "kotlinx.coroutines.", "_COROUTINE.", "org.mockito.", "org.objenesis.", "jdk.internal.reflect.", "sun.reflect.",
    };
    /** Of these, only the loggers' levels and appenders count, and the diagnostic contexts. The rest formats and caches. */
    private static final String[] LOGGING = {"org.slf4j.", "ch.qos.logback.", "org.apache.logging.", "org.apache.log4j.", "org.apache.commons.logging."};
    private static final Pattern LOGGING_STATE = Pattern.compile(
            ".*\\.(Logger|Logger\\$PrivateConfig|Category|LoggerConfig|Log4jLogger|Reload4jLoggerAdapter|AppenderAttachableImpl|AppenderControlArraySet"
                    + "|COWArrayList|ListAppender|\\w*MDC\\w*|NDC|\\w*ThreadContext\\w*|\\w*StringMap|ThreadLocalMapOfStacks)");
    /** It holds the main dispatcher, which a test can replace. */
    private static final String MAIN_DISPATCHER = "kotlinx.coroutines.internal.MainDispatcherLoader";
    private static final Pattern GENERATED = Pattern.compile("\\$(MockitoMock|Proxy\\d)");

    /** The fields that these declare are the JVM's own, or caches inside a value that never changes. */
    private static final Pattern OPAQUE_IN_JDK = Pattern.compile(
            "java\\.lang\\.(Class|ClassLoader|ClassValue|Enum|Module|ModuleLayer|(Named)?Package|Runtime|(Virtual)?Thread|ThreadGroup|ThreadLocal|StackFrameInfo|StackTraceElement)"
                    + "|java\\.lang\\.(invoke\\..*|reflect\\.(?!Proxy).*|ref\\.(ReferenceQueue|Cleaner).*)|java\\.(time|math|nio\\.charset|util\\.logging|util\\.jar)\\..*"
                    + "|java\\.security\\.(Provider|SecureRandom|SecureClassLoader|ProtectionDomain|AccessControlContext|CodeSource)"
                    + "|java\\.net\\.(URL|URLClassLoader|Inet.?Address)|java\\.util\\.(Timer|\\w*ResourceBundle|Currency|zip\\.ZipFile)"
                    + "|java\\.util\\.concurrent\\.(\\w*ThreadPoolExecutor|ForkJoinPool|ThreadLocalRandom)"
                    + "|sun\\.(reflect|nio\\.fs|nio\\.cs(?!\\.Stream)|util\\.(locale|resources|cldr|logging)|misc)\\..*|jdk\\.internal\\.(loader|reflect|ref|misc|module|logger|jrtfs)\\..*");
    private static final String[] OPAQUE_IN_FRAMEWORKS = {
        "org.junit.jupiter.engine.", "org.junit.platform.", "org.junit.runner.", "org.junit.runners.", "org.testng.", "io.kotest.",
        "kotlin.reflect.", "kotlinx.coroutines.scheduling.", "kotlinx.coroutines.DefaultExecutor", "kotlinx.coroutines.EventLoop",
        "org.mockito.internal.debugging.", "org.mockito.internal.creation.bytebuddy.",
    };
    /** Fields that fill lazily with what their object already says, or that only count changes. */
    private static final Pattern LAZY_FIELD = Pattern.compile(
            "(java|kotlin|com\\.google\\.common)\\..*\\.(modCount|hashCode|toStringCache|_?(keys|keySet|entries|entrySet|navigableKeySet|descendingMap|asList|values)(View)?:view)"
                    + "|java\\.lang\\.Throwable\\.(stackTrace|backtrace|depth).*|java\\.lang\\.ref\\.(Reference\\.(?!referent)|SoftReference\\.).*"
                    + "|java\\.util\\.concurrent\\.locks\\.\\w+Synchronizer\\.(head|tail)|java\\.util\\.concurrent\\.locks\\..*\\.(cachedHoldCounter|firstReader.*)"
                    + "|kotlin\\.(jvm\\.internal\\.CallableReference\\.reflected|text\\.Regex\\._options.*)|java\\.io\\.FileDescriptor\\.(cleanup|parent|otherParents).*"
                    + "|ch\\.qos\\.logback\\..*\\.(childrenList.*|fresh|ourCopy|lastOperation|readOnlyThreadLocalMap)"
                    + "|.*\\.(\\$jacocoData|__\\$\\w+\\$__|\\$SWITCH_TABLE\\$.*|class\\$.*|\\$callSiteArray|\\$staticClassInfo.*)");

    /** The folder that holds the copy of the project, with a slash at its end. */
    static String home;

    /** The loader of a reloaded trial whose classes are compared, or null. */
    static volatile ClassLoader reloader;
    private static final ClassLoader PLATFORM = ClassLoader.getSystemClassLoader().getParent();

    private Owners() {}

    static boolean isJdk(ClassLoader loader) {
        return loader == null || loader == PLATFORM;
    }

    /** The runner has loaders of its own, and a reloaded trial's classes end with that trial. */
    static boolean isPassedOver(ClassLoader loader) {
        return loader != null && (loader.getClass().getName().matches("(org\\.gradle|mutandis)\\..*") || isPassedOver(loader.getParent()));
    }

    static boolean isReloaded(ClassLoader loader) {
        return loader != null && (loader == reloader || isReloaded(loader.getParent()));
    }

    static boolean isProject(Class<?> type) {
        return isProject(type.getProtectionDomain());
    }

    /** A class that some code has defined from bytes may be a copy of one of the project's. */
    static boolean mayBeProject(ProtectionDomain domain) {
        return domain == null || domain.getCodeSource() == null || domain.getCodeSource().getLocation() == null || isProject(domain);
    }

    static boolean isProject(ProtectionDomain domain) {
        CodeSource source = domain == null ? null : domain.getCodeSource();
        try {
            return source != null && source.getLocation() != null && String.valueOf(source.getLocation().toURI().getPath()).startsWith(home);
        } catch (URISyntaxException unescaped) {
            return source.getLocation().getPath().startsWith(home);
        }
    }

    /** For a class outside the JDK. */
    static boolean hasSharedStatics(String name) {
        if (startsWithAny(name, LOGGING)) {
            return name.matches(".*\\.(MDC|NDC|ThreadContext)");
        }
        return name.equals(MAIN_DISPATCHER) || !isTool(name) && !startsWithAny(name, FRAMEWORKS) && !isGenerated(name);
    }

    static boolean isGenerated(String name) {
        return GENERATED.matcher(name).find();
    }

    static boolean isOurs(String name) {
        return name.startsWith("mutandis.") || name.startsWith("__mutandis.");
    }

    static boolean isTool(String name) {
        return startsWithAny(name, TOOLS);
    }

    /** Going by its name alone, as a stack trace must. */
    static boolean isInJdk(String name) {
        return startsWithAny(name, new String[] {"java.", "javax.", "jdk.", "sun.", "com.sun."});
    }

    /** Whether the fields that a class declares are left unread in its objects. */
    static boolean isOpaque(Class<?> type) {
        String name = type.getName();
        if (isJdk(type.getClassLoader())) {
            return isTool(name) || OPAQUE_IN_JDK.matcher(name).matches();
        }
        return isTool(name) || startsWithAny(name, OPAQUE_IN_FRAMEWORKS) || startsWithAny(name, LOGGING) && !LOGGING_STATE.matcher(name).matches();
    }

    static boolean isLazy(DeclaredField field) {
        String name = field.declarer.getName() + "." + field.name;
        boolean mayBeAView = java.util.Collection.class.isAssignableFrom(field.type) || java.util.Map.class.isAssignableFrom(field.type);
        boolean isView = mayBeAView && !field.isFinal();
        boolean mayBeLazy = field.name.indexOf('$') >= 0 || startsWithAny(name, new String[] {"java.", "kotlin.", "com.google.", "ch.qos."});
        return mayBeLazy && LAZY_FIELD.matcher(isView ? name + ":view" : name).matches();
    }

    private static boolean startsWithAny(String name, String[] prefixes) {
        for (String prefix : prefixes) {
            if (name.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
