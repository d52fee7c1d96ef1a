package mutandis.observe;

import static mutandis.state.ClassFile.CLASS;
import static mutandis.state.ClassFile.INTERFACE_METHOD;
import static mutandis.state.ClassFile.METHOD;
import static mutandis.state.ClassFile.STRING;
import static mutandis.state.ClassFile.instruction;
import static mutandis.state.Opcodes.AASTORE;
import static mutandis.state.Opcodes.ALOAD;
import static mutandis.state.Opcodes.ANEWARRAY;
import static mutandis.state.Opcodes.ARETURN;
import static mutandis.state.Opcodes.ASTORE;
import static mutandis.state.Opcodes.BIPUSH;
import static mutandis.state.Opcodes.CHECKCAST;
import static mutandis.state.Opcodes.DUP;
import static mutandis.state.Opcodes.INVOKEINTERFACE;
import static mutandis.state.Opcodes.INVOKESPECIAL;
import static mutandis.state.Opcodes.INVOKESTATIC;
import static mutandis.state.Opcodes.INVOKEVIRTUAL;
import static mutandis.state.Opcodes.LDC_W;
import static mutandis.state.Opcodes.RETURN;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import mutandis.state.ClassFile;

/**
 * Makes some methods of a class tell {@link Hook} of each call. Each such method gets a new name, and a wrapper
 * takes its place. No code moves.
 */
final class ClassPatcher {
    /** The descriptor of a method whose parameters are all objects, and which returns an object or nothing. */
    private static final Pattern WRAPPABLE = Pattern.compile("\\(((?:L[^;]+;)*)\\)(V|L[^;]+;)");
    private static final int SYNTHETIC = 0x1000;
    private static final int MOST_STACK = 8;

    private final String className;
    private final ClassFile file;

    private ClassPatcher(String className, byte[] plain) {
        this.className = className;
        file = new ClassFile(plain);
    }

    /** Wraps the instance methods whose name and descriptor, joined, match {@code methods}. Null if there are none. */
    static byte[] wrap(String className, byte[] plain, Pattern methods) throws IOException {
        return new ClassPatcher(className, plain).wrap(methods);
    }

    private byte[] wrap(Pattern methods) throws IOException {
        List<byte[]> patched = new ArrayList<>();
        for (ClassFile.Member method : file.methods()) {
            int flags = method.flags();
            ByteBuffer bytes = method.bytes();
            Matcher shape = WRAPPABLE.matcher(method.descriptor());
            boolean hasOwnCode = (flags & (Modifier.STATIC | Modifier.ABSTRACT | Modifier.NATIVE | SYNTHETIC)) == 0;
            if (hasOwnCode && methods.matcher(method.name() + method.descriptor()).matches() && shape.matches()) {
                ByteArrayOutputStream wrapper = new ByteArrayOutputStream();
                writeWrapper(new DataOutputStream(wrapper), flags, method.name(), shape);
                patched.add(wrapper.toByteArray());
                bytes.putShort(0, (short) (flags & ~(Modifier.PUBLIC | Modifier.PROTECTED) | Modifier.PRIVATE | SYNTHETIC));
                bytes.putShort(2, (short) file.addText(renamed(method.name())));
            }
            patched.add(bytes.array());
        }
        return Modifier.isInterface(file.flags()) || patched.size() == file.methods().size() ? null : file.with(patched);
    }

    private static String renamed(String method) {
        return method + "$observed";
    }

    /** The wrapper has no branch, and so needs no stack map. */
    private void writeWrapper(DataOutputStream out, int flags, String name, Matcher shape) throws IOException {
        int values = shape.group(1).isEmpty() ? 1 : 1 + shape.group(1).split(";").length;
        boolean returns = !shape.group(2).equals("V");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream code = new DataOutputStream(bytes);
        writeHookCall(code, "before " + name, values);
        for (int value = 0; value < values; value++) {
            code.write(new byte[] {ALOAD, (byte) value});
        }
        instruction(code, INVOKESPECIAL, file.addMethod(METHOD, className, renamed(name), shape.group()));
        if (returns) {
            code.write(new byte[] {DUP, ASTORE, (byte) values});
        }
        writeHookCall(code, "after " + name, returns ? values + 1 : values);
        code.write(returns ? ARETURN : RETURN);

        for (int field : new int[] {flags & ~Modifier.SYNCHRONIZED, file.addText(name), file.addText(shape.group()), 1, file.addText("Code")}) {
            out.writeShort(field);
        }
        out.writeInt(12 + bytes.size());
        out.writeShort(MOST_STACK + values);
        out.writeShort(values + 1);
        out.writeInt(bytes.size());
        bytes.writeTo(out);
        // There are no exception handlers, and no further attributes.
        out.writeInt(0);
    }

    /** The call names only classes of the JDK, so it works from any class loader and any module. */
    private void writeHookCall(DataOutputStream code, String point, int values) throws IOException {
        instruction(code, INVOKESTATIC, file.addMethod(METHOD, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;"));
        instruction(code, LDC_W, file.addConstant(STRING, file.addText(Hook.class.getName())));
        instruction(code, INVOKEVIRTUAL, file.addMethod(METHOD, "java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"));
        instruction(code, INVOKEVIRTUAL, file.addMethod(METHOD, "java/lang/Class", "newInstance", "()Ljava/lang/Object;"));
        instruction(code, CHECKCAST, file.addConstant(CLASS, file.addText("java/util/function/BiConsumer")));
        instruction(code, LDC_W, file.addConstant(STRING, file.addText(point)));
        code.write(new byte[] {BIPUSH, (byte) values});
        instruction(code, ANEWARRAY, file.addConstant(CLASS, file.addText("java/lang/Object")));
        for (int value = 0; value < values; value++) {
            code.write(new byte[] {DUP, BIPUSH, (byte) value, ALOAD, (byte) value, AASTORE});
        }
        instruction(code, INVOKEINTERFACE, file.addMethod(INTERFACE_METHOD, "java/util/function/BiConsumer", "accept", "(Ljava/lang/Object;Ljava/lang/Object;)V"));
        code.write(new byte[] {3, 0});
    }
}
