package mutandis.worker;

import __mutandis.Switch;
import __mutandis.Changes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import mutandis.state.SharedState;
import mutandis.wire.Wire;

/** Records which tests reach which sites. A group's own hits count for every test in it. */
final class Tracer implements Events {
    private static final class Scope {
        final Map<Integer, Long> hits = new HashMap<>();
        /** Those of the hits at which the mutant would have changed no value. */
        final Map<Integer, Long> unchanged = new HashMap<>();
        final Set<Scope> tests = new HashSet<>();
        /** For a group that shares an object, the sites that had run when it opened. */
        final Set<Integer> earlier = new HashSet<>();
        final Audiences.User user = new Audiences.User();
        long nanos;
        long begun;

        void add(Scope other) {
            user.add(other.user);
            other.hits.forEach((site, count) -> hits.merge(site, count, Long::sum));
            other.unchanged.forEach((site, count) -> unchanged.merge(site, count, Long::sum));
        }
    }

    private static final long SLOW_NANOS = 60_000_000_000L;

    private final Wire replies;
    private final Audiences audiences;
    private final Scope whole = new Scope();
    private final Map<String, Scope> tests = new LinkedHashMap<>();
    private final Map<Object, Scope> openGroups = new LinkedHashMap<>();
    private final Map<String, Scope> openTests = new HashMap<>();
    /** For each class whose tests' instances are made beforehand, what that has run. */
    private final Map<String, Scope> instances = new HashMap<>();
    /** The same for the class whose instances are being made, or null. */
    private Scope making;
    private final Set<String> slow = new HashSet<>();
    /** The sites whose mutants may have changed a value outside all tests and groups. */
    private final Set<Integer> outside = new HashSet<>();
    private final Set<Integer> passedOver = new HashSet<>();
    private final Tally tally = new Tally();
    private final Timer watch = new Timer("mutandis", true);
    private volatile boolean hasFailed;
    /** Whether any test has been seen to overlap with another, or with a group's start. */
    private boolean isParallel;

    /** {@code audiences} hears of what each test uses, unless it is null. */
    Tracer(Wire replies, Audiences audiences) {
        this.replies = replies;
        this.audiences = audiences;
        Switch.reset(Switch.COUNTED, Long.MAX_VALUE);
        watch.schedule(new TimerTask() {
            @Override
            public void run() {
                nameSlowTests();
            }
        }, 0, 5000);
    }

    private synchronized void nameSlowTests() {
        openTests.forEach((key, test) -> {
            if (System.nanoTime() - test.begun > SLOW_NANOS && slow.add(key)) {
                replies.send("slow", key);
            }
        });
    }

    @Override
    public synchronized void open(Object group) {
        isParallel |= !openTests.isEmpty();
        collect();
        openGroups.put(group, new Scope());
    }

    @Override
    public synchronized void share(Object group) {
        openGroups.get(group).earlier.addAll(whole.hits.keySet());
    }

    @Override
    public synchronized void close(Object group) {
        collect();
        Scope closed = openGroups.remove(group);
        if (isParallel) {
            // Whichever tests were running have been credited with the making of the shared object.
            closed.earlier.forEach(site -> closed.hits.merge(site, 1L, Long::sum));
        }
        if (audiences != null && closed.tests.isEmpty()) {
            // What it has used may have kept its tests from running.
            audiences.outside.add(closed.user);
        }
        if (audiences != null) {
            audiences.endGroup(group, closed.user);
        }
        closed.tests.forEach(test -> test.add(closed));
    }

    @Override
    public synchronized void beginInstances() {
        if (openGroups.isEmpty()) {
            collect();
            making = new Scope();
        }
    }

    @Override
    public synchronized void endInstances(Class<?> type) {
        if (making == null) {
            return;
        }
        collect();
        if (type == null) {
            countAsOutside(making);
        } else {
            instances.computeIfAbsent(type.getName(), absent -> new Scope()).add(making);
        }
        making = null;
    }

    private void countAsOutside(Scope scope) {
        scope.hits.forEach((site, hits) -> {
            if (!hits.equals(scope.unchanged.get(site))) {
                outside.add(site);
            }
        });
        if (audiences != null) {
            audiences.outside.add(scope.user);
        }
    }

    @Override
    public synchronized void left(List<String> keys, Supplier<Set<String>> holders) {
        if (audiences != null) {
            audiences.handOn(keys.stream().map(key -> tests.get(key).user).collect(Collectors.toList()), holders.get());
        }
    }

    @Override
    public synchronized void begin(String key) {
        isParallel |= !openTests.isEmpty() && !openTests.containsKey(key);
        collect();
        Scope test = tests.computeIfAbsent(key, absent -> new Scope());
        Scope made = instances.get(Names.classInDescription(key));
        if (made != null && made.tests.add(test)) {
            test.add(made);
        }
        openGroups.values().forEach(group -> group.tests.add(test));
        if (openTests.put(key, test) == null) {
            test.begun = System.nanoTime();
        }
    }

    @Override
    public synchronized void end(String key) {
        Scope test = openTests.get(key);
        if (test != null) {
            test.nanos += System.nanoTime() - test.begun;
            collect();
            openTests.remove(key);
        }
    }

    /** No trial of listed tests would run the skipped one, so what has decided that counts as outside all tests. */
    @Override
    public synchronized void skip() {
        collect(true);
        if (audiences != null) {
            // A fixture may have kept a value for the decision.
            openGroups.values().forEach(group -> audiences.outside.add(group.user));
        }
    }

    @Override
    public Tally tally() {
        return tally;
    }

    synchronized long nanosSinceTheFirstTest() {
        return tests.isEmpty() ? 0 : System.nanoTime() - tests.values().iterator().next().begun;
    }

    synchronized boolean isParallel() {
        return isParallel;
    }

    boolean hasFailed() {
        return hasFailed;
    }

    @Override
    public void fail(String key, String name, Throwable cause) {
        hasFailed = true;
        replies.send("failure", key, name, Events.describe(cause));
    }

    @Override
    public boolean wantsMore() {
        return true;
    }

    /** For each test, the nanoseconds that it took. */
    synchronized Map<String, Long> times() {
        Map<String, Long> times = new LinkedHashMap<>();
        tests.forEach((key, test) -> times.put(key, test.nanos));
        return times;
    }

    /** For each test, what it has used. */
    synchronized Map<String, Audiences.User> users() {
        Map<String, Audiences.User> users = new LinkedHashMap<>();
        tests.forEach((key, test) -> users.put(key, test.user));
        return users;
    }

    /** The hits of each site, once it has finished. */
    synchronized Map<Integer, Long> totals() {
        return whole.hits;
    }

    synchronized boolean hasReachedASite(String key) {
        return !tests.get(key).hits.isEmpty();
    }

    /**
     * A site that an earlier pass reached outside all tests may decide which tests there are. This pass leaves it out of its
     * totals, so that it counts as running once.
     */
    synchronized void passOverSitesOutside(Tracer earlier) {
        passedOver.addAll(earlier.outside);
    }

    /**
     * The count of a hot site does not show whether some of its hits came only in the {@code earlier} pass. So it counts as running
     * once if it may have run in an initialiser, or if its test is one that {@code filledACache} which is not undone.
     */
    synchronized void passOverDoubtfulHotSites(Tracer earlier, Set<String> filledACache) {
        earlier.tests.forEach((key, test) -> test.hits.forEach((site, hits) -> {
            if (hits >= Changes.MOST_HITS && (filledACache.contains(key) || earlier.audiences.mayHaveRunInAnInitialiser(site))) {
                passedOver.add(site);
            }
        }));
    }

    /** {@code left} has what each test has left in shared state, where that is known. */
    synchronized void finish(Map<String, String> left) {
        watch.cancel();
        new ArrayList<>(openTests.keySet()).forEach(this::end);
        new ArrayList<>(openGroups.keySet()).forEach(this::close);
        collect();
        instances.values().stream().filter(made -> made.tests.isEmpty()).forEach(this::countAsOutside);
        Switch.saveEntries();
        tests.forEach((key, test) -> replies.send("test", key, test.nanos, list(test.hits), left.getOrDefault(key, SharedState.UNKNOWN), list(test.unchanged)));
        whole.hits.keySet().removeAll(passedOver);
        replies.send("traced", Switch.longestLoop(), list(whole.hits), list(whole.unchanged));
    }

    private void collect() {
        collect(false);
    }

    private void collect(boolean mayAffectAnyTest) {
        List<Scope> credited = new ArrayList<>(openTests.values());
        List<Scope> groups = new ArrayList<>(openGroups.values());
        if (!groups.isEmpty() && (isParallel || credited.isEmpty())) {
            // Beside a running test, any group may be making its next test's instance. The outermost only holds the others.
            credited.addAll(groups.subList(isParallel ? Math.min(1, groups.size() - 1) : groups.size() - 1, groups.size()));
        }
        if (making != null) {
            credited.add(making);
        }
        boolean isOutside = mayAffectAnyTest || credited.isEmpty();
        if (audiences != null) {
            audiences.collect(isOutside ? Collections.singletonList(audiences.outside) : credited.stream().map(scope -> scope.user).collect(Collectors.toList()));
        }
        credited.add(whole);
        for (int site = 0, sites = Switch.sites(); site < sites; site++) {
            long counted = Switch.take(site);
            long hits = Math.min(counted, Changes.MOST_HITS);
            boolean hasChanged = hits != 0 && !Changes.takeUnchanged(site, counted);
            if (hasChanged && isOutside) {
                outside.add(site);
            }
            for (int at = 0; hits != 0 && at < credited.size(); at++) {
                credited.get(at).hits.merge(site, hits, Long::sum);
                if (!hasChanged) {
                    credited.get(at).unchanged.merge(site, hits, Long::sum);
                }
            }
        }
        Changes.follow();
    }

    /** The hits that no tracer has collected. */
    static String takeHits() {
        Map<Integer, Long> hits = new HashMap<>();
        for (int site = 0; site < Switch.sites(); site++) {
            hits.put(site, Switch.take(site));
        }
        hits.values().removeIf(count -> count == 0);
        return list(hits);
    }

    private static String list(Map<Integer, Long> hits) {
        StringBuilder text = new StringBuilder();
        hits.forEach((site, count) -> text.append(site).append(':').append(count).append(' '));
        return text.toString();
    }
}
