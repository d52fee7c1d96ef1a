//! One of the build's test runs, and the command line of a JVM that replays it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use mutandis_core::backend::Workdir;
use mutandis_core::process::Invocation;
use mutandis_core::{IoContext, Result};

use crate::agent;
use crate::build::description::Record;

/// The folder in a copy's home with the classes that woven or probed code calls.
pub const RUNTIME: &str = "runtime";

/// Most test JVMs live too briefly for the optimising JIT compiler to pay.
pub const QUICK_JIT: &str = "-XX:TieredStopAtLevel=1";
pub const FULL_JIT: &str = "-XX:TieredStopAtLevel=4";
/// With any of these it does pay. Without it, a suite that computes much can be five times slower when woven.
pub const MANY_MUTANTS: usize = 5000;
pub const MANY_HITS: u64 = 20_000_000;
pub const LONG_SUITE: Duration = Duration::from_secs(10);

/// The serial collector would otherwise fill a third of the heap with garbage, and keep large arrays out of that part.
const SMALL_YOUNG_GENERATION: &str = "-XX:MaxNewSize=128m";

/// The project's own options come later, and so win.
const OPTIONS: &[&str] = &[
    "-XX:+IgnoreUnrecognizedVMOptions",
    // The trace cannot know beforehand which compiler pays. So only very hot code gets the optimising one.
    FULL_JIT,
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=10000",
    "-XX:Tier4CompileThreshold=200000",
    "-XX:Tier4BackEdgeThreshold=200000",
    // Each long trial has the woven code compiled anew.
    "-XX:PerMethodRecompilationCutoff=-1",
    // A switch costs nothing only if it is inlined, however many a method has, and a large method takes in only trivial ones.
    // A loop's rare check would bloat the loop.
    "-XX:-ClipInlining",
    "-XX:MaxTrivialSize=35",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,__mutandis.Switch::checkLoop",
    "-XX:ReservedCodeCacheSize=240m",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",
    // A heap that starts small grows only as far as the tests need. Its limit stays that of the build.
    "-XX:InitialRAMPercentage=0.5",
    // Weaving makes methods larger, and warm code would otherwise throw exceptions with no message.
    "-XX:-DontCompileHugeMethods",
    "-XX:-OmitStackTraceInFastThrow",
];

/// Switches and the quick JIT compiler make frames larger, by less than this factor.
const FRAME_GROWTH: u64 = 4;
/// The JVM's own size for a thread's stack.
const USUAL_STACK: u64 = if cfg!(target_arch = "aarch64") { 2 << 20 } else { 1 << 20 };

/// The option for a JVM that runs woven code with no mutant. A test of deep recursion must still pass there.
pub fn large_stack_option() -> String {
    format!("-Xss{}", USUAL_STACK * FRAME_GROWTH)
}

/// What Mutandis adds to the command line of the build's test JVMs. Workers then have it too.
pub fn options(workdir: &Workdir) -> Vec<String> {
    OPTIONS
        .iter()
        .map(ToString::to_string)
        .chain([format!("-Djava.io.tmpdir={}", workdir.temp.display())])
        .collect()
}

/// Compiles the worker with the adapter for a test JVM's framework, against that JVM's version of it.
pub fn adapter(jvm: &Record, cache: &Path) -> Result<PathBuf> {
    let adapter = format!("/{}.java", jvm.one("framework")?);
    let mut sources = [agent::SWITCH, agent::PROBE, agent::WIRE, agent::WORKER].concat();
    sources.extend(agent::FRAMEWORKS.iter().filter(|(path, _)| path.ends_with(&adapter)));
    sources.extend(agent::MODULES.iter().filter(|_| jvm.all("modulePath").next().is_some()));
    let is_framework = |name: &str| {
        let parts = ["junit", "testng", "opentest4j", "apiguardian", "jspecify", "hamcrest"];
        name.ends_with(".jar")
            && !name.starts_with("surefire-")
            && parts.iter().any(|part| name.contains(part))
    };
    let entries = jvm.all("classpath").chain(jvm.all("modulePath"));
    let jars = entries.filter(|entry| entry.rsplit('/').next().is_some_and(is_framework));
    let libraries = jars.map(PathBuf::from).chain([agent::state_agent(cache, &crate::build::any_jdk()?)?]);
    agent::compiled(cache, jvm.one("javaHome")?.as_ref(), &sources, &libraries.collect::<Vec<_>>())
}

pub struct Suite {
    /// What was observed of its first JVM.
    pub record: Record,
    adapter: PathBuf,
    /// For each JVM that the build started, what the runner asked of the test framework.
    pub plans: Vec<Record>,
    /// A heap of so many bytes is ample for its unmutated tests. It is `u64::MAX` if they need the build's own limit.
    ample_heap: AtomicU64,
}

impl Suite {
    pub fn new(record: Record, adapter: &Path) -> Self {
        Self { record, adapter: adapter.to_owned(), plans: Vec::new(), ample_heap: AtomicU64::new(0) }
    }

    /// Zero stands for the build's own limit.
    pub fn allow_heap(&self, bytes: u64) {
        self.ample_heap.fetch_max(if bytes == 0 { u64::MAX } else { bytes }, Ordering::Relaxed);
    }

    /// The option that keeps a warm JVM small, so that a mutant which allocates without end is soon set aside.
    pub fn small_heap_option(&self) -> Option<String> {
        let bytes = self.ample_heap.load(Ordering::Relaxed);
        (bytes != u64::MAX).then(|| format!("-Xmx{}m", bytes >> 20))
    }

    /// So many bytes hold at least as many woven frames as the build's own stack holds plain ones.
    pub fn ample_stack(&self) -> u64 {
        let ours = large_stack_option();
        let sizes = self.record.all("jvmArgument").filter(|option| *option != ours).filter_map(stack_size);
        sizes.last().filter(|&bytes| bytes > 0).unwrap_or(USUAL_STACK).saturating_mul(FRAME_GROWTH)
    }

    pub fn is_for(&self, jvm: &Record) -> bool {
        ["run", "framework", "classpath"].iter().all(|key| self.record.all(key).eq(jvm.all(key)))
    }

    /// Whether a running JVM can load all of the project's classes anew. The twin of a module that `provides_services` would
    /// find the original's providers too, and a folder of modules may hold the project's among its libraries.
    pub fn can_reload(&self, provides_services: bool) -> bool {
        let is_a_folder_of_modules =
            |entry: &Path| entry.is_dir() && !entry.join("module-info.class").exists();
        let mut entries = self.record.all("modulePath").map(Path::new);
        entries.all(|entry| !provides_services && entry.is_absolute() && !is_a_folder_of_modules(entry))
    }

    /// The class path and the module path.
    pub fn libraries(&self) -> impl Iterator<Item = PathBuf> {
        self.record.all("classpath").chain(self.record.all("modulePath")).map(PathBuf::from)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = PathBuf> {
        self.libraries().chain(self.record.all("javaHome").map(|jdk| Path::new(jdk).join("release")))
    }

    /// The worker for `workdir`, which is a copy of `built`. Its settings are written to `settings`.
    pub fn invocation(&self, built: &Workdir, workdir: &Workdir, settings: &Path) -> Result<Invocation> {
        let mut record = moved(&self.record, built, workdir);
        let is_built = |entry: &PathBuf| {
            entry.starts_with(&workdir.project)
                && (entry.is_dir() || entry.ancestors().any(crate::build::detect::is_output))
        };
        // Classes that patch a module come before its own.
        let patches = record
            .all("jvmArgument")
            .filter_map(|option| option.strip_prefix("--patch-module=")?.split_once('='));
        let modules = patches.flat_map(|(_, path)| path.split(':')).chain(record.all("modulePath"));
        let modules = modules.map(|entry| {
            Path::new(record.one("folder").unwrap_or_default()).join(entry).components().collect()
        });
        let project_path = Vec::from_iter(modules.chain(class_path(&record)).filter(is_built)).into_iter();
        record.0.retain(|(key, _)| ["framework", "property", "modulePath"].contains(&key.as_str()));
        record.add("projectPath", project_path.map(|entry| entry.display().to_string()));
        let plans = self.plans.iter().map(|plan| moved(plan, built, workdir).text());
        std::fs::write(settings, record.text() + &plans.collect::<String>()).cannot("write", settings)?;
        Ok(self.bare_jvm(built, workdir)?.arg("mutandis.worker.Worker").arg(settings))
    }

    /// The option that makes a JVM in `workdir` watch shared state. A JVM that runs only one trial needs none.
    pub fn watching_option(&self, built: &Workdir, workdir: &Workdir) -> Option<String> {
        moved(&self.record, built, workdir)
            .all("jvmArgument")
            .find(|option| state_jar(option).is_some())
            .map(str::to_owned)
    }

    /// A JVM like the build's, which still needs a class to run.
    pub fn jvm(&self, built: &Workdir, workdir: &Workdir) -> Result<Invocation> {
        let record = moved(&self.record, built, workdir);
        let properties = record.all("property").filter(|property| !property.contains("class.path="));
        Ok(self.bare_jvm(built, workdir)?.args(properties.map(|property| format!("-D{property}"))))
    }

    /// It lacks the system properties that the runner set once its JVM had started.
    fn bare_jvm(&self, built: &Workdir, workdir: &Workdir) -> Result<Invocation> {
        let record = moved(&self.record, built, workdir);
        let state = record.all("jvmArgument").filter_map(state_jar).map(PathBuf::from);
        let ours = [workdir.home.join(RUNTIME), self.adapter.clone()].into_iter().chain(state);
        let measures_coverage = |option: &&str| {
            option.starts_with("-javaagent:")
                && ["jacoco", "kover", "intellij-coverage"].iter().any(|tool| option.contains(tool))
        };
        let arguments: Vec<&str> = record
            .all("jvmArgument")
            .filter(|option| !measures_coverage(option) && state_jar(option).is_none())
            .collect();
        let picks_collector = arguments
            .iter()
            .copied()
            .chain(record.all("environment"))
            .any(|text| text.split(' ').any(|word| word.contains("-XX:+Use") && word.ends_with("GC")));
        let has_a_large_heap = record.one("largestHeap")?.parse().is_ok_and(|bytes: u64| bytes >= 1 << 30);
        // The runner makes these folders just before it starts a JVM.
        let folder = Path::new(record.one("folder")?);
        let temporary =
            arguments.iter().filter_map(|option| Some(Path::new(option.split_once(".tmpdir=")?.1)));
        for made in temporary.chain([folder]).filter(|made| made.starts_with(&workdir.project)) {
            std::fs::create_dir_all(made).cannot("create", made)?;
        }
        let variables = record.all("environment").filter_map(|pair| pair.split_once('='));
        let mut invocation = Invocation::new(Path::new(record.one("javaHome")?).join("bin/java"), folder)
            .args((!picks_collector).then_some("-XX:+UseSerialGC"))
            .args((!picks_collector && has_a_large_heap).then_some(SMALL_YOUNG_GENERATION))
            .args(arguments)
            .arg("-cp")
            .arg(agent::class_path(class_path(&record).into_iter().chain(ours)))
            .envs(variables.map(|(key, value)| (key.to_owned(), value.to_owned())));
        invocation.inherits_environment = false;
        Ok(workdir.confine(invocation))
    }
}

/// The bytes that an option gives each thread's stack.
fn stack_size(option: &str) -> Option<u64> {
    let in_kibibytes = option.strip_prefix("-XX:ThreadStackSize=").map(|size| (size, 10));
    let (size, shift) = in_kibibytes.or(option.strip_prefix("-Xss").map(|size| (size, 0)))?;
    let unit = ["k", "m", "g"].iter().position(|unit| size.to_lowercase().ends_with(unit));
    let number: u64 = size.trim_end_matches(char::is_alphabetic).parse().ok()?;
    Some(number << (shift + unit.map_or(0, |at| 10 * (at + 1))))
}

/// The jar that an option names, if that is the agent that watches shared state.
fn state_jar(option: &str) -> Option<&str> {
    let jar = option.strip_prefix("-javaagent:")?;
    jar.find(agent::STATE_JAR).map(|at| &jar[..at + agent::STATE_JAR.len()])
}

/// A record of `built`, as it holds for `workdir`, which is a copy of that.
fn moved(record: &Record, built: &Workdir, workdir: &Workdir) -> Record {
    let (from, to) = (format!("{}/", built.home.display()), format!("{}/", workdir.home.display()));
    Record(record.0.iter().map(|(key, value)| (key.clone(), value.replace(&from, &to))).collect())
}

fn class_path(record: &Record) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    record.all("classpath").filter(|entry| seen.insert(*entry)).map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stack_size_is_read_in_each_unit() {
        let options = ["-Xss512k", "-Xss2M", "-Xss300000", "-XX:ThreadStackSize=256", "-Xms2m"];
        let sizes = [Some(512 << 10), Some(2 << 20), Some(300_000), Some(256 << 10), None];
        assert_eq!(options.map(super::stack_size), sizes);
    }
}
