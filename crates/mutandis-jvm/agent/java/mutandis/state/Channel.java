package mutandis.state;

/** The ways to change or read shared state that the project's own bytecode does not show, with the methods that do so. */
enum Channel {
    FILE(
            "java/io/File", "delete|mkdir|renameTo|createNewFile|set(LastModified|ReadOnly|\\w+able)", "java/io/File",
            "java/io/FileOutputStream", "open", "java/lang/String",
            "sun/nio/fs/UnixNativeDispatcher", "(sym|un)?link|mknod|rename|mkdir|rmdir|l?chown|chmod|l?utimes", "sun/nio/fs/UnixPath",
            "sun/nio/fs/UnixFileAttributeViews$Basic", "setTimes", "sun/nio/fs/UnixFileAttributeViews$Basic",
            "sun/nio/fs/UnixFileAttributeViews$Posix", "setMode", "sun/nio/fs/UnixFileAttributeViews$Posix"),
    /** The number holds the flags of the system call. */
    OPENED_FILE("sun/nio/fs/UnixNativeDispatcher", "open", "sun/nio/fs/UnixPath"),
    /** The number holds the mode. */
    RANDOM_ACCESS_FILE("java/io/RandomAccessFile", "open", "java/lang/String"),
    /** The subject is the folder of a file whose name is not yet known. */
    TEMPORARY_FILE("java/io/File$TempDirectory", "generateFile", "java/io/File"),
    SOCKET(
            "sun/nio/ch/Net", "socket|serverSocket", "",
            "sun/nio/ch/UnixDomainSockets", "socket", "",
            "java/net/AbstractPlainSocketImpl", "create", "",
            "java/net/AbstractPlainDatagramSocketImpl", "create", ""),
    /** The JDK keeps some sockets for later, so no static field need lead to the one that is used. */
    SOCKET_USE(
            "sun/nio/ch/Net", "setSocketOption", "",
            "sun/nio/ch/SocketDispatcher", "readv?|writev?", "",
            "sun/nio/ch/SocketChannelImpl", "shutdown\\w+|sendOutOfBandData", "",
            "sun/nio/ch/NioSocketImpl", "shutdown\\w+|accept|sendUrgentData", "",
            "sun/nio/ch/ServerSocketChannelImpl", "accept|blockingAccept", "",
            "sun/nio/ch/DatagramChannelImpl", "send|receive|read|write|blocking\\w+", "",
            "sun/nio/ch/FileChannelImpl", "transferToDirectlyInternal", "",
            "java/net/AbstractPlainSocketImpl", "shutdown\\w+|accept|sendUrgentData|setOption", "",
            "java/net/AbstractPlainDatagramSocketImpl", "setOption", "",
            "java/net/SocketInputStream", "socketRead", "",
            "java/net/SocketOutputStream", "socketWrite", "",
            "java/net/DatagramSocket", "send|receive", ""),
    /** Anything may have happened outside this JVM. */
    OUTSIDE(
            "java/lang/ProcessImpl", "start", "",
            "sun/nio/fs/UnixNativeDispatcher", "unlinkat|renameat|fsetxattr|fremovexattr", ""),
    /** From now on, there is memory outside the heap. */
    NATIVE(
            "java/lang/Runtime", "load0|loadLibrary0", "",
            "sun/misc/Unsafe", "allocateMemory", "",
            "jdk/internal/foreign/abi/AbstractLinker", "downcallHandle", ""),
    /** A register of the JDK that cannot be compared, such as that of the virtual threads. */
    REGISTER(
            "com/sun/jmx/interceptor/DefaultMBeanServerInterceptor", "(un)?registerMBean|createMBean", "",
            "java/util/prefs/AbstractPreferences", "put|remove|removeNode", "",
            "java/util/logging/LogManager", "reset|(read|update)Configuration", "",
            "java/lang/System", "setSecurityManager", "",
            "java/lang/VirtualThread", "start", "",
            "java/security/Policy", "setPolicy", "",
            "java/lang/ClassLoader", "set(Default|Class|Package)AssertionStatus", "",
            "javax/swing/UIManager", "put|setLookAndFeel", ""),
    /** The subject is a class of the JDK that is about to change one of its defaults. */
    DEFAULTS(
            "java/lang/Thread", "setDefaultUncaughtExceptionHandler", "class",
            "java/net/Authenticator", "setDefault", "class",
            "java/net/CookieHandler", "setDefault", "class",
            "java/net/ProxySelector", "setDefault", "class",
            "java/net/ResponseCache", "setDefault", "class",
            "java/net/URL", "setURLStreamHandlerFactory", "class",
            "java/net/URLConnection", "set(Default\\w+|FileNameMap|ContentHandlerFactory)", "class",
            "java/net/HttpURLConnection", "setFollowRedirects", "class",
            "javax/net/ssl/HttpsURLConnection", "setDefault\\w+", "class",
            "javax/net/ssl/SSLContext", "setDefault", "class",
            "javax/naming/spi/NamingManager", "set\\w+Builder", "class",
            "java/sql/DriverManager", "(de)?registerDriver|setLog\\w+", "class",
            "java/security/Security", "setProperty", "class"),
    PROVIDERS("java/security/Security", "insertProviderAt|removeProvider", ""),
    TIME_ZONE("java/util/TimeZone", "setDefault", ""),
    PROPERTY("java/lang/System", "setProperty", "java/lang/String"),
    JDK_LOGGER(
            "java/util/logging/Logger", "set(Level|Filter|UseParentHandlers)|(add|remove)Handler", "java/util/logging/Logger",
            "java/util/logging/Handler", "set(Level|Filter|Formatter)", "java/util/logging/Handler"),
    /** The subject is shared state that only its framework holds: a logger, or an extension for all tests. */
    HELD_OBJECT(
            "org/junit/jupiter/engine/extension/MutableExtensionRegistry", "registerAutoDetectedExtension", "org/junit/jupiter/api/extension/Extension",
            "ch/qos/logback/classic/Logger", "setLevel|setAdditive|addAppender|detach\\w+", "ch/qos/logback/classic/Logger",
            "org/apache/log4j/Category", "setLevel|setAdditivity|addAppender|remove\\w+", "org/apache/log4j/Category",
            "org/apache/logging/log4j/core/Logger", "setLevel", "org/apache/logging/log4j/core/Logger",
            "org/apache/logging/log4j/core/config/LoggerConfig", "setLevel|setAdditive|(add|remove)Appender", "org/apache/logging/log4j/core/config/LoggerConfig"),
    /** A test reaches for a store of its framework that lasts as long as one launch, and that a replay of some tests lacks. */
    LAUNCH_STORE(
            "org/testng/TestRunner", "[gs]etAttribute", "",
            "org/testng/SuiteRunner", "[gs]etAttribute", ""),
    /** The same for JUnit 5, which calls this itself several times for each test. */
    ROOT_CONTEXT("org/junit/jupiter/engine/descriptor/AbstractExtensionContext", "getRoot", ""),
    /** The JUnit Platform is about to run a test, a group or a case. See {@link Hooks#skipTests}. */
    NEXT_TEST(
            "org/junit/platform/engine/support/hierarchical/NodeTestTask", "prepare", "",
            "org/junit/platform/engine/support/hierarchical/NodeTestTask$DefaultDynamicTestExecutor", "execute", ""),
    /** Mockito keeps the state of some mocks in a table of its own. */
    MOCKITO("org/mockito/internal/util/MockUtil", "create\\w*Mock", "class"),
    /** The subject is a class of the JDK that is about to read one of its settings. */
    READ_SETTING(
            "java/lang/System", "getenv", "class",
            "java/lang/Thread", "get(ContextClassLoader|Name|Priority|\\w*UncaughtExceptionHandler)", "class",
            "java/util/Locale", "getDefault", "class",
            "java/util/TimeZone", "getDefaultRef", "class",
            "java/util/logging/Logger", "isLoggable|get(Level|Filter|Handlers|UseParentHandlers)", "class",
            "java/net/Authenticator", "getDefault|request\\w+", "class",
            "java/net/CookieHandler", "getDefault", "class",
            "java/net/ProxySelector", "getDefault", "class",
            "java/net/ResponseCache", "getDefault", "class",
            "java/net/URL", "getURLStreamHandler", "class",
            "java/net/URLConnection", "get(Default\\w+|FileNameMap|ContentHandler)", "class",
            "java/net/HttpURLConnection", "getFollowRedirects", "class",
            "javax/net/ssl/HttpsURLConnection", "getDefault\\w+", "class",
            "javax/net/ssl/SSLContext", "getDefault", "class",
            "javax/naming/spi/NamingManager", "get\\w+", "class",
            "java/sql/DriverManager", "get\\w+|drivers", "class",
            "java/security/Security", "getProperty", "class",
            "sun/security/jca/Providers", "getProviderList", "class"),
    /** The subject is the name of a system property, or null for all. A default value is reported too, which does no harm. */
    READ_PROPERTY(
            "java/lang/System", "getProperty", "java/lang/String",
            "java/lang/System", "getProperties", ""),
    READ_FILE(
            "java/io/File", "exists|is(File|Directory)|length|lastModified|list(Files)?|can(Read|Write|Execute)", "java/io/File",
            "java/io/FileInputStream", "open", "java/lang/String",
            "java/io/RandomAccessFile", "open", "java/lang/String",
            "sun/nio/fs/UnixNativeDispatcher", "open|opendir|l?stat\\d?|access|exists|readlink", "sun/nio/fs/UnixPath"),
    REFLECTED_FIELD("java/lang/reflect/Field", "[gs]et(Boolean|Byte|Char|Short|Int|Long|Float|Double)?", "java/lang/reflect/Field"),
    /** The subject is an enum, whose constants the JDK keeps once it has asked for them. */
    ENUM_CONSTANTS("java/lang/Class", "getEnumConstantsShared|enumConstantDirectory", "java/lang/Class"),
    /** The subject is a field or its class. Code is getting a way to read it that passes no hook. */
    FIELD_HANDLE(
            "java/lang/invoke/MethodHandles$Lookup", "findStatic([GS]etter|VarHandle)", "java/lang/Class",
            "java/lang/invoke/MethodHandles$Lookup", "unreflect([GS]etter|VarHandle)", "java/lang/reflect/Field",
            "sun/misc/Unsafe", "staticField(Offset|Base)", "java/lang/reflect/Field");

    /**
     * Triples of a class, a pattern for its methods, and the type of the subject. A call is reported for the receiver and for
     * each argument of that type. With {@code class}, the subject is the method's class.
     */
    final String[] points;

    Channel(String... points) {
        this.points = points;
    }
}
