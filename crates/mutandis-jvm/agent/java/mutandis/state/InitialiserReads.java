package mutandis.state;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a class's initialiser may read, going by its bytecode and that of the methods that it calls. A class that reads what a
 * test has changed keeps that for all later tests.
 */
final class InitialiserReads {
    private static final int MOST_METHODS = 1000;

    private final ClassLoader loader;
    private final Map<String, ClassFile> classes = new HashMap<>();
    /** Each as its class, a dot, its name, a dot and its descriptor. A name that ends with a star stands for all that start so. */
    private final Set<String> methods = new HashSet<>();
    private final Deque<String> unread = new ArrayDeque<>();
    private final Set<String> fields = new HashSet<>();
    private final Set<String> membersOfTheJdk = new HashSet<>();
    private final Set<String> texts = new HashSet<>();

    InitialiserReads(Class<?> type) throws IOException {
        loader = type.getClassLoader();
        unread.add(type.getName().replace('.', '/') + ".<clinit>.()V");
        while (!unread.isEmpty() && methods.size() < MOST_METHODS) {
            String[] method = unread.poll().split("\\.");
            read(method[0], method[1], method[2]);
        }
    }

    boolean includes(Cell cell) {
        if (!cell.root.holder.isEmpty()) {
            return fields.contains(cell.root.readers);
        }
        if (membersOfTheJdk.stream().noneMatch(Pattern.compile("^(" + cell.root.readers + ")$").asPredicate())) {
            return false;
        }
        // The name of a property may be made of several parts.
        return !cell.root.readers.equals(Settings.PROPERTY_READERS)
                || Settings.changedProperties(cell).stream().anyMatch(name -> texts.stream().anyMatch(text -> text.equals(name) || text.length() > 3 && name.contains(text)));
    }

    private void read(String owner, String name, String descriptor) throws IOException {
        ClassFile type = classNamed(owner);
        boolean isInherited = type != null && !name.startsWith("<") && !name.endsWith("*");
        for (ClassFile.Member method : type == null ? java.util.Collections.<ClassFile.Member>emptyList() : type.methods()) {
            boolean isMeant = name.equals("*") ? !method.name().equals("<clinit>")
                    : name.endsWith("*") ? method.name().startsWith(name.substring(0, name.length() - 1)) : method.name().equals(name) && method.descriptor().equals(descriptor);
            isInherited &= !isMeant;
            if (isMeant && method.code() != 0) {
                read(type, owner, method);
            }
        }
        if (isInherited) {
            call(type.superclass(), name, descriptor);
        }
    }

    private void read(ClassFile type, String owner, ClassFile.Member method) {
        Code code = new Code(type, method);
        for (int at = code.start; at < code.end; at = code.next(at)) {
            int opcode = code.opcode(at);
            if (opcode == Code.LDC || opcode == Code.LDC_W) {
                int constant = opcode == Code.LDC ? code.opcode(at + 1) : type.unsigned(at + 1);
                if (type.tag(constant) == ClassFile.STRING) {
                    texts.add(type.text(type.part(constant, 0)));
                }
            } else if (opcode == Code.INVOKEDYNAMIC) {
                // These are the names that javac and kotlinc give to the method's lambdas.
                String outer = method.name().equals("<clinit>") ? "static" : method.name().equals("<init>") ? "new" : method.name();
                call(owner, "lambda$" + outer + "$*", "-");
                call(owner, method.name().replaceAll("<(cl)?init>", "_init_") + "$lambda*", "-");
            } else if (opcode == Code.GETSTATIC || opcode >= Code.INVOKEVIRTUAL && opcode <= Code.INVOKEINTERFACE) {
                int member = type.unsigned(at + 1);
                String holder = type.text(type.part(type.part(member, 0), 0));
                String name = type.text(type.part(type.part(member, 1), 0));
                String descriptor = type.text(type.part(type.part(member, 1), 1));
                if (Owners.isInJdk(holder.replace('/', '.'))) {
                    membersOfTheJdk.add(holder + "." + name);
                } else if (opcode == Code.GETSTATIC) {
                    fields.add(name + ":" + descriptor);
                } else {
                    // An anonymous class is made to be called, through a type that does not name it.
                    call(holder, name.equals("<init>") && holder.matches(".*\\$\\d+") ? "*" : name, descriptor);
                }
            }
        }
    }

    private void call(String owner, String name, String descriptor) {
        String method = owner + "." + name + "." + descriptor;
        String className = owner.replace('/', '.');
        if (!Owners.isInJdk(className) && Owners.hasSharedStatics(className) && methods.add(method)) {
            unread.add(method);
        }
    }

    private ClassFile classNamed(String name) throws IOException {
        if (!classes.containsKey(name)) {
            try (InputStream in = loader.getResourceAsStream(name + ".class")) {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                byte[] buffer = new byte[8192];
                for (int count = 0; in != null && count >= 0; count = in.read(buffer)) {
                    bytes.write(buffer, 0, count);
                }
                classes.put(name, in == null ? null : new ClassFile(bytes.toByteArray()));
            }
        }
        return classes.get(name);
    }
}
