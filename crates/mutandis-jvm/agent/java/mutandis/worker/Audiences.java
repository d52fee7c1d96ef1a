package mutandis.worker;

import __mutandis.Changes;
import __mutandis.Switch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import mutandis.state.Initialisers;
import mutandis.state.SharedState;
import mutandis.state.Uses;
import mutandis.wire.Wire;

/**
 * Finds the audience of each mutant that runs in a class's initialiser or is compiled alone: the only tests that can notice it.
 *
 * <p>Such a mutant changes some classes. It also changes their subclasses and nested classes, each class whose initialiser uses one that it changes,
 * each class in whose static fields a test leaves something after using one, and so on. Its audience is the tests that use any of these. It has none if one is used where no test or fixture is running, by
 * a library's initialiser, or to fill a cache that the comparison of shared state does not see.
 */
final class Audiences implements Initialisers.Listener {
    /** What a test, a fixture or an initialiser has used. */
    static final class User {
        /** By their numbers. */
        private final BitSet classes = new BitSet();
        /** The same, without what was used between the classes of tests. */
        private final BitSet nearClasses = new BitSet();
        /** The numbers of the uses that it was the first to make outside any initialiser. */
        private final List<Integer> firstUses = new ArrayList<>();

        void add(User fixture) {
            classes.or(fixture.classes);
            nearClasses.or(fixture.nearClasses);
            firstUses.addAll(fixture.firstUses);
        }
    }

    /** The JDK caches what these make, so a later test gets it without entering any of their methods. */
    private static final List<String> BUNDLES =
            Arrays.asList("ResourceBundle", "ListResourceBundle", "PropertyResourceBundle", "ResourceBundle$Control");

    /** Stands for all that may pass a value to any test. */
    final User outside = new User();

    private final SharedState state;
    private final Framework framework;
    /** For each mutant that is compiled alone, the names of the source files whose classes it changes. */
    private final Map<Integer, List<String>> alone = new HashMap<>();
    private final Map<String, Integer> numbers = new HashMap<>();
    private final List<String> names = new ArrayList<>();
    /** For each use that has been seen, the numbers of its classes. */
    private final Map<Integer, int[]> classesOfUse = new HashMap<>();
    private final BitSet seenOutsideInitialisers = new BitSet();
    /** For each class, those that a change to it changes too. */
    private final Map<Integer, BitSet> dependants = new HashMap<>();
    /** For each of the project's classes, those that its initialiser has used. */
    private final Map<Integer, BitSet> usedByInitialisers = new HashMap<>();
    /** Each site's hits that the tracer had not taken at the last pause. */
    private final long[] pending = new long[Switch.sites()];
    private final long[] hitsInInitialisers = new long[Switch.sites()];
    /** For each mutant that may have an audience, the classes that it changes directly. */
    private final Map<Integer, BitSet> changed = new TreeMap<>();
    /** The same with all that follow from them, by the direct ones. */
    private final Map<BitSet, BitSet> closures = new HashMap<>();
    private final BitSet changedByAny = new BitSet();
    private Map<String, User> tests;
    private boolean isBlind;

    /** Each of {@code compiledAlone} is a mutant's number and the names of source files, with slashes between them. */
    Audiences(SharedState state, Framework framework, List<String> compiledAlone) {
        this.state = state;
        this.framework = framework;
        for (String line : compiledAlone) {
            List<String> fields = Arrays.asList(line.split("/"));
            alone.put(Integer.valueOf(fields.get(0)), fields.subList(1, fields.size()));
        }
        state.watchInitialisers(this);
    }

    private int numberOf(String className) {
        return numbers.computeIfAbsent(className, absent -> {
            names.add(className);
            return names.size() - 1;
        });
    }

    private void addClasses(int use, BitSet classes) {
        for (int number : classesOfUse.computeIfAbsent(use, absent -> Uses.get(use).classes.stream().mapToInt(this::numberOf).toArray())) {
            classes.set(number);
        }
    }

    private BitSet classesOf(BitSet uses) {
        BitSet classes = new BitSet();
        for (int use = uses.nextSetBit(0); use >= 0; use = uses.nextSetBit(use + 1)) {
            addClasses(use, classes);
        }
        return classes;
    }

    /** Credits the uses since the last call to the tests or the fixture that are running. */
    synchronized void collect(List<User> running) {
        BitSet[] uses = state.takeUses();
        BitSet classes = classesOf(uses[0]);
        uses[1].andNot(seenOutsideInitialisers);
        seenOutsideInitialisers.or(uses[1]);
        for (User user : running) {
            user.classes.or(classes);
            user.nearClasses.or(classes);
            uses[1].stream().forEach(user.firstUses::add);
        }
    }

    /** An engine initialises each class of tests for that class's own tests alone. */
    synchronized void endGroup(Object group, User user) {
        if (framework.isAnEngine(group)) {
            user.nearClasses.clear();
        }
    }

    @Override
    public synchronized void pause(List<String> running) {
        for (int site = 0; site < pending.length; site++) {
            long hits = Switch.peek(site);
            if (!running.isEmpty() && (hits > pending[site] || Changes.isHot(site))) {
                hitsInInitialisers[site] += Math.max(1, hits - pending[site]);
                BitSet classes = changed.computeIfAbsent(site, absent -> new BitSet());
                running.forEach(name -> classes.set(numberOf(name)));
            }
            pending[site] = hits;
        }
        Changes.countAll();
    }

    /** Call this after the cold pass. */
    boolean mayHaveRunInAnInitialiser(int site) {
        return isBlind || hitsInInitialisers[site] > 0;
    }

    @Override
    public synchronized void ended(String className, boolean isProjects, BitSet uses) {
        if (isProjects) {
            usedByInitialisers.put(numberOf(className), classesOf(uses));
            classesOf(uses).stream().forEach(used -> addDependant(used, className));
        } else {
            outside.classes.or(classesOf(uses));
        }
    }

    @Override
    public synchronized void escaped(List<String> running) {
        running.forEach(name -> outside.classes.set(numberOf(name)));
    }

    /**
     * Some tests have left something in the static fields of {@code holders}. That may be an object or a value of any class
     * that they have used, which later tests can then read or change through the holder.
     */
    synchronized void handOn(List<User> leavers, Set<String> holders) {
        User all = new User();
        leavers.forEach(all::add);
        for (String holder : holders) {
            if (holder.equals(Uses.ANY_CLASS)) {
                outside.classes.or(all.classes);
            } else {
                all.classes.stream().forEach(used -> addDependant(used, holder));
            }
        }
    }

    private void addDependant(int used, String dependant) {
        dependants.computeIfAbsent(used, absent -> new BitSet()).set(numberOf(dependant));
    }

    /** {@code users} has the tests in their order. Where they ran in parallel, a use may have been credited to the wrong one. */
    void endColdPass(Map<String, User> users, boolean isParallel) {
        state.watchInitialisers(null);
        tests = users;
        isBlind = isParallel || state.hasGivenUp() || Uses.isBlind();
        Uses.exposedClasses().forEach(name -> outside.classes.set(numberOf(name)));
        Map<String, BitSet> bySource = new HashMap<>();
        Uses.projectClasses().forEach((name, type) -> {
            type.supertypes.forEach(parent -> addDependant(numberOf(parent), name));
            // An initialiser may write to the fields of a nested class without making its test a leaver.
            for (int end = name.indexOf('$'); end > 0; end = name.indexOf('$', end + 1)) {
                addDependant(numberOf(name.substring(0, end)), name);
            }
            bySource.computeIfAbsent(type.source, absent -> new BitSet()).set(numberOf(name));
        });
        BitSet bundles = new BitSet();
        BUNDLES.forEach(name -> bundles.set(numberOf("java.util." + name)));
        outside.classes.or(closureOf(bundles));
        alone.forEach((mutant, sources) -> {
            BitSet classes = new BitSet();
            classes.set(numberOf(Uses.ANY_CLASS));
            // A class that does not name its source may come from any.
            classes.or(bySource.getOrDefault("", classes));
            sources.forEach(source -> classes.or(bySource.getOrDefault(source, classes)));
            changed.put(mutant, classes);
        });
        changed.values().stream().map(this::closureOf).filter(classes -> !isBlind && !classes.intersects(outside.classes)).forEach(changedByAny::or);
    }

    private BitSet closureOf(BitSet direct) {
        return closures.computeIfAbsent(direct, absent -> reached(direct, dependants));
    }

    private static BitSet reached(BitSet starts, Map<Integer, BitSet> steps) {
        BitSet all = (BitSet) starts.clone();
        Deque<Integer> unfollowed = starts.stream().boxed().collect(Collectors.toCollection(ArrayDeque::new));
        while (!unfollowed.isEmpty()) {
            BitSet next = (BitSet) steps.getOrDefault(unfollowed.poll(), all).clone();
            next.andNot(all);
            all.or(next);
            next.stream().forEach(unfollowed::add);
        }
        return all;
    }

    /** The names of the classes that a test has used, and of those that their initialisers have. */
    synchronized Set<String> classesUsedBy(User test) {
        return reached(test.nearClasses, usedByInitialisers).stream().mapToObj(names::get).collect(Collectors.toSet());
    }

    /** Whether the test is in any audience, so that the warm pass must repeat it. */
    boolean includes(String key) {
        return tests.get(key).classes.intersects(changedByAny);
    }

    /** Tells the classes that any of these tests uses. */
    Predicate<String> usedBy(Collection<String> keys) {
        BitSet used = (BitSet) outside.classes.clone();
        keys.forEach(key -> used.or(tests.get(key).classes));
        return name -> isBlind || used.get(numberOf(name));
    }

    /**
     * Code that a test has run only the first time has filled a cache which is not undone, so any later test may use its result. Call this
     * after the warm pass. It gives the keys of such tests.
     */
    Set<String> findHiddenCaches(Predicate<String> isRepeated) {
        Set<String> fillers = new HashSet<>();
        BitSet again = state.takeUses()[0];
        tests.forEach((key, test) -> {
            for (int use : isRepeated.test(key) ? test.firstUses : new ArrayList<Integer>()) {
                if (!again.get(use) && !Uses.get(use).isCachedInSight) {
                    addClasses(use, outside.classes);
                    fillers.add(key);
                }
            }
        });
        return fillers;
    }

    /**
     * Call this last, with each pass's hits. Each {@code audience} is some mutants, a colon, and the positions of
     * the tests that use what they change. Those {@code without} one may be noticed by any test.
     */
    void write(Wire out, Map<Integer, Long> cold, Map<Integer, Long> warm) {
        if (isBlind) {
            return;
        }
        Set<Integer> without = new HashSet<>(cold.keySet());
        without.addAll(warm.keySet());
        without.removeIf(site -> cold.getOrDefault(site, 0L) == warm.getOrDefault(site, 0L) + hitsInInitialisers[site]);
        Map<BitSet, List<Integer>> mutants = new HashMap<>();
        changed.forEach((mutant, direct) -> mutants.computeIfAbsent(closureOf(direct), absent -> new ArrayList<>()).add(mutant));
        List<User> users = new ArrayList<>(tests.values());
        mutants.forEach((classes, group) -> {
            if (classes.intersects(outside.classes)) {
                without.addAll(group);
                return;
            }
            List<Integer> positions = new ArrayList<>();
            for (int at = 0; at < users.size(); at++) {
                if (users.get(at).classes.intersects(classes)) {
                    positions.add(at);
                }
            }
            out.send("audience", list(group) + ":" + list(positions));
        });
        out.send("without", list(without));
    }

    static String list(Collection<Integer> numbers) {
        return numbers.stream().map(String::valueOf).collect(Collectors.joining(" "));
    }
}
