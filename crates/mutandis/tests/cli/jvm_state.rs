//! State that one JVM test leaves for another. A miss is final only if there is none, so each channel must be seen.

use serde_json::Value;

use crate::kit::{Project, text};

const VERDICTS: &[&str] = &[
    "Traps.leavesNothing missed",
    "Traps.leavesTheSame missed",
    "Traps.inAPlainClass caught",
    "Traps.inAConstantOfTheJdk caught",
    "Traps.inAFreshClass caught",
    "Traps.inAThreadLocal caught",
    "Traps.inTheTimeZone caught",
    "Traps.inAFile caught",
    "Traps.inAMock caught",
    "Traps.inASharedInstance caught",
    "Traps.underAFixture caught",
    "Traps.capturedByAnInitialiser caught",
    "Traps.capturedThroughAnInterface caught",
    "Traps.toleratedAfterAnother missed",
];

/// No other test leaves anything.
const LEAVERS: &str = "\
state.D_LeavingTest > array: state.D_LeavingTest.CELL
state.D_LeavingTest > builderRoom: state.D_LeavingTest.ROOMY
state.D_LeavingTest > builderText: state.D_LeavingTest.WRITTEN
state.D_LeavingTest > closure: state.D_LeavingTest.COUNTER
state.D_LeavingTest > cookies: java.net.CookieHandler.cookieHandler
state.D_LeavingTest > handler: java.lang.Thread.defaultUncaughtExceptionHandler
state.D_LeavingTest > lenience: state.Traps.isLenient
state.D_LeavingTest > locale: locale
state.D_LeavingTest > logging: logger state
state.D_LeavingTest > map: state.Traps.SIZES
state.D_LeavingTest > mock: state.D_LeavingTest.MOCK
state.D_LeavingTest > plainClass: state.Traps$Plain.total
state.D_LeavingTest > property: properties
state.D_LeavingTest > provider: providers
state.D_LeavingTest > stream: streams
state.D_LeavingTest > temporaryFile: files
state.D_LeavingTest > weekday: state.Traps.day
state.E_LaterTest > findsWhatWasLeft: state.D_LeavingTest.MOCK
state.F_UnknownTest > a_initialiserCallsAnInterface: the initialiser of state.F_UnknownTest$ThroughAnInterface reads what a test has changed
state.F_UnknownTest > a_initialiserReads: the initialiser of state.Traps$Captured reads what a test has changed
state.F_UnknownTest > a_initialiserReflects: the initialiser of state.F_UnknownTest$ByReflection reads what a test has changed
state.F_UnknownTest > a_initialiserUsesAnAlias: the initialiser of state.F_UnknownTest$ThroughAnAlias reads what a test has changed
state.F_UnknownTest > c_initialiserWrites: the initialiser of state.F_UnknownTest$Plugin changes state.F_UnknownTest.PLUGINS
state.F_UnknownTest > d_opensAFile: state.F_UnknownTest.file
state.F_UnknownTest > e_readsOn: a change that cannot be undone in state.F_UnknownTest.file
state.F_UnknownTest > f_process: it starts a process, or writes where that cannot be seen
state.F_UnknownTest > g_socket: it opens a socket
state.F_UnknownTest > g_timer: the thread cache-cleaner is running
state.F_UnknownTest > g_timerEnds: the thread cache-cleaner is running
state.F_UnknownTest > g_wipedMock: a change that cannot be undone in state.D_LeavingTest.MOCK
state.F_UnknownTest > h_thread: the thread waiter is running
state.F_UnknownTest > i_directBuffer: the thread waiter is running
";

#[test]
fn every_channel_between_tests_is_seen_and_a_miss_that_uses_none_needs_no_whole_suite() {
    let project = Project::copy_of("testdata/java/shared-state");
    project.run(&["run"]).exits(1);
    assert_eq!(project.read("mutandis-out/logs/leavers.log"), LEAVERS);
    assert_eq!(project.verdicts(), VERDICTS);
    project.assert_fast();
    let report = project.report();
    let misses = report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["verdict"] == "missed");
    assert_eq!(misses.map(|mutant| &mutant["tier"]).collect::<Vec<_>>(), ["warm"; 3]);
}

#[test]
fn a_load_time_mutant_meets_every_test_that_uses_its_class_and_its_miss_needs_no_whole_suite() {
    let project = Project::copy_of("testdata/java/audiences");
    project.run(&["run"]).exits(1);
    project.assert_fast();
    let (report, trials) = (project.report(), project.read("mutandis-out/logs/trials.tsv"));
    let mutants = report["mutants"].as_array().unwrap();
    let meets_the_suite = |mutant: &Value| {
        trials.lines().any(|trial| trial.contains("\tsuite\t") && trial.contains(text(mutant, "id")))
    };
    // Whether plain frames overflow in `unnamed` depends on the JIT compiler.
    let misses = mutants
        .iter()
        .filter(|mutant| mutant["verdict"] != "caught" && mutant["function"] != "Recursion.unnamed");
    let misses = misses.map(|miss| (text(miss, "function"), text(miss, "verdict"), meets_the_suite(miss)));
    assert_eq!(
        misses.collect::<Vec<_>>(),
        [
            ("Buffers.unchecked", "missed", true),
            ("Constants", "missed", false),
            ("Loaded.Unchecked", "missed", false),
            ("Loaded.UncheckedEnum", "missed", false),
            ("Loaded.ResetThroughAnAlias", "missed", true),
            ("Loaded.ResetByReflection", "missed", true),
        ]
    );
    assert_eq!(mutants.len(), 28);
    let tier_of =
        |function: &str| text(mutants.iter().find(|mutant| mutant["function"] == function).unwrap(), "tier");
    assert_eq!(["Recursion.endless", "Recursion.unnamed"].map(tier_of), ["warm", "compiled"]);
}

#[test]
fn a_site_that_runs_while_a_tests_instance_is_made_counts_for_it_beside_another_test() {
    let settings = "junit.jupiter.execution.parallel.enabled = true
        junit.jupiter.execution.parallel.mode.default = concurrent
        junit.jupiter.execution.parallel.config.strategy = fixed
        junit.jupiter.execution.parallel.config.fixed.parallelism = 3";
    let tests = "import org.junit.jupiter.api.*;
        class SleepingTest { @Test void sleeps() throws Exception { Thread.sleep(600); } }
        class CheckingTest {
            final int size;
            CheckingTest() throws Exception { Thread.sleep(300); size = Sizes.twice(4); }
            @Test void checks() { Assertions.assertEquals(8, size); }
        }
        @TestInstance(TestInstance.Lifecycle.PER_CLASS)
        class SharingTest {
            final int size;
            SharingTest() throws Exception { Thread.sleep(150); size = Sizes.thrice(4); Thread.sleep(600); }
            @Test void checks() { Assertions.assertEquals(12, size); }
        }";
    let project = Project::with(&[
        ("pom.xml", &Project::copy_of("testdata/java/audiences").read("pom.xml")),
        (
            "src/main/java/Sizes.java",
            "class Sizes { static int twice(int n) { return n * 2; } static int thrice(int n) { return n * 3; } }",
        ),
        ("src/test/java/ParallelTest.java", tests),
        ("src/test/resources/junit-platform.properties", settings),
    ]);
    project.run(&["run", "--operators", "arithmetic"]).exits(0);
    assert_eq!(project.verdicts(), ["Sizes.twice caught", "Sizes.thrice caught"]);
    project.assert_fast();
}

#[test]
fn a_site_that_is_too_hot_to_count_is_still_seen_to_fill_a_cache() {
    let code = "class Sums {
            static int early(int n) { return n * 3; }
            static int late(int n) { return n * 4; }
            static int bundled(int n) { return n * 5; }
            static int unchecked(int n) { return n * 6; }
            static class Early { static final int SUM = early(7); }
            static class Late { static final int SUM = late(7); }
        }";
    let tests = r#"import java.util.*;
        import org.junit.jupiter.api.*;
        public class SumsTest {
            public static class Texts extends ListResourceBundle {
                protected Object[][] getContents() { return new Object[][] {{"sum", Sums.bundled(7)}}; }
            }
            static Object bundled() { return ResourceBundle.getBundle("SumsTest$Texts", Locale.ROOT).getObject("sum"); }
            static void heat(Runnable work) { for (int i = 0; i < 6_000_000; i++) work.run(); }
            @Test void a_initialises() throws Exception {
                Class.forName("Sums$Early");
                heat(() -> { Sums.early(7); Sums.late(7); Sums.unchecked(7); });
                // The trace stops counting hot sites meanwhile.
                Thread.sleep(900);
                Class.forName("Sums$Late");
            }
            @Test void b_loadsABundle() { bundled(); heat(() -> Sums.bundled(7)); }
            @Test void c_checks() { Assertions.assertEquals(Arrays.asList(21, 28, 35), Arrays.asList(Sums.Early.SUM, Sums.Late.SUM, bundled())); }
        }"#;
    let (model, order) =
        (Project::copy_of("testdata/java/audiences"), "src/test/resources/junit-platform.properties");
    let project = Project::with(&[
        ("pom.xml", &model.read("pom.xml")),
        (order, &model.read(order)),
        ("src/main/java/Sums.java", code),
        ("src/test/java/SumsTest.java", tests),
    ]);
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    let verdicts = ["Sums.early caught", "Sums.late caught", "Sums.bundled caught", "Sums.unchecked missed"];
    assert_eq!(project.verdicts(), verdicts);
    assert_eq!(project.report()["mutants"][3]["tier"], "warm");
}

#[test]
fn a_class_is_compared_though_the_type_of_one_of_its_fields_is_missing() {
    let code = "class Adapter {
            static final Adapter ONLY = new Adapter();
            static long total;
            org.hamcrest.Matcher<String> optional;
            short count;
            static void inAStatic(int n) { total = n * 3; }
            static void inAnInstance(int n) { ONLY.count = (short) (n * 3); }
            static int inNothing(int n) { return n * 3; }
        }";
    let tests = r#"import org.junit.jupiter.api.*;
        class AdapterTest {
            @Test void a_leaves() { Adapter.inAStatic(4); }
            @Test void b_leaves() { Adapter.inAnInstance(4); }
            @Test void c_leavesNothing() { Adapter.inNothing(4); }
            @Test void d_checks() {
                Assertions.assertThrows(NoClassDefFoundError.class, () -> Class.forName("Adapter").getDeclaredFields());
                Assertions.assertEquals(24, Adapter.total + Adapter.ONLY.count);
            }
        }"#;
    let (model, order) =
        (Project::copy_of("testdata/java/audiences"), "src/test/resources/junit-platform.properties");
    let optional = "<dependency><groupId>org.hamcrest</groupId><artifactId>hamcrest-core</artifactId><version>1.3</version>\
        </dependency></dependencies>";
    let left_out = "<artifactId>maven-surefire-plugin</artifactId><configuration>\
        <classpathDependencyExcludes>org.hamcrest:hamcrest-core</classpathDependencyExcludes></configuration>";
    let pom = model.read("pom.xml").replace("</dependencies>", optional);
    let project = Project::with(&[
        ("pom.xml", &pom.replace("<artifactId>maven-surefire-plugin</artifactId>", left_out)),
        (order, &model.read(order)),
        ("src/main/java/Adapter.java", code),
        ("src/test/java/AdapterTest.java", tests),
    ]);
    project.run(&["run", "--operators", "arithmetic"]).exits(1);
    let verdicts = ["Adapter.inAStatic caught", "Adapter.inAnInstance caught", "Adapter.inNothing missed"];
    assert_eq!(project.verdicts(), verdicts);
    let leavers = "AdapterTest > a_leaves: Adapter.total\nAdapterTest > b_leaves: Adapter.ONLY\n";
    assert_eq!(project.read("mutandis-out/logs/leavers.log"), leavers);
}

#[test]
fn a_handler_for_overflows_puts_only_the_failures_in_doubt_that_another_thread_has_a_part_in() {
    let code = "class Depths {
            static boolean ends(int n) { try { return descend(n - 9_000) == 0; } catch (StackOverflowError deep) { return false; } }
            static int descend(int depth) { return depth == 0 ? 0 : descend(Math.decrementExact(depth)); }
            static int thrice(int n) { return n * 3; }
        }";
    let tests = "import java.util.concurrent.*;
        import org.junit.jupiter.api.*;
        class DepthsTest {
            static <T> T inAThread(Callable<T> work) throws Exception {
                FutureTask<T> task = new FutureTask<>(work);
                new Thread(task).start();
                return task.get();
            }
            @Test void ends() throws Exception { Assertions.assertTrue(inAThread(() -> Depths.ends(9_001))); }
            @Test void triples() throws Exception { Assertions.assertEquals(inAThread(() -> 12), Depths.thrice(4)); }
        }";
    let project = Project::with(&[
        ("pom.xml", &Project::copy_of("testdata/java/audiences").read("pom.xml")),
        ("src/main/java/Depths.java", code),
        ("src/test/java/DepthsTest.java", tests),
    ]);
    project.run(&["run", "--operators", "arithmetic", "--threshold", "0"]).exits(0);
    let report = project.report();
    assert_eq!([0, 1].map(|at| text(&report["mutants"][at], "tier")), ["compiled", "warm"]);
    assert_eq!(project.verdicts()[1], "Depths.thrice caught");
}
