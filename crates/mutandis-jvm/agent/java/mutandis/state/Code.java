package mutandis.state;

import static mutandis.state.Opcodes.IINC;
import static mutandis.state.Opcodes.LOOKUPSWITCH;
import static mutandis.state.Opcodes.RETURN;
import static mutandis.state.Opcodes.TABLESWITCH;
import static mutandis.state.Opcodes.WIDE;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** The bytecode of one method. */
final class Code {
    /** The length of each instruction, by its opcode, in rows of sixteen. */
    private static final String LENGTHS = "1111111111111111" + "2323322222111111" + "1111111111111111" + "1111112222211111"
            + "1111111111111111" + "1111111111111111" + "1111111111111111" + "1111111111111111" + "1111311111111111"
            + "1111111113333333" + "3333333332001111" + "1133333335532311" + "3311043355";
    /** The most that added code puts on the stack. */
    private static final int ADDED_STACK = 3;

    private final ClassFile type;
    private final ClassFile.Member method;
    private final int attribute;
    /** The offsets in the file of the first instruction, and after the last. */
    final int start;
    final int end;

    Code(ClassFile type, ClassFile.Member method) {
        this.type = type;
        this.method = method;
        attribute = method.code();
        start = attribute + 14;
        end = start + type.file.getInt(attribute + 10);
    }

    int opcode(int at) {
        return type.file.get(at) & 0xff;
    }

    /** The offset of the instruction after the one at this offset. */
    int next(int at) {
        int operands = at + 4 - (at - start) % 4;
        switch (opcode(at)) {
            case TABLESWITCH:
                return operands + 16 + 4 * (type.file.getInt(operands + 8) - type.file.getInt(operands + 4));
            case LOOKUPSWITCH:
                return operands + 8 + 8 * type.file.getInt(operands + 4);
            case WIDE:
                return at + (opcode(at + 1) == IINC ? 6 : 4);
            default:
                return at + LENGTHS.charAt(opcode(at)) - '0';
        }
    }

    /**
     * The whole method, with {@code first} before its code, and {@code last} before its last instruction if that returns.
     * Neither may have a branch. All old instructions move by the same multiple of four, so jumps and switches stay right.
     */
    byte[] surrounded(byte[] first, byte[] last) throws IOException {
        int shift = (first.length + 3) / 4 * 4;
        int lastInstruction = start;
        for (int at = start; last.length > 0 && at < end; at = next(at)) {
            lastInstruction = at;
        }
        int split = last.length > 0 && opcode(lastInstruction) == RETURN ? lastInstruction : end;
        int length = shift + end - start + (split < end ? last.length : 0);
        if (length > 0xffff) {
            throw new IOException("the method is too large");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeShort(type.unsigned(attribute + 6) + ADDED_STACK);
        out.writeShort(type.unsigned(attribute + 8));
        out.writeInt(length);
        out.write(java.util.Arrays.copyOf(first, shift));
        copy(out, start, split);
        out.write(last, 0, split < end ? last.length : 0);
        copy(out, split, end);
        int at = copyTable(out, end, 4, 3, shift);
        int attributes = type.unsigned(at);
        out.writeShort(attributes);
        for (at += 2; attributes > 0; attributes--, at = type.endOfAttribute(at)) {
            writeAttribute(out, at, movedAttribute(at, shift));
        }

        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        out = new DataOutputStream(whole);
        copy(out, method.start(), attribute);
        writeAttribute(out, attribute, bytes);
        copy(out, type.endOfAttribute(attribute), method.end());
        return whole.toByteArray();
    }

    private void writeAttribute(DataOutputStream out, int old, ByteArrayOutputStream contents) throws IOException {
        out.writeShort(type.unsigned(old));
        out.writeInt(contents.size());
        contents.writeTo(out);
    }

    private ByteArrayOutputStream movedAttribute(int at, int shift) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        String name = type.text(type.unsigned(at));
        if (name.equals("StackMapTable")) {
            copyFrames(out, at + 6, shift);
        } else if (name.equals("LineNumberTable")) {
            copyTable(out, at + 6, 2, 1, shift);
        } else if (name.startsWith("LocalVariable")) {
            copyTable(out, at + 6, 5, 1, shift);
        } else if (name.endsWith("TypeAnnotations")) {
            // No program can read the annotations inside a method.
            out.writeShort(0);
        } else {
            copy(out, at + 6, type.endOfAttribute(at));
        }
        return bytes;
    }

    /** Copies a table whose first {@code offsets} columns point into the code, and gives its end. */
    private int copyTable(DataOutputStream out, int table, int columns, int offsets, int shift) throws IOException {
        int cells = type.unsigned(table) * columns;
        out.writeShort(type.unsigned(table));
        for (int cell = 0; cell < cells; cell++) {
            out.writeShort(type.unsigned(table + 2 + 2 * cell) + (cell % columns < offsets ? shift : 0));
        }
        return table + 2 + 2 * cells;
    }

    /** Each frame gives its distance from the one before. The numbers are those of the JVM specification, section 4.7.4. */
    private void copyFrames(DataOutputStream out, int table, int shift) throws IOException {
        out.writeShort(type.unsigned(table));
        int at = table + 2;
        for (int frame = 0; frame < type.unsigned(table); frame++) {
            int kind = opcode(at++);
            int distance = kind < 128 ? kind % 64 : type.unsigned(at);
            at += kind < 128 ? 0 : 2;
            kind = kind < 64 ? 251 : kind < 128 ? 247 : kind;
            out.write(kind);
            out.writeShort(distance + (frame == 0 ? shift : 0));
            if (kind == 255) {
                for (int list = 0; list < 2; list++) {
                    out.writeShort(type.unsigned(at));
                    at = copyTypes(out, at + 2, type.unsigned(at), shift);
                }
            } else {
                at = copyTypes(out, at, kind == 247 ? 1 : kind - 251, shift);
            }
        }
    }

    /** A type with the tag 7 names a class. One with the tag 8 points to the instruction that made an object. */
    private int copyTypes(DataOutputStream out, int first, int count, int shift) throws IOException {
        int at = first;
        for (int done = 0; done < count; done++) {
            int tag = opcode(at++);
            out.write(tag);
            if (tag >= 7) {
                out.writeShort(type.unsigned(at) + (tag == 8 ? shift : 0));
                at += 2;
            }
        }
        return at;
    }

    private void copy(DataOutputStream out, int from, int to) throws IOException {
        out.write(type.file.array(), from, to - from);
    }
}
