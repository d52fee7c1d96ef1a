package mutandis.observe;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes some methods of a class tell {@link Hook} of each call. Each such method gets a new name, and a wrapper
 * takes its place. No code moves, so this works for class files of any version, which no bytecode library promises.
 */
final class ClassPatcher {
    /** The descriptor of a method whose parameters are all objects, and which returns an object or nothing. */
    private static final Pattern WRAPPABLE = Pattern.compile("\\(((?:L[^;]+;)*)\\)(V|L[^;]+;)");
    private static final int SYNTHETIC = 0x1000;
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;
    /** For each tag, the bytes that its constant takes after the tag. A text gives its own length. */
    private static final int[] CONSTANT_SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int BIPUSH = 0x10;
    private static final int LDC_W = 0x13;
    private static final int ALOAD = 0x19;
    private static final int ASTORE = 0x3a;
    private static final int AASTORE = 0x53;
    private static final int DUP = 0x59;
    private static final int ARETURN = 0xb0;
    private static final int RETURN = 0xb1;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKESPECIAL = 0xb7;
    private static final int INVOKESTATIC = 0xb8;
    private static final int INVOKEINTERFACE = 0xb9;
    private static final int ANEWARRAY = 0xbd;
    private static final int CHECKCAST = 0xc0;
    private static final int MOST_STACK = 8;

    private final String className;
    private final ByteBuffer file;
    private final String[] texts;
    private final ByteArrayOutputStream addedConstants = new ByteArrayOutputStream();
    private final DataOutputStream constants = new DataOutputStream(addedConstants);
    private int constantCount;

    private ClassPatcher(String className, byte[] plain) {
        this.className = className;
        file = ByteBuffer.wrap(plain.clone());
        constantCount = unsigned(8);
        texts = new String[constantCount];
    }

    /** Wraps the instance methods whose name and descriptor, joined, match {@code methods}. Null if there are none. */
    static byte[] wrap(String className, byte[] plain, Pattern methods) throws IOException {
        return new ClassPatcher(className, plain).wrap(methods);
    }

    private byte[] wrap(Pattern methods) throws IOException {
        int constantsEnd = readConstants();
        if (Modifier.isInterface(unsigned(constantsEnd))) {
            return null;
        }
        int fields = constantsEnd + 8 + 2 * unsigned(constantsEnd + 6);
        int at = fields + 2;
        for (int field = 0; field < unsigned(fields); field++) {
            at = endOfMember(at);
        }
        int methodCountAt = at;
        int methodCount = unsigned(at);
        int wrapperCount = 0;
        ByteArrayOutputStream wrappers = new ByteArrayOutputStream();
        at += 2;
        for (int method = 0; method < methodCount; method++, at = endOfMember(at)) {
            int flags = unsigned(at);
            String name = texts[unsigned(at + 2)];
            String descriptor = texts[unsigned(at + 4)];
            Matcher shape = WRAPPABLE.matcher(descriptor);
            boolean hasOwnCode = (flags & (Modifier.STATIC | Modifier.ABSTRACT | Modifier.NATIVE | SYNTHETIC)) == 0;
            if (hasOwnCode && methods.matcher(name + descriptor).matches() && shape.matches()) {
                writeWrapper(new DataOutputStream(wrappers), flags, name, shape);
                wrapperCount++;
                file.putShort(at, (short) (flags & ~(Modifier.PUBLIC | Modifier.PROTECTED) | Modifier.PRIVATE | SYNTHETIC));
                file.putShort(at + 2, (short) text(renamed(name)));
            }
        }
        if (wrapperCount == 0) {
            return null;
        }
        file.putShort(8, (short) constantCount).putShort(methodCountAt, (short) (methodCount + wrapperCount));
        ByteArrayOutputStream patched = new ByteArrayOutputStream();
        patched.write(file.array(), 0, constantsEnd);
        addedConstants.writeTo(patched);
        patched.write(file.array(), constantsEnd, at - constantsEnd);
        wrappers.writeTo(patched);
        patched.write(file.array(), at, file.capacity() - at);
        return patched.toByteArray();
    }

    private static String renamed(String method) {
        return method + "$observed";
    }

    /** Returns the offset after the last constant. */
    private int readConstants() throws IOException {
        int at = 10;
        for (int index = 1; index < texts.length; index++) {
            int tag = file.get(at++);
            if (tag == UTF8) {
                texts[index] = new DataInputStream(new ByteArrayInputStream(file.array(), at, 2 + unsigned(at))).readUTF();
            }
            at += tag == UTF8 ? 2 + unsigned(at) : CONSTANT_SIZES[tag];
            index += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
        return at;
    }

    private int endOfMember(int start) {
        int at = start + 8;
        for (int attribute = 0; attribute < unsigned(start + 6); attribute++) {
            at += 6 + file.getInt(at + 2);
        }
        return at;
    }

    private int unsigned(int at) {
        return file.getShort(at) & 0xffff;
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
        instruction(code, INVOKESPECIAL, method(METHOD, className, renamed(name), shape.group()));
        if (returns) {
            code.write(new byte[] {DUP, ASTORE, (byte) values});
        }
        writeHookCall(code, "after " + name, returns ? values + 1 : values);
        code.write(returns ? ARETURN : RETURN);

        for (int field : new int[] {flags & ~Modifier.SYNCHRONIZED, text(name), text(shape.group()), 1, text("Code")}) {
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
        instruction(code, INVOKESTATIC, method(METHOD, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;"));
        instruction(code, LDC_W, constant(STRING, text(Hook.class.getName())));
        instruction(code, INVOKEVIRTUAL, method(METHOD, "java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;"));
        instruction(code, INVOKEVIRTUAL, method(METHOD, "java/lang/Class", "newInstance", "()Ljava/lang/Object;"));
        instruction(code, CHECKCAST, constant(CLASS, text("java/util/function/BiConsumer")));
        instruction(code, LDC_W, constant(STRING, text(point)));
        code.write(new byte[] {BIPUSH, (byte) values});
        instruction(code, ANEWARRAY, constant(CLASS, text("java/lang/Object")));
        for (int value = 0; value < values; value++) {
            code.write(new byte[] {DUP, BIPUSH, (byte) value, ALOAD, (byte) value, AASTORE});
        }
        instruction(code, INVOKEINTERFACE, method(INTERFACE_METHOD, "java/util/function/BiConsumer", "accept", "(Ljava/lang/Object;Ljava/lang/Object;)V"));
        code.write(new byte[] {3, 0});
    }

    private static void instruction(DataOutputStream code, int opcode, int constant) throws IOException {
        code.write(opcode);
        code.writeShort(constant);
    }

    private int method(int tag, String owner, String name, String descriptor) throws IOException {
        return constant(tag, constant(CLASS, text(owner)), constant(NAME_AND_TYPE, text(name), text(descriptor)));
    }

    private int text(String text) throws IOException {
        constants.write(UTF8);
        constants.writeUTF(text);
        return constantCount++;
    }

    private int constant(int tag, int... parts) throws IOException {
        constants.write(tag);
        for (int part : parts) {
            constants.writeShort(part);
        }
        return constantCount++;
    }
}
