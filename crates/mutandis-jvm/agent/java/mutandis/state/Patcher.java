package mutandis.state;

import static mutandis.state.Opcodes.ACONST_NULL;
import static mutandis.state.Opcodes.ALOAD;
import static mutandis.state.Opcodes.BIPUSH;
import static mutandis.state.Opcodes.GETSTATIC;
import static mutandis.state.Opcodes.ICONST_0;
import static mutandis.state.Opcodes.ILOAD;
import static mutandis.state.Opcodes.INVOKESTATIC;
import static mutandis.state.Opcodes.LDC_W;
import static mutandis.state.Opcodes.PUTFIELD;
import static mutandis.state.Opcodes.PUTSTATIC;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds the calls of {@link Hooks} to one class. */
final class Patcher {
    private static final String HOOKS = "mutandis/state/Hooks";
    private static final Pattern PARAMETER = Pattern.compile("\\[*(L[^;]+;|\\w)");
    private static final int ENUM = 0x4000;

    /** Some methods of a class that report to a channel. */
    static final class Point {
        final Channel channel;
        final Pattern methods;
        final String subject;

        Point(Channel channel, String methods, String subject) {
            this.channel = channel;
            this.methods = Pattern.compile(methods);
            this.subject = subject;
        }
    }

    /** How much of a class is watched, apart from its points. */
    enum Watch {
        NOTHING,
        /** Its initialiser, and the methods that name a static field. */
        LIBRARY,
        /** Its initialiser, and all its methods. */
        PROJECT,
        /** The same, for a class of a reloaded trial. */
        RELOADED,
    }

    private final ClassFile type;
    private final String name;
    private final Watch watch;
    /** The constant for {@link Hooks#enter}, once it is added. */
    private int enter;

    /** {@code name} has slashes. */
    Patcher(byte[] plain, String name, Watch watch) {
        type = new ClassFile(plain);
        this.name = name;
        this.watch = watch;
    }

    /** Whether it has static fields that can change, and no initialiser. An added one would change its default serialVersionUID. */
    boolean isPlain() {
        boolean hasVariables = false;
        for (ClassFile.Member field : type.fields) {
            hasVariables |= Modifier.isStatic(field.flags()) && !Modifier.isFinal(field.flags());
        }
        for (ClassFile.Member method : type.methods()) {
            hasVariables &= !method.name().equals("<clinit>");
        }
        return hasVariables && watch != Watch.NOTHING;
    }

    /** Null if it needs no change. */
    byte[] patch(List<Point> points) throws IOException {
        if (watch == Watch.PROJECT) {
            Uses.addProjectClass(name.replace('/', '.'), new Uses.ProjectClass(type.source(), type.supertypes()));
        }
        List<byte[]> methods = new ArrayList<>();
        boolean isChanged = false;
        for (ClassFile.Member method : type.methods()) {
            ByteArrayOutputStream first = new ByteArrayOutputStream();
            ByteArrayOutputStream last = new ByteArrayOutputStream();
            if (method.code() != 0) {
                writeCalls(new DataOutputStream(first), new DataOutputStream(last), method, points);
            }
            isChanged |= first.size() > 0;
            methods.add(first.size() > 0 ? new Code(type, method).surrounded(first.toByteArray(), last.toByteArray()) : method.bytes().array());
        }
        return isChanged ? type.with(methods) : null;
    }

    private void writeCalls(DataOutputStream first, DataOutputStream last, ClassFile.Member method, List<Point> points) throws IOException {
        if (watch != Watch.NOTHING && method.name().equals("<clinit>")) {
            writeInitialiserCall(first, "beginInitialiser");
            writeInitialiserCall(last, "endInitialiser");
        }
        Uses.Use use = watch == Watch.NOTHING ? null : useOf(method);
        if (use != null) {
            int number = Uses.add(use);
            enter = enter != 0 ? enter : type.addMethod(ClassFile.METHOD, HOOKS, "enter", "(I)V");
            ClassFile.instruction(first, LDC_W, type.addConstant(ClassFile.INTEGER, number >>> 16, number & 0xffff));
            ClassFile.instruction(first, INVOKESTATIC, enter);
        }
        for (Point point : points) {
            if (point.methods.matcher(method.name()).matches()) {
                writeReports(first, method, point);
            }
        }
    }

    /** Null for a library's method that names no static field. */
    private Uses.Use useOf(ClassFile.Member method) {
        Uses.Use use = new Uses.Use();
        use.isProjects = watch != Watch.LIBRARY;
        Code code = new Code(type, method);
        for (int at = code.start; at < code.end; at = code.next(at)) {
            int opcode = code.opcode(at);
            if (opcode >= GETSTATIC && opcode <= (use.isProjects ? PUTFIELD : PUTSTATIC)) {
                int field = type.unsigned(at + 1);
                use.classes.add(type.className(type.part(field, 0)));
                if (opcode == GETSTATIC) {
                    int nameAndType = type.part(field, 1);
                    use.fields.add(type.text(type.part(nameAndType, 0)) + ":" + type.text(type.part(nameAndType, 1)));
                }
            }
        }
        if (use.isProjects) {
            use.classes.add(name.replace('/', '.'));
            use.lastingClass = watch == Watch.PROJECT ? name.replace('/', '.') : null;
            use.isCachedInSight = (type.flags() & ENUM) != 0 && method.name().equals("values");
        }
        return use.classes.isEmpty() ? null : use;
    }

    private void writeInitialiserCall(DataOutputStream code, String hook) throws IOException {
        writeOwnClass(code);
        ClassFile.instruction(code, INVOKESTATIC, type.addMethod(ClassFile.METHOD, HOOKS, hook, "(Ljava/lang/Class;)V"));
    }

    /** A file from before Java 5 cannot load a class as a constant. */
    private void writeOwnClass(DataOutputStream code) throws IOException {
        if (type.unsigned(6) >= 49) {
            ClassFile.instruction(code, LDC_W, type.addConstant(ClassFile.CLASS, type.addText(name)));
        } else {
            ClassFile.instruction(code, LDC_W, type.addConstant(ClassFile.STRING, type.addText(name.replace('/', '.'))));
            ClassFile.instruction(code, INVOKESTATIC, type.addMethod(ClassFile.METHOD, "java/lang/Class", "forName", "(Ljava/lang/String;)Ljava/lang/Class;"));
        }
    }

    private void writeReports(DataOutputStream code, ClassFile.Member method, Point point) throws IOException {
        if (point.subject.isEmpty() || point.subject.equals("class")) {
            if (point.subject.isEmpty()) {
                code.write(ACONST_NULL);
            } else {
                writeOwnClass(code);
            }
            code.write(ICONST_0);
            writeCall(code, point);
            return;
        }
        List<String> slots = new ArrayList<>(Modifier.isStatic(method.flags()) ? Collections.emptyList() : Collections.singletonList("L" + name + ";"));
        for (Matcher found = PARAMETER.matcher(method.descriptor().split("\\)")[0]); found.find();) {
            slots.addAll(Collections.nCopies(found.group().matches("[JD]") ? 2 : 1, found.group()));
        }
        slots.add("");
        for (int slot = 0; slot < slots.size(); slot++) {
            if (slots.get(slot).equals("L" + point.subject + ";")) {
                code.write(new byte[] {ALOAD, (byte) slot});
                code.write(slots.get(slot + 1).equals("I") ? new byte[] {ILOAD, (byte) (slot + 1)} : new byte[] {ICONST_0});
                writeCall(code, point);
            }
        }
    }

    private void writeCall(DataOutputStream code, Point point) throws IOException {
        code.write(new byte[] {BIPUSH, (byte) point.channel.ordinal()});
        ClassFile.instruction(code, INVOKESTATIC, type.addMethod(ClassFile.METHOD, HOOKS, "use", "(Ljava/lang/Object;II)V"));
    }
}
