package mutandis.analyser;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Lists the written nodes of a file in pre-order. Each has a depth, kind, role, start, end, type, name and marks. */
final class Describer extends TreePathScanner<Void, Integer> {
    private static final Map<Tree.Kind, List<Method>> GETTERS = new EnumMap<>(Tree.Kind.class);

    private final CompilationUnitTree unit;
    private final List<Object> fields;
    private final SourcePositions positions;
    private final Facts facts;
    /** A child's role is the name of the getter that gives it, such as {@code LeftOperand}. */
    private final Map<Tree, String> roles = new IdentityHashMap<>();

    Describer(JavacTask task, CompilationUnitTree unit, List<Object> fields) {
        this.unit = unit;
        this.fields = fields;
        positions = Trees.instance(task).getSourcePositions();
        facts = new Facts(task);
    }

    @Override
    public Void scan(Tree tree, Integer depth) {
        if (tree == null) {
            return null;
        }
        long start = positions.getStartPosition(unit, tree);
        long end = positions.getEndPosition(unit, tree);
        // javac adds nodes of its own, some of them around written ones.
        boolean isWritten = 0 <= start && start < end;
        if (isWritten) {
            TreePath path = new TreePath(getCurrentPath(), tree);
            Collections.addAll(fields, depth, tree.getKind(), roles.getOrDefault(tree, ""), start, end, facts.type(path), facts.name(path), facts.marks(path));
        }
        noteRoles(tree);
        return super.scan(tree, isWritten ? depth + 1 : depth);
    }

    private void noteRoles(Tree parent) {
        for (Method getter : GETTERS.computeIfAbsent(parent.getKind(), Describer::getters)) {
            Object value;
            try {
                value = getter.invoke(parent);
            } catch (ReflectiveOperationException cause) {
                throw new IllegalStateException(cause);
            }
            for (Object child : value instanceof List ? (List<?>) value : Collections.singleton(value)) {
                if (child instanceof Tree) {
                    roles.putIfAbsent((Tree) child, getter.getName().substring("get".length()));
                }
            }
        }
    }

    private static List<Method> getters(Tree.Kind kind) {
        List<Method> getters = new ArrayList<>();
        for (Method method : kind.asInterface() == null ? new Method[0] : kind.asInterface().getMethods()) {
            if (method.getParameterCount() == 0 && (method.getReturnType() == List.class || Tree.class.isAssignableFrom(method.getReturnType()))) {
                getters.add(method);
            }
        }
        getters.sort(Comparator.comparing(Method::getName));
        return getters;
    }
}
