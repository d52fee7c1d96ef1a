package mutandis.compiler;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Locale;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticListener;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/** Keeps the build's own javac warm. It writes errors as the Kotlin compiler does. */
public final class JavacServer {
    private JavacServer() {}

    public static void main(String[] ignored) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        try (BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                StringWriter output = new StringWriter();
                replies.send(compile(javac, request, new PrintWriter(output)) ? "OK" : "FAILED", output);
            }
        }
    }

    private static boolean compile(JavaCompiler javac, Message request, PrintWriter output) throws IOException {
        DiagnosticListener<JavaFileObject> listener = found -> {
            if (found.getKind() == Diagnostic.Kind.ERROR) {
                output.println(place(found) + "error: " + found.getMessage(Locale.ROOT));
            }
        };
        try (StandardJavaFileManager files = javac.getStandardFileManager(listener, null, null)) {
            Iterable<? extends JavaFileObject> sources = files.getJavaFileObjectsFromStrings(request.all("source"));
            return javac.getTask(output, files, listener, request.all("argument"), null, sources).call();
        } catch (RuntimeException | StackOverflowError crash) {
            crash.printStackTrace(output);
            return false;
        }
    }

    /** javac's own columns count a tab as up to eight. */
    private static String place(Diagnostic<? extends JavaFileObject> found) {
        if (found.getSource() == null || found.getPosition() == Diagnostic.NOPOS) {
            return "";
        }
        try {
            String before = found.getSource().getCharContent(true).subSequence(0, (int) found.getPosition()).toString();
            int column = before.length() - Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r'));
            return found.getSource().getName() + ":" + found.getLineNumber() + ":" + column + ": ";
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }
}
