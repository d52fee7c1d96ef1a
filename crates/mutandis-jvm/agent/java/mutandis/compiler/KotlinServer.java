package mutandis.compiler;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Method;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/** Keeps the project's own Kotlin compiler warm, and runs one command line for each request. */
public final class KotlinServer {
    private KotlinServer() {}

    public static void main(String[] ignored) throws IOException, ReflectiveOperationException {
        Class<?> compiler = Class.forName("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler");
        Method exec = compiler.getMethod("exec", PrintStream.class, String[].class);
        try (BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                ByteArrayOutputStream output = new ByteArrayOutputStream();
                request.all("argument").addAll(request.all("source"));
                String[] arguments = request.all("argument").toArray(new String[0]);
                Object status = exec.invoke(compiler.getConstructor().newInstance(), new PrintStream(output, true, "UTF-8"), arguments);
                replies.send(status, output.toString("UTF-8"));
            }
        }
    }
}
