package mutandis.maven;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.function.Supplier;
import mutandis.wire.Wire;
import org.apache.maven.execution.MojoExecutionEvent;

/** Stands between the compiler plugin and its compiler, and notes down each command line. */
final class JavacRecorder {
    private interface Observer {
        Object after(Method method, Object[] arguments, Object result) throws Exception;
    }

    private final MojoExecutionEvent event;
    private final Supplier<File> records;

    JavacRecorder(MojoExecutionEvent event, Supplier<File> records) {
        this.event = event;
        this.records = records;
    }

    void install() throws ReflectiveOperationException, IOException {
        Object manager = Members.get(event.getMojo(), "compilerManager");
        if (manager == null || !"javac".equals(Members.get(event.getMojo(), "compilerId"))) {
            try (Wire record = new Wire(records.get())) {
                record.send("unsupported", "Maven's compiler plugin does not use javac, or does not tell how");
            }
            return;
        }
        Class<?> type = event.getMojo().getClass().getClassLoader().loadClass("org.codehaus.plexus.compiler.manager.CompilerManager");
        Observer watchesCompilers = (method, ignored, result) -> method.getName().equals("getCompiler") ? watched(method.getReturnType(), result) : result;
        Members.setIfPresent(event.getMojo(), "compilerManager", observed(type, manager, watchesCompilers));
    }

    private Object watched(Class<?> type, Object compiler) {
        return observed(type, compiler, (method, arguments, result) -> {
            if (method.getName().equals("performCompile") || method.getName().equals("compile")) {
                describe(compiler, arguments[0]);
            }
            return result;
        });
    }

    private void describe(Object compiler, Object settings) throws ReflectiveOperationException, IOException {
        Object executable = Members.call(settings, "getExecutable");
        boolean isOwnJdk = Boolean.TRUE.equals(Members.call(settings, "isFork")) && executable != null && new File(executable.toString()).isAbsolute();
        try (Wire record = new Wire(records.get())) {
            record.send("language", "java");
            record.sendEach("argument", Arrays.asList((String[]) Members.call(compiler, "createCommandLine", settings)));
            record.sendEach("source", (Iterable<?>) Members.call(settings, "getSourceFiles"));
            record.send("name", event.getProject().getArtifactId() + ":" + event.getExecution().getGoal());
            record.send("role", event.getExecution().getGoal().equals("compile") ? "main" : "test");
            record.send("buildFolder", event.getProject().getBuild().getDirectory());
            record.send("javaHome", isOwnJdk ? new File(executable.toString()).getCanonicalFile().getParentFile().getParent() : System.getProperty("java.home"));
        }
    }

    private static Object observed(Class<?> type, Object target, Observer observer) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            try {
                return observer.after(method, arguments, method.invoke(target, arguments));
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
    }
}
