package mutandis.worker;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import mutandis.state.SharedState;
import mutandis.worker.Plan.Part;

/** The order of the baseline's tests, and which of them must run together for a trial to stand for the suite. */
final class Schedule {
    private static final int LAUNCH_GROWTH = 4;

    private final List<Plan> plans;
    private final UnaryOperator<String> family;
    private final Map<String, Plan> planOfFamily = new HashMap<>();
    private final Map<String, Integer> ranks = new HashMap<>();
    private final Map<String, Unit> units = new HashMap<>();
    /** The tests that leave something, with the others under a fixture that does. */
    private final Set<String> leavers = new HashSet<>();

    /** There is a plan for each fork of the build's test run. */
    Schedule(List<Plan> plans, UnaryOperator<String> family) {
        this.plans = plans;
        this.family = family;
        for (Plan plan : plans) {
            plan.all(Part.CHOSEN).forEach(chosen -> planOfFamily.putIfAbsent(chosen, plan));
            plan.all(Part.KEY).forEach(key -> ranks.putIfAbsent(key, ranks.size()));
            leavers.addAll(plan.all(Part.LEAVER));
            for (String written : plan.all(Part.UNIT)) {
                Unit unit = new Unit(written);
                unit.keys.forEach(key -> units.put(key, unit));
                leavers.addAll(unit.left.equals(SharedState.NOTHING) ? Collections.emptyList() : unit.keys);
            }
        }
    }

    Plan planOf(String key) {
        return planOfFamily.getOrDefault(family.apply(key), plans.get(0));
    }

    /** Whether the test's parameters read otherwise than they did in the baseline. */
    boolean hasNewParameters(String key) {
        return !ranks.containsKey(key) && !family.apply(key).equals(key);
    }

    /** How long the test took in the baseline. */
    int usualMillis(String key) {
        return planOf(key).count(Plan.Count.MILLIS, family.apply(key));
    }

    private int rank(String key) {
        return ranks.getOrDefault(key, Integer.MAX_VALUE);
    }

    /** Adds the tests that these cannot be run without. The tests of one unit then follow each other. */
    List<String> widened(List<String> keys) {
        Set<String> wanted = new HashSet<>(keys);
        Set<String> widened = new LinkedHashSet<>();
        for (String key : keys) {
            Unit unit = units.get(key);
            if (unit != null && !widened.contains(key)) {
                unit.keys.stream().filter(other -> unit.isWhole || wanted.contains(other)).forEach(widened::add);
            }
            widened.add(key);
        }
        List<String> ordered = new ArrayList<>(widened);
        if (plans.size() > 1 || !Collections.disjoint(leavers, widened)) {
            ordered.sort(Comparator.comparingInt(this::rank));
        }
        return ordered;
    }

    /** Whether none of these tests needs another beside it. */
    boolean isComplete(Collection<String> keys) {
        return keys.stream().noneMatch(key -> units.containsKey(key) && units.get(key).isWhole);
    }

    /**
     * Splits tests into launches of one fork each. With {@code mayFail}, launches start small and grow, so that an early
     * killer runs early and a long list pays for few launches. With {@code keepsUnits}, a fixture runs only once.
     */
    List<List<String>> launches(List<String> keys, boolean mayFail, boolean keepsUnits) {
        List<List<String>> launches = new ArrayList<>();
        long size = mayFail ? 1 : keys.size();
        for (int from = 0, to = 1; to <= keys.size(); to++) {
            String last = keys.get(to - 1);
            boolean isInAUnit = to < keys.size() && keepsUnits && units.containsKey(last) && units.get(last) == units.get(keys.get(to));
            if (to == keys.size() || planOf(last) != planOf(keys.get(to)) || to - from >= size && !isInAUnit) {
                launches.add(keys.subList(from, to));
                from = to;
                size = Math.min(keys.size(), size * LAUNCH_GROWTH);
            }
        }
        return launches;
    }

    /** Whether tests that began in this order have each had the same leavers before them as in the suite. */
    boolean keepsOrder(Collection<String> begun) {
        int highest = -1;
        int highestBinding = -1;
        for (String key : begun) {
            boolean isBinding = leavers.contains(key);
            if (rank(key) < (isBinding ? highest : highestBinding)) {
                return false;
            }
            highest = Math.max(highest, rank(key));
            highestBinding = isBinding ? highest : highestBinding;
        }
        Map<Unit, Integer> reached = new HashMap<>();
        for (String key : begun) {
            Unit unit = units.get(key);
            if (unit != null && unit.isWhole && reached.merge(unit, rank(key), Math::max) != rank(key)) {
                return false;
            }
        }
        return true;
    }

    /**
     * What the tests of a check have left, in the baseline's terms. There a unit's last test stands for it, so its other
     * tests leave nothing as long as the unit leaves what it did there.
     */
    Map<String, String> left(Leavings run) {
        Map<String, String> left = new HashMap<>(run.byTest);
        for (Unit ran : run.units) {
            for (String key : ran.keys) {
                Unit usual = units.get(key);
                boolean hasLeftSomethingInside = usual == null || !usual.isWhole && ran.isWhole;
                boolean isUnclear = hasLeftSomethingInside || usual.left.equals(SharedState.UNKNOWN) || ran.left.equals(SharedState.NOTHING) && !usual.left.equals(ran.left);
                left.put(key, isUnclear ? SharedState.UNKNOWN : ran.left.equals(usual.left) && !usual.endsWith(key) ? SharedState.NOTHING : ran.left);
            }
        }
        left.values().removeIf(SharedState.NOTHING::equals);
        return left;
    }
}
