//! The code that runs inside the user's JVMs. It is embedded as source, and compiled on first use.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mutandis_core::cache::made_once;
use mutandis_core::process::{Invocation, gist};
use mutandis_core::{Error, IoContext, Result};

/// A file's path under `agent/java`, and its text.
pub type Source = (&'static str, &'static str);

macro_rules! java {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../agent/java/", $path)))),*] };
}

pub const SWITCH: &[Source] = java![
    "__mutandis/Changes.java",
    "__mutandis/Gate.java",
    "__mutandis/Home.java",
    "__mutandis/Switch.java",
    "__mutandis/Tables.java"
];
pub const PROBE: &[Source] = java!["__mutandis/Probe.java", "__mutandis/Shower.java"];
pub const REPLAY: &[Source] = java![
    "mutandis/replay/Callee.java",
    "mutandis/replay/Catalogue.java",
    "mutandis/replay/Recorder.java",
    "mutandis/replay/Replayer.java",
    "mutandis/replay/Values.java",
];
pub const WIRE: &[Source] =
    java!["mutandis/wire/Mailbox.java", "mutandis/wire/Message.java", "mutandis/wire/Wire.java"];
pub const KOTLIN_SERVER: &[Source] = java!["mutandis/compiler/KotlinServer.java"];
pub const JAVAC_SERVER: &[Source] = java!["mutandis/compiler/JavacServer.java"];
pub const ANALYSER: &[Source] = java![
    "../analyser/mutandis/analyser/Analyser.java",
    "../analyser/mutandis/analyser/Describer.java",
    "../analyser/mutandis/analyser/Facts.java",
];
pub const MAVEN: &[Source] = java![
    "mutandis/maven/DeferredTests.java",
    "mutandis/maven/Extension.java",
    "mutandis/maven/JavacRecorder.java",
    "mutandis/maven/Members.java",
    "mutandis/maven/Steps.java",
    "mutandis/maven/TestChoice.java"
];
pub const LOAD_WATCHER: &[Source] = java!["mutandis/build/LoadWatcher.java"];
pub const OBSERVER: &[Source] = java![
    "mutandis/observe/ClassPatcher.java",
    "mutandis/observe/ForkCommand.java",
    "mutandis/observe/Hook.java",
    "mutandis/observe/Observer.java",
];
const STATE: &[Source] = java![
    "mutandis/state/Callers.java",
    "mutandis/state/Cell.java",
    "mutandis/state/Cells.java",
    "mutandis/state/Channel.java",
    "mutandis/state/ChannelCalls.java",
    "mutandis/state/ClassFile.java",
    "mutandis/state/Code.java",
    "mutandis/state/DeclaredField.java",
    "mutandis/state/Heap.java",
    "mutandis/state/Hooks.java",
    "mutandis/state/Incidents.java",
    "mutandis/state/InitialiserReads.java",
    "mutandis/state/Initialisers.java",
    "mutandis/state/Layout.java",
    "mutandis/state/Mocks.java",
    "mutandis/state/Opcodes.java",
    "mutandis/state/Owners.java",
    "mutandis/state/Patcher.java",
    "mutandis/state/SealedRoots.java",
    "mutandis/state/Settings.java",
    "mutandis/state/SharedState.java",
    "mutandis/state/Sleepers.java",
    "mutandis/state/Slot.java",
    "mutandis/state/Sockets.java",
    "mutandis/state/Stacks.java",
    "mutandis/state/StateAgent.java",
    "mutandis/state/Threads.java",
    "mutandis/state/UnseenState.java",
    "mutandis/state/Uses.java",
    "mutandis/state/Values.java",
    "mutandis/state/WrittenFiles.java",
];
pub const WORKER: &[Source] = java![
    "mutandis/worker/Audiences.java",
    "mutandis/worker/Disguise.java",
    "mutandis/worker/Events.java",
    "mutandis/worker/Framework.java",
    "mutandis/worker/Globals.java",
    "mutandis/worker/Grouping.java",
    "mutandis/worker/LargeStack.java",
    "mutandis/worker/Leavings.java",
    "mutandis/worker/Memory.java",
    "mutandis/worker/Names.java",
    "mutandis/worker/ObservedRun.java",
    "mutandis/worker/Plan.java",
    "mutandis/worker/Reloader.java",
    "mutandis/worker/Runners.java",
    "mutandis/worker/Schedule.java",
    "mutandis/worker/StackGauge.java",
    "mutandis/worker/Tally.java",
    "mutandis/worker/Tracer.java",
    "mutandis/worker/Trial.java",
    "mutandis/worker/Unit.java",
    "mutandis/worker/UsedCode.java",
    "mutandis/worker/Watchdog.java",
    "mutandis/worker/Worker.java",
];
/// Only Java 9 and later can compile it.
pub const MODULES: &[Source] = java!["../modules/mutandis/worker/Twins.java"];
pub const FRAMEWORKS: &[Source] = java![
    "mutandis/worker/JUnit3.java",
    "mutandis/worker/JUnit4.java",
    "mutandis/worker/JUnitPlatform.java",
    "mutandis/worker/TestNg.java"
];

pub const PIN: &str = include_str!("../agent/kotlin/Pin.kt");
pub const GRADLE_INIT_SCRIPT: &str = include_str!("../agent/gradle/init.gradle");
pub const MAVEN_RESOURCES: &[Source] =
    &[("META-INF/plexus/components.xml", include_str!("../agent/maven/components.xml"))];

/// The folder of classes for `sources`. They run on Java 8 and later.
pub fn compiled(
    cache: &Path,
    java_home: &Path,
    sources: &[Source],
    libraries: &[PathBuf],
) -> Result<PathBuf> {
    let names: Vec<_> = libraries.iter().map(|library| library.file_name()).collect();
    made_once(cache, &format!("{sources:?}{names:?}{java_home:?}"), |folder| {
        let javac = Invocation::new(javac(java_home)?, folder)
            .args([
                "-J-XX:TieredStopAtLevel=1",
                "-nowarn",
                "-proc:none",
                "-source",
                "8",
                "-target",
                "8",
                "-d",
                ".",
                "-cp",
            ])
            .arg(class_path(libraries.iter().map(PathBuf::as_path).chain([folder])));
        let scratch = tempfile::tempdir_in(folder).cannot("create a folder in", folder)?;
        let finished = javac.args(write_sources(sources, scratch.path())?).run(None)?;
        let refusal = || {
            Error::unsupported(format!("its Java helper does not compile here: {}", gist(&finished.output)))
        };
        finished.succeeded().then_some(()).ok_or_else(refusal)
    })
}

/// Gives their files.
pub fn write_sources(sources: &[Source], folder: &Path) -> Result<Vec<PathBuf>> {
    let write = |(path, text): &Source| {
        let file = folder.join(Path::new(path).file_name().unwrap_or_default());
        fs::write(&file, text).cannot("write", &file).map(|()| file)
    };
    sources.iter().map(write).collect()
}

/// The name of the jar that [`state_agent`] makes.
pub const STATE_JAR: &str = "mutandis-state.jar";

/// The jar of the agent that watches shared state. The JDK's own classes call it, so it is on the boot class path.
pub fn state_agent(cache: &Path, java_home: &Path) -> Result<PathBuf> {
    const MANIFEST: Source = (
        "META-INF/MANIFEST.MF",
        "Premain-Class: mutandis.state.StateAgent\nBoot-Class-Path: mutandis-state.jar\nCan-Retransform-Classes: true\n",
    );
    let classes = compiled(cache, java_home, STATE, &[])?;
    let recipe = format!("{MANIFEST:?}{classes:?}");
    made_once(cache, &recipe, |folder| pack(&classes, &[MANIFEST], &folder.join(STATE_JAR)))
        .map(|folder| folder.join(STATE_JAR))
}

pub fn pack(classes: &Path, resources: &[Source], jar: &Path) -> Result<()> {
    let pack = || {
        let mut archive = zip::ZipWriter::new(fs::File::create(jar)?);
        let resources = resources.iter().map(|(name, text)| (name.to_string(), text.as_bytes().to_vec()));
        for (name, bytes) in resources.chain(crate::compile::overlay::files(classes)?) {
            archive.start_file(name, zip::write::SimpleFileOptions::default())?;
            archive.write_all(&bytes)?;
        }
        std::io::Result::Ok(archive.finish()?)
    };
    pack().map(drop).cannot("write", jar)
}

/// Java 8 keeps its runtime in a folder inside the JDK.
fn javac(java_home: &Path) -> Result<PathBuf> {
    java_home.ancestors().take(2).map(|home| home.join("bin/javac")).find(|javac| javac.is_file()).ok_or_else(
        || {
            Error::input(format!("the Java at {} has no compiler", java_home.display()))
                .help("install a JDK, version 17 or later, and point JAVA_HOME at it")
        },
    )
}

/// A JVM that runs a compiler. It lives too briefly for the optimising JIT compiler to pay.
pub fn compiler_jvm(java_home: &Path, folder: &Path) -> Invocation {
    Invocation::new(java_home.join("bin/java"), folder)
        .args([
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:TieredStopAtLevel=1",
            "-XX:ReservedCodeCacheSize=256m",
        ])
        .args(["-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-UsePerfData"])
        .args(["-Xss16m", "-XX:MaxRAMPercentage=50", "-Djava.awt.headless=true"])
}

pub fn class_path(entries: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    entries
        .into_iter()
        .map(|entry| entry.as_ref().to_string_lossy().into_owned())
        .collect::<Vec<_>>()
        .join(":")
}
