package mutandis.worker;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import mutandis.worker.Plan.Count;
import mutandis.worker.Plan.Part;

/** What one run has done with each test, to be compared with what the build's runner did. */
final class Tally {
    private final Map<String, Integer> cases = new LinkedHashMap<>();
    private final Map<String, Integer> aborts = new HashMap<>();
    private final Set<String> filteredOut = new HashSet<>();

    /** The test has started something that a runner's report lists, such as one of its invocations. */
    synchronized void countCase(String key) {
        cases.merge(key, 1, Integer::sum);
    }

    /** The test has given up, as it does when an assumption does not hold. */
    synchronized void abort(String key) {
        aborts.merge(key, 1, Integer::sum);
    }

    /** The framework has offered a test, and this run does not want it. */
    synchronized void filterOut(String key) {
        filteredOut.add(key);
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
        plan.setCounts(Count.CASES, byFamily(cases, family));
        plan.setCounts(Count.ABORTS, byFamily(aborts, family));
    }

    /** The families that have run more cases here than under the runner. */
    synchronized Set<String> exceeding(Plan plan, UnaryOperator<String> family) {
        Map<String, Integer> counts = byFamily(cases, family);
        counts.entrySet().removeIf(count -> count.getValue() <= plan.count(Count.CASES, count.getKey()));
        return new HashSet<>(counts.keySet());
    }

    /** The families that have run fewer cases here than under the runner, or none. */
    synchronized Set<String> fallingShort(Plan plan, UnaryOperator<String> family) {
        Map<String, Integer> counts = byFamily(cases, family);
        Set<String> families = plan.all(Part.CHOSEN);
        families.removeIf(name -> counts.getOrDefault(name, 0) >= plan.count(Count.CASES, name));
        return families;
    }

    /** Whether each of these tests has run all the cases that it had under the runner. A key with parameters is one case. */
    synchronized boolean hasRunInFull(Collection<String> keys, Plan plan, UnaryOperator<String> family) {
        return keys.stream().allMatch(key -> cases.getOrDefault(key, 0) >= (family.apply(key).equals(key) ? plan.count(Count.CASES, key) : 1));
    }

    /** The families that have given up more often here than under the runner. */
    synchronized Set<String> newlyAborted(Plan plan, UnaryOperator<String> family) {
        Map<String, Integer> counts = byFamily(aborts, family);
        counts.entrySet().removeIf(count ->
                plan.count(Count.CASES, count.getKey()) == 0 || count.getValue() <= plan.count(Count.ABORTS, count.getKey()));
        return new HashSet<>(counts.keySet());
    }

    /** The families that ran under the runner without giving up, and have not run here at all. */
    synchronized Set<String> missing(Plan plan, UnaryOperator<String> family) {
        Set<String> families = fallingShort(plan, family);
        families.removeIf(name -> plan.count(Count.ABORTS, name) > 0);
        families.removeAll(byFamily(cases, family).keySet());
        return families;
    }

    /** The families that the framework has offered here, and that the runner did not choose or never saw. */
    synchronized Set<String> passedOver(Plan plan, UnaryOperator<String> family) {
        Set<String> families = new HashSet<>();
        filteredOut.stream().map(family).filter(name -> !plan.has(Part.CHOSEN, name)).forEach(families::add);
        return families;
    }

    private static Map<String, Integer> byFamily(Map<String, Integer> byKey, UnaryOperator<String> family) {
        Map<String, Integer> counts = new HashMap<>();
        byKey.forEach((key, count) -> counts.merge(family.apply(key), count, Integer::sum));
        return counts;
    }
}
