package mutandis.worker;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import mutandis.state.Uses;
import mutandis.wire.Wire;

/** Which of the project's classes each test has used in a trace that has ended. */
final class UsedCode {
    private final Map<String, Uses.ProjectClass> project = Uses.projectClasses();
    private final Audiences audiences;
    private final List<Audiences.User> tests;
    /** Whether a use may have gone unseen, or have been credited to the wrong test. */
    private final boolean isBlind;

    UsedCode(Audiences audiences, Tracer trace) {
        this.audiences = audiences;
        tests = new ArrayList<>(trace.users().values());
        isBlind = trace.isParallel() || Uses.isBlind() || project.isEmpty() && !tests.isEmpty();
    }

    private Set<String> classesOf(Audiences.User test) {
        Set<String> classes = audiences.classesUsedBy(test);
        classes.retainAll(project.keySet());
        return classes;
    }

    /** Each line of {@code users} is the name of one of the {@code followed} source files, a colon, and the positions of its users. */
    void write(Wire out, Set<String> followed) {
        if (isBlind || !project.isEmpty() && project.values().stream().allMatch(type -> type.source.isEmpty())) {
            out.send("blind", "");
            return;
        }
        Map<String, Set<Integer>> users = new HashMap<>();
        for (int at = 0; at < tests.size() && !followed.isEmpty(); at++) {
            for (String name : classesOf(tests.get(at))) {
                if (followed.contains(project.get(name).source)) {
                    users.computeIfAbsent(project.get(name).source, absent -> new HashSet<>()).add(at);
                }
            }
        }
        users.forEach((source, positions) -> out.send("users", source + ":" + Audiences.list(positions)));
    }

    /** Some {@code classes}, with all that their users have used. */
    Set<String> around(Collection<String> classes) {
        Set<String> all = new HashSet<>(classes);
        if (isBlind) {
            all.addAll(project.keySet());
        }
        tests.stream().map(this::classesOf).filter(used -> !Collections.disjoint(used, classes)).forEach(all::addAll);
        return all;
    }
}
