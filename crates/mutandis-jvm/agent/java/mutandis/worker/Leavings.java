package mutandis.worker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import mutandis.state.SharedState;
import mutandis.state.SharedState.Mark;

/**
 * Compares shared state around each test of one run, and passes the events on. What happens between two tests, such as the
 * making of a test's instance, belongs to the later one.
 */
final class Leavings implements Events {
    /** What each test has left by itself, in the order in which they began. */
    final Map<String, String> byTest = new LinkedHashMap<>();
    final List<Unit> units = new ArrayList<>();
    /** For a log: what a test or a unit has left, by its last key. */
    final Map<String, String> descriptions = new LinkedHashMap<>();

    private final SharedState state;
    private final Events next;
    private final Function<Object, Grouping> groupings;
    private final Set<Object> openGroups = new HashSet<>();
    private final Set<String> openTests = new HashSet<>();
    /** Runs before the first event. */
    private Runnable beginning;
    private final Mark first;
    /** The latest mark, and the one before the test or the unit that is running. */
    private Mark latest;
    private Mark start;
    /** It is null unless the instances of a class's tests are being made. */
    private Mark beforeInstances;
    /** The tests since {@link #start}. There are several under a fixture, and where tests run in parallel. */
    private Unit unit = new Unit();
    private Thread fixturesThread;
    private boolean isParallel;
    private boolean hasSeenAChange;
    private boolean isUnderAFixture;
    /** TestNG begins a key anew for each of its methods. So a test that has just ended may go on from this mark. */
    private String ended;
    private Mark endedStart;
    private final Map<String, Integer> spans = new HashMap<>();

    Leavings(SharedState state, Mark start, Function<Object, Grouping> groupings, Runnable beginning, Events next) {
        this.state = state;
        this.start = start;
        first = start;
        this.groupings = groupings;
        this.beginning = beginning;
        this.next = next;
        latest = start;
    }

    /** What a test has left in the baseline, where a unit's last test stands for it. */
    synchronized Map<String, String> byStandIn() {
        Map<String, String> left = new LinkedHashMap<>(byTest);
        units.forEach(each -> each.keys.forEach(key -> left.put(key, each.endsWith(key) ? each.left : SharedState.NOTHING)));
        return left;
    }

    private void prepare() {
        if (beginning != null) {
            beginning.run();
            beginning = null;
        }
    }

    /** Gives what has changed since the last mark. */
    private String step() {
        Mark before = latest;
        latest = state.mark(!isParallel || openTests.isEmpty() && openGroups.isEmpty());
        String change = state.changeSince(before, latest);
        hasSeenAChange |= !change.equals(SharedState.NOTHING);
        return change;
    }

    /** A change between the tests of a unit is one that a part of them would not make. */
    private void stepBetweenTests() {
        boolean isTheOuterFixture = unit.keys.isEmpty() && openGroups.size() == 1;
        unit.isWhole |= !step().equals(SharedState.NOTHING) && !isTheOuterFixture;
    }

    @Override
    public synchronized void open(Object group) {
        prepare();
        Grouping grouping = groupings.apply(group);
        if (grouping != Grouping.LOOSE) {
            isParallel |= !openTests.isEmpty() || !openGroups.isEmpty() && Thread.currentThread() != fixturesThread;
            if (!openGroups.isEmpty()) {
                stepBetweenTests();
            }
            fixturesThread = Thread.currentThread();
            isUnderAFixture = true;
            unit.isWhole |= grouping == Grouping.SHARING;
            openGroups.add(group);
        }
        next.open(group);
        if (grouping == Grouping.SHARING) {
            next.share(group);
        }
    }

    @Override
    public synchronized void close(Object group) {
        next.close(group);
        if (openGroups.remove(group)) {
            unit.isWhole |= !step().equals(SharedState.NOTHING) && !openGroups.isEmpty();
            settle();
        }
    }

    @Override
    public synchronized void beginInstances() {
        if (openTests.isEmpty() && openGroups.isEmpty()) {
            beforeInstances = state.mark(true);
            next.beginInstances();
        }
    }

    @Override
    public synchronized void endInstances(Class<?> type) {
        if (beforeInstances != null) {
            state.endPreparing();
            next.endInstances(state.changeSince(beforeInstances, state.mark(true)).equals(SharedState.NOTHING) ? type : null);
            beforeInstances = null;
        }
    }

    @Override
    public synchronized void begin(String key) {
        prepare();
        if (openTests.add(key)) {
            isParallel |= openTests.size() > 1;
            if (isUnderAFixture) {
                stepBetweenTests();
            } else if (key.equals(ended) && !isParallel) {
                start = endedStart;
                spans.merge(key, -1, Integer::sum);
            }
            spans.merge(key, 1, Integer::sum);
            byTest.putIfAbsent(key, SharedState.NOTHING);
            unit.keys.remove(key);
            unit.keys.add(key);
        }
        next.begin(key);
    }

    @Override
    public synchronized void end(String key) {
        next.end(key);
        if (openTests.remove(key)) {
            String change = step();
            if (isUnderAFixture && !change.equals(SharedState.NOTHING)) {
                byTest.put(key, change);
                unit.isWhole = true;
            }
            settle();
        }
    }

    /** For tests and groups that have not ended by themselves. */
    synchronized void finish() {
        new ArrayList<>(openTests).forEach(this::end);
        new ArrayList<>(openGroups).forEach(this::close);
    }

    /** Once nothing is running, this says what the tests since the last such moment have left. */
    private void settle() {
        if (!openTests.isEmpty() || !openGroups.isEmpty()) {
            return;
        }
        if (!unit.keys.isEmpty()) {
            String last = unit.keys.get(unit.keys.size() - 1);
            unit.left = state.changeSince(start, latest);
            if (isParallel) {
                // Nobody can tell which of them has made a change.
                unit.keys.forEach(key -> byTest.put(key, hasSeenAChange || unit.isWhole ? SharedState.UNKNOWN : SharedState.NOTHING));
            } else if (isUnderAFixture) {
                units.add(unit);
            } else if (spans.get(last) == 1) {
                byTest.put(last, unit.left);
            } else if (!unit.left.equals(SharedState.NOTHING) || !byTest.get(last).equals(SharedState.NOTHING)) {
                byTest.put(last, SharedState.UNKNOWN);
            }
            if (!unit.left.equals(SharedState.NOTHING)) {
                descriptions.put(last, (isParallel ? "tests run in parallel; " : "") + state.describeChange(start, latest));
                next.left(unit.keys, () -> state.holdersOfChange(start, latest));
            }
            ended = isUnderAFixture || isParallel ? null : last;
            endedStart = start;
            state.forgetBetween(first, start, latest);
            start = state.tidied(latest);
        }
        unit = new Unit();
        isParallel = false;
        hasSeenAChange = false;
        isUnderAFixture = false;
    }

    @Override
    public void skip() {
        next.skip();
    }

    @Override
    public Tally tally() {
        return next.tally();
    }

    @Override
    public void fail(String key, String name, Throwable cause) {
        next.fail(key, name, cause);
    }

    @Override
    public boolean wantsMore() {
        return next.wantsMore();
    }
}
