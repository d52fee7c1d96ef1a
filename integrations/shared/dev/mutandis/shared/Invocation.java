package dev.mutandis.shared;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One command of Mutandis, as either plugin asks for it. What was not given is null. */
public final class Invocation {
    /** Set in the builds that Mutandis itself starts, where running it again would never end. */
    public static final String INSIDE = "MUTANDIS_INSIDE";

    private final String command;
    private final String propertyFlag;
    private final List<String> arguments = new ArrayList<>();

    /** {@code propertyFlag} is how the build tool takes a property, such as -P. */
    public Invocation(String command, String propertyFlag) {
        this.command = command;
        this.propertyFlag = propertyFlag;
    }

    /** Takes what the command needs of these. Throws an IllegalArgumentException if one of those is missing. */
    public Invocation with(String mutant, String reason, String operators, Object threshold) {
        if (command.equals("run")) {
            addOption("threshold", threshold);
            addOption("operators", operators);
        } else {
            arguments.add(required(mutant, "mutant=ID"));
        }
        if (command.equals("ignore")) {
            addOption("reason", required(reason, "reason=TEXT"));
        }
        return this;
    }

    private void addOption(String name, Object value) {
        if (value != null) {
            arguments.add("--" + name + "=" + value);
        }
    }

    private String required(String value, String form) {
        if (value == null || value.trim().isEmpty()) {
            throw new IllegalArgumentException("mutandis " + command + " needs " + propertyFlag + "mutandis." + form);
        }
        return value;
    }

    public List<String> line(File executable) {
        List<String> line = new ArrayList<>();
        Collections.addAll(line, executable.getPath(), command);
        line.addAll(arguments);
        return line;
    }

    /** Lets Mutandis find the running build tool and JDK, which an IDE or a wrapper keeps off PATH. */
    public static Map<String, String> variables(File toolHome) {
        Map<String, String> variables = new HashMap<>();
        variables.put(INSIDE, "1");
        File java = new File(System.getProperty("java.home"));
        // Java 8 runs from a folder inside its JDK.
        variables.put("JAVA_HOME", (java.getName().equals("jre") ? java.getParentFile() : java).getPath());
        if (toolHome != null) {
            variables.put("PATH", new File(toolHome, "bin") + File.pathSeparator + System.getenv("PATH"));
        }
        return variables;
    }

    /** Why the build fails, for an exit status other than 0. */
    public String failure(int status) {
        if (status != 1) {
            return "mutandis " + command + " ended with status " + status + "; its message is above";
        }
        switch (command) {
            case "run":
                return "The mutation score is below the threshold";
            case "verify":
                return "The tests still miss the mutant";
            default:
                return "Mutandis has no test that catches the mutant";
        }
    }
}
