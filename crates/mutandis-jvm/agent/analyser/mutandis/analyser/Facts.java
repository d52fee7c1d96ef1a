package mutandis.analyser;

import com.sun.source.tree.CatchTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnionTypeTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.ExecutableType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;

/** What javac knows of a node. Whatever comes from a library is unknown, and the worst is assumed of it. */
final class Facts {
    private static final Map<Element, Integer> NUMBERS = new HashMap<>();

    private final JavacTask task;
    private final Trees trees;

    Facts(JavacTask task) {
        this.task = task;
        trees = Trees.instance(task);
    }

    /** Erased, or {@code ?}. A method's is what it returns. */
    String type(TreePath path) {
        TypeMirror type = trees.getTypeMirror(path);
        return written(type instanceof ExecutableType && type.getKind() == TypeKind.EXECUTABLE ? ((ExecutableType) type).getReturnType() : type);
    }

    private static String written(TypeMirror type) {
        if (type == null || type.getKind() == TypeKind.ERROR || type.getKind() == TypeKind.NONE || type.getKind() == TypeKind.OTHER) {
            return "?";
        }
        return type.getKind() == TypeKind.DECLARED ? ((DeclaredType) type).asElement().toString() : type.getKind().name().toLowerCase(Locale.ROOT);
    }

    /** For a literal its value, for a new array its type, and for a call the qualified name of its method. */
    String name(TreePath path) {
        Tree tree = path.getLeaf();
        switch (tree.getKind()) {
            case IDENTIFIER:
                return ((IdentifierTree) tree).getName().toString();
            case MEMBER_SELECT:
                return ((MemberSelectTree) tree).getIdentifier().toString();
            case VARIABLE:
                return ((VariableTree) tree).getName().toString();
            case METHOD:
                return ((MethodTree) tree).getName().toString();
            case METHOD_INVOCATION:
                Element method = trees.getElement(path);
                return method instanceof ExecutableElement ? method.getEnclosingElement() + "." + method.getSimpleName() : "";
            case NEW_ARRAY:
                return String.valueOf(trees.getTypeMirror(path));
            case STRING_LITERAL:
                return task.getElements().getConstantExpression(((LiteralTree) tree).getValue());
            case CHAR_LITERAL:
                return String.valueOf((int) (Character) ((LiteralTree) tree).getValue());
            default:
                return tree instanceof ClassTree ? ((ClassTree) tree).getSimpleName().toString()
                    : tree instanceof LiteralTree ? String.valueOf(((LiteralTree) tree).getValue()) : "";
        }
    }

    /** Words with spaces between them. */
    String marks(TreePath path) {
        switch (path.getLeaf().getKind()) {
            case IDENTIFIER:
            case MEMBER_SELECT:
                Element named = trees.getElement(path);
                boolean isUnknown = named == null || named.asType().getKind() == TypeKind.ERROR && !(named instanceof VariableElement);
                return (mayBeConstant(named) ? "constant " : "") + (isInert(named, path) ? "inert " : "")
                    + (isUnknown ? "unknown" : named instanceof VariableElement ? fieldMarks(named) : "type");
            case VARIABLE:
                Element variable = trees.getElement(path);
                return variable == null ? "final" : (variable.getModifiers().contains(Modifier.FINAL) ? "final " : "") + fieldMarks(variable);
            case METHOD_INVOCATION:
            case NEW_CLASS:
                Element callee = trees.getElement(path);
                return callee instanceof ExecutableElement && ((ExecutableElement) callee).getThrownTypes().isEmpty() ? "" : "throws";
            case CATCH:
                return needsAThrower(path) ? "checked" : "";
            default:
                return "";
        }
    }

    /** A static final field or a local constant has a number, which is the same at its declaration and at its reads. */
    private static String fieldMarks(Element variable) {
        Set<Modifier> modifiers = variable.getModifiers();
        boolean isFolded = variable instanceof VariableElement && ((VariableElement) variable).getConstantValue() != null;
        boolean isShared = variable.getKind().isField() ? modifiers.contains(Modifier.STATIC) && modifiers.contains(Modifier.FINAL) : isFolded;
        return (isShared ? "#" + NUMBERS.computeIfAbsent(variable, absent -> NUMBERS.size()) + " " : "")
            + (isFolded ? "folded " : "") + (modifiers.contains(Modifier.PRIVATE) ? "private" : "");
    }

    private boolean mayBeConstant(Element named) {
        if (!(named instanceof VariableElement)) {
            return named == null || named.asType().getKind() == TypeKind.ERROR;
        }
        if (((VariableElement) named).getConstantValue() != null) {
            return true;
        }
        // Its value may come from a library's constant.
        boolean canBe = named.getKind().isField() && named.getModifiers().contains(Modifier.FINAL)
            && (named.asType().getKind().isPrimitive() || written(named.asType()).equals("java.lang.String"));
        Tree declaration = canBe ? trees.getTree(named) : null;
        Tree value = declaration instanceof VariableTree ? ((VariableTree) declaration).getInitializer() : null;
        return value != null && value.getKind() != Tree.Kind.METHOD_INVOCATION;
    }

    /** Whether naming it here runs no code. Reading a static field may initialise its class. */
    private boolean isInert(Element named, TreePath path) {
        if (named == null || named.asType().getKind() == TypeKind.ERROR) {
            return false;
        }
        if (!(named instanceof VariableElement) || ((VariableElement) named).getConstantValue() != null) {
            return true;
        }
        if (named.getModifiers().contains(Modifier.VOLATILE)) {
            return false;
        }
        Element owner = named.getEnclosingElement();
        return !named.getModifiers().contains(Modifier.STATIC) || owner.equals(classAround(path)) || isBareEnum(owner);
    }

    private Element classAround(TreePath path) {
        return path == null ? null : path.getLeaf() instanceof ClassTree ? trees.getElement(path) : classAround(path.getParentPath());
    }

    /** Whether it is an enum in these sources whose initialisation only makes its constants. */
    private boolean isBareEnum(Element type) {
        Tree tree = type.getKind() == ElementKind.ENUM ? trees.getTree(type) : null;
        if (tree == null || !((ClassTree) tree).getImplementsClause().isEmpty()) {
            return false;
        }
        for (Tree member : ((ClassTree) tree).getMembers()) {
            ExpressionTree value = member instanceof VariableTree ? ((VariableTree) member).getInitializer() : null;
            boolean isBareConstant = value instanceof NewClassTree && ((NewClassTree) value).getArguments().isEmpty()
                && ((NewClassTree) value).getClassBody() == null && ((NewClassTree) value).getIdentifier().toString().contentEquals(type.getSimpleName());
            // javac adds the call of `super`, and the whole constructor if none is written.
            boolean isHarmlessMethod = member instanceof MethodTree
                && (((MethodTree) member).getReturnType() != null || String.valueOf(((MethodTree) member).getBody()).replaceAll("\\s", "").equals("{super();}"));
            if (!isBareConstant && !isHarmlessMethod) {
                return false;
            }
        }
        return true;
    }

    /** Whether this catch compiles only while its try block can throw what it catches. */
    private boolean needsAThrower(TreePath clause) {
        Tree caught = ((CatchTree) clause.getLeaf()).getParameter().getType();
        List<? extends Tree> alternatives = caught instanceof UnionTypeTree ? ((UnionTypeTree) caught).getTypeAlternatives() : Collections.singletonList(caught);
        for (Tree alternative : alternatives) {
            TypeMirror type = trees.getTypeMirror(new TreePath(clause, alternative));
            if (written(type).equals("?") || !(isA(type, "RuntimeException") || isA(type, "Error") || written(type).matches("java\\.lang\\.(Exception|Throwable)"))) {
                return true;
            }
        }
        return false;
    }

    private boolean isA(TypeMirror type, String name) {
        return task.getTypes().isSubtype(type, task.getElements().getTypeElement("java.lang." + name).asType());
    }
}
