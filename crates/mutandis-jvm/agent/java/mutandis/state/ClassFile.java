package mutandis.state;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A class file, read just far enough to change its methods. It takes files of any version, which no bytecode library
 * promises.
 */
public final class ClassFile {
    static final int INTEGER = 3;
    public static final int CLASS = 7;
    public static final int STRING = 8;
    public static final int METHOD = 10;
    public static final int INTERFACE_METHOD = 11;
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int NAME_AND_TYPE = 12;
    /** For each tag, the bytes that its constant takes after the tag. A text gives its own length. */
    private static final int[] CONSTANT_SIZES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    /** A field or a method. */
    public final class Member {
        private final int start;
        private final int end;

        private Member(int start) {
            this.start = start;
            int at = start + 8;
            for (int attribute = 0; attribute < unsigned(start + 6); attribute++) {
                at = endOfAttribute(at);
            }
            end = at;
        }

        public int flags() {
            return unsigned(start);
        }

        public String name() {
            return text(unsigned(start + 2));
        }

        public String descriptor() {
            return text(unsigned(start + 4));
        }

        /** A copy of its part of the file. */
        public ByteBuffer bytes() {
            return ByteBuffer.wrap(java.util.Arrays.copyOfRange(file.array(), start, end));
        }

        int start() {
            return start;
        }

        int end() {
            return end;
        }

        /** The offset of its {@code Code} attribute, or zero. */
        int code() {
            for (int at = start + 8; at < end; at = endOfAttribute(at)) {
                if (text(unsigned(at)).equals("Code")) {
                    return at;
                }
            }
            return 0;
        }
    }

    final ByteBuffer file;
    final List<Member> fields = new ArrayList<>();
    private final List<Member> methods = new ArrayList<>();
    /** The offset of each constant's tag. */
    private final int[] constants;
    private final String[] texts;
    private final int constantsEnd;
    private final int methodsStart;
    private final int methodsEnd;
    private final ByteArrayOutputStream addedBytes = new ByteArrayOutputStream();
    private final DataOutputStream added = new DataOutputStream(addedBytes);
    private int constantCount;

    public ClassFile(byte[] bytes) {
        file = ByteBuffer.wrap(bytes);
        constantCount = unsigned(8);
        constants = new int[constantCount];
        texts = new String[constantCount];
        int at = 10;
        for (int index = 1; index < constants.length; index++) {
            constants[index] = at;
            int tag = bytes[at++];
            at += tag == UTF8 ? 2 + unsigned(at) : CONSTANT_SIZES[tag];
            index += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
        constantsEnd = at;
        methodsStart = readMembers(at + 8 + 2 * unsigned(at + 6), fields);
        methodsEnd = readMembers(methodsStart, methods);
    }

    private int readMembers(int start, List<Member> members) {
        int at = start + 2;
        for (int count = unsigned(start); count > 0; count--) {
            members.add(new Member(at));
            at = members.get(members.size() - 1).end;
        }
        return at;
    }

    public List<Member> methods() {
        return methods;
    }

    public int flags() {
        return unsigned(constantsEnd);
    }

    /** The name in a constant for a class, with dots. */
    String className(int constant) {
        return text(part(constant, 0)).replace('/', '.');
    }

    /** The names of its superclass and its interfaces. */
    List<String> supertypes() {
        List<String> names = new ArrayList<>();
        for (int at = 0; at < unsigned(constantsEnd + 6); at++) {
            names.add(className(unsigned(constantsEnd + 8 + 2 * at)));
        }
        if (unsigned(constantsEnd + 4) != 0) {
            names.add(className(unsigned(constantsEnd + 4)));
        }
        return names;
    }

    /** The name of its source file, or nothing. */
    String source() {
        for (int at = methodsEnd + 2; at < file.capacity(); at = endOfAttribute(at)) {
            if (text(unsigned(at)).equals("SourceFile")) {
                return text(unsigned(at + 6));
            }
        }
        return "";
    }

    int unsigned(int at) {
        return file.getShort(at) & 0xffff;
    }

    int endOfAttribute(int start) {
        return start + 6 + file.getInt(start + 2);
    }

    /** One of the constants that another is made of. */
    int part(int constant, int position) {
        return unsigned(constants[constant] + 1 + 2 * position);
    }

    String text(int constant) {
        try {
            if (texts[constant] == null) {
                int at = constants[constant] + 1;
                texts[constant] = new DataInputStream(new ByteArrayInputStream(file.array(), at, 2 + unsigned(at))).readUTF();
            }
            return texts[constant];
        } catch (IOException malformed) {
            throw new IllegalArgumentException(malformed);
        }
    }

    public int addText(String text) throws IOException {
        added.write(UTF8);
        added.writeUTF(text);
        return constantCount++;
    }

    public int addConstant(int tag, int... parts) throws IOException {
        added.write(tag);
        for (int part : parts) {
            added.writeShort(part);
        }
        return constantCount++;
    }

    public int addMethod(int tag, String owner, String name, String descriptor) throws IOException {
        return addConstant(tag, addConstant(CLASS, addText(owner)), addConstant(NAME_AND_TYPE, addText(name), addText(descriptor)));
    }

    public static void instruction(DataOutputStream code, int opcode, int constant) throws IOException {
        code.write(opcode);
        code.writeShort(constant);
    }

    /** The file with the added constants, and with these methods in place of its own. */
    public byte[] with(List<byte[]> newMethods) throws IOException {
        if (constantCount > 0xffff) {
            throw new IOException("too many constants");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(file.capacity() + 512);
        DataOutputStream out = new DataOutputStream(bytes);
        out.write(file.array(), 0, 8);
        out.writeShort(constantCount);
        out.write(file.array(), 10, constantsEnd - 10);
        addedBytes.writeTo(out);
        out.write(file.array(), constantsEnd, methodsStart - constantsEnd);
        out.writeShort(newMethods.size());
        for (byte[] method : newMethods) {
            out.write(method);
        }
        out.write(file.array(), methodsEnd, file.capacity() - methodsEnd);
        return bytes.toByteArray();
    }
}
