package mutandis.worker;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import mutandis.worker.Plan.Part;

/** What one run has done with each test, to be compared with what the build's runner did. */
final class Tally {
    private final Map<String, Integer> cases = new LinkedHashMap<>();
    private final Set<String> aborted = new HashSet<>();

    /** The test has started something that a runner's report lists, such as one of its invocations. */
    synchronized void countCase(String key) {
        cases.merge(key, 1, Integer::sum);
    }

    /** The test has given up, as it does when an assumption does not hold. */
    synchronized void abort(String key) {
        aborted.add(key);
    }

    synchronized Set<String> keys() {
        return new HashSet<>(cases.keySet());
    }

    synchronized int total() {
        return cases.values().stream().mapToInt(Integer::intValue).sum();
    }

    /** For the runner's own run. */
    synchronized void addTo(Plan plan, UnaryOperator<String> family) {
        cases.keySet().forEach(key -> plan.add(Part.CHOSEN, family.apply(key)));
        byFamily(family).forEach(plan::setCases);
        aborted.forEach(key -> plan.add(Part.ABORTED, family.apply(key)));
    }

    /** The families that have run more cases here than under the runner. */
    synchronized Set<String> exceeding(Plan plan, UnaryOperator<String> family) {
        Map<String, Integer> counts = byFamily(family);
        counts.entrySet().removeIf(count -> count.getValue() <= plan.cases(count.getKey()));
        return counts.keySet();
    }

    /** The families that have given up here, and did not under the runner. */
    synchronized Set<String> newlyAborted(Plan plan, UnaryOperator<String> family) {
        Set<String> families = new HashSet<>();
        aborted.stream().map(family).filter(name -> plan.cases(name) > 0 && !plan.has(Part.ABORTED, name)).forEach(families::add);
        return families;
    }

    /** The families that ran under the runner, and have not run here. */
    synchronized Set<String> missing(Plan plan, UnaryOperator<String> family) {
        Set<String> families = plan.all(Part.CHOSEN);
        families.removeIf(name -> plan.cases(name) == 0 || plan.has(Part.ABORTED, name));
        byFamily(family).keySet().forEach(families::remove);
        return families;
    }

    private Map<String, Integer> byFamily(UnaryOperator<String> family) {
        Map<String, Integer> counts = new HashMap<>();
        cases.forEach((key, count) -> counts.merge(family.apply(key), count, Integer::sum));
        return counts;
    }
}
