import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The tests' copies of a case are named `Case_plain` without an edit, and `Case_7` with the edit of mutant 7. */
class Outcomes {
    private static final int[][] INPUTS = {{-3, 2}, {1, 7}, {2, 2}};

    static String of(String name, int input) throws Exception {
        var constructor = Class.forName(name).getDeclaredConstructor();
        constructor.setAccessible(true);
        Case made = (Case) constructor.newInstance();
        Method f = made.getClass().getDeclaredMethod("f", int.class, int.class);
        f.setAccessible(true);
        try {
            return f.invoke(made, INPUTS[input][0], INPUTS[input][1]) + " " + made.notes;
        } catch (InvocationTargetException thrown) {
            return thrown.getCause().getClass() + " " + made.notes;
        }
    }

    static boolean isAsPlain(String name, int input) throws Exception {
        try {
            return of(name, input).equals(of(name.split("_")[0] + "_plain", input));
        } catch (LinkageError cannotLoad) {
            return false;
        }
    }

    /** Replaces the names of the edited copies in the file by their verdicts, unless that has been done. */
    static void judgeTheEdits(Path file) throws Exception {
        List<String> lines = Files.readAllLines(file);
        if (lines.get(0).contains("_")) {
            List<String> verdicts = new ArrayList<>();
            for (String name : lines) {
                verdicts.add(isAsPlain(name, 0) && isAsPlain(name, 1) && isAsPlain(name, 2) ? "missed" : "caught");
            }
            Files.write(file, verdicts);
        }
    }
}
