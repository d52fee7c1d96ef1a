package mutandis.analyser;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticListener;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import mutandis.wire.Message;
import mutandis.wire.Wire;

/**
 * Parses the texts of each request and works out their types, with no libraries. For each it replies
 * {@code tree number nodes...} or {@code broken number reason}, and at the end {@code done}.
 */
public final class Analyser {
    private static final String VERSION = System.getProperty("java.specification.version");
    private static final int DEEPEST = 1000;
    private static final List<String> OPTIONS = Arrays.asList(
        "-proc:none", "-nowarn", "-Xmaxerrs", "1000000", "--enable-preview", "-source", VERSION,
        "-XDallowStringFolding=false", "-XDshould-stop.ifError=ATTR", "-XDshould-stop.ifNoError=ATTR");

    private static final class Text extends SimpleJavaFileObject {
        private final String content;

        Text(int number, String name, String content) throws URISyntaxException {
            super(new URI("text", null, "/" + number + "/" + name, null), Kind.SOURCE);
            this.content = content;
        }

        @Override
        public CharSequence getCharContent(boolean lenient) {
            return content;
        }
    }

    private Analyser() {}

    /** javac recurses deeply. An option for so large a stack would give one to every thread of the JVM. */
    public static void main(String[] ignored) throws InterruptedException, ExecutionException {
        FutureTask<Void> task = new FutureTask<>(Analyser::serve);
        new Thread(null, task, "analyser", 512L << 20).start();
        task.get();
    }

    private static Void serve() throws IOException, URISyntaxException {
        try (BufferedReader requests = Wire.requests(); Wire replies = Wire.replies()) {
            for (Message request = Message.read(requests); request != null; request = Message.read(requests)) {
                List<JavaFileObject> texts = new ArrayList<>();
                for (String content : request.all("text")) {
                    texts.add(new Text(texts.size(), request.all("name").get(texts.size()), content));
                }
                analyse(texts, replies);
                replies.send("done");
            }
            return null;
        }
    }

    /** One syntax error would keep javac from typing any file, so such files are taken out. */
    private static void analyse(List<JavaFileObject> texts, Wire replies) throws IOException {
        if (texts.isEmpty()) {
            return;
        }
        Map<Integer, String> broken = new TreeMap<>();
        DiagnosticListener<JavaFileObject> listener = found -> {
            if (found.getKind() == Diagnostic.Kind.ERROR && found.getSource() instanceof Text) {
                broken.computeIfAbsent(number(found.getSource()), absent -> "JDK " + VERSION + " finds a syntax error on line " + found.getLineNumber() + ": " + found.getMessage(Locale.ROOT));
            }
        };
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
        files.setLocation(StandardLocation.CLASS_PATH, Collections.emptyList());
        JavacTask task = (JavacTask) javac.getTask(null, files, listener, OPTIONS, null, texts);
        Iterable<? extends CompilationUnitTree> units = task.parse();
        for (CompilationUnitTree unit : units) {
            if (isTooDeep(unit)) {
                broken.putIfAbsent(number(unit.getSourceFile()), "it nests more than " + DEEPEST + " levels deep");
            }
        }
        if (!broken.isEmpty()) {
            broken.forEach((number, reason) -> replies.send("broken", number, reason));
            texts.removeIf(text -> broken.containsKey(number(text)));
            analyse(texts, replies);
            return;
        }
        task.analyze();
        for (CompilationUnitTree unit : units) {
            List<Object> fields = new ArrayList<>(Arrays.asList("tree", number(unit.getSourceFile())));
            new Describer(task, unit, fields).scan(unit, 0);
            replies.send(fields.toArray());
        }
    }

    private static boolean isTooDeep(CompilationUnitTree unit) {
        TreeScanner<Boolean, Integer> scanner = new TreeScanner<Boolean, Integer>() {
            @Override
            public Boolean scan(Tree tree, Integer depth) {
                return depth > DEEPEST || Boolean.TRUE.equals(super.scan(tree, depth + 1));
            }

            @Override
            public Boolean reduce(Boolean one, Boolean other) {
                return Boolean.TRUE.equals(one) || Boolean.TRUE.equals(other);
            }
        };
        return scanner.scan(unit, 0);
    }

    private static int number(JavaFileObject text) {
        return Integer.parseInt(text.toUri().getPath().split("/")[1]);
    }
}
