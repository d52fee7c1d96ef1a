//! The Gradle and Maven plugins, in real builds that take them from a local repository.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::kit::{Project, maven_turn};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux-aarch_64" } else { "linux-x86_64" };

#[test]
fn both_plugins_run_each_command_and_fail_below_the_threshold() {
    let turn = maven_turn();
    let store = Project::with(&[]);
    fs::copy(env!("CARGO_BIN_EXE_mutandis"), store.root.join(PLATFORM)).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/publish-plugins");
    store.shell(&format!("'{}' ../repository .", script.display())).exits(0);
    let repository = format!("file://{}", store.beside("repository").display());
    with_maven(&repository);
    drop(turn);
    with_gradle(&repository);
}

/// It stands in for an installed Mutandis, keeps its arguments, and fails to verify.
fn add_recorder(project: &Project) -> PathBuf {
    let recorder = project.beside("recorder");
    fs::write(&recorder, "#!/bin/sh\nIFS='|'; echo \"$*\" >> asked\n[ $1 != verify ]\n").unwrap();
    fs::set_permissions(&recorder, fs::Permissions::from_mode(0o755)).unwrap();
    recorder
}

/// Gradle may run the tasks in any order.
fn assert_asked_for_each(project: &Project) {
    let asked = project.read("asked");
    let expected = ["explain|m12", "ignore|m12|--reason=- it's the same", "verify|m12"];
    assert_eq!(BTreeSet::from_iter(asked.lines()), expected.into());
}

fn with_gradle(repository: &str) {
    let project = Project::copy_of("examples/java");
    fs::remove_file(project.root.join("pom.xml")).unwrap();
    let repositories = format!("repositories {{ maven {{ url = '{repository}' }}; mavenCentral() }}");
    project.write("settings.gradle", format!("pluginManagement {{ {repositories} }}"));
    let build = format!(
        "plugins {{ id 'java'; id 'dev.mutandis' version '{VERSION}' }}\n{repositories}\n\
         dependencies {{\n testImplementation 'org.junit.jupiter:junit-jupiter:5.14.5'\n\
         testRuntimeOnly 'org.junit.platform:junit-platform-launcher'\n}}\n\
         test {{ useJUnitPlatform(); finalizedBy mutandisRun }}\nmutandis {{ threshold = 100 }}\n"
    );
    project.write("build.gradle", &build);
    let gradle = |rest: &str| {
        project.shell(&format!(
            "GRADLE_OPTS=-XX:TieredStopAtLevel=1 gradle --no-daemon --configuration-cache {rest}"
        ))
    };
    gradle("mutandisRun -Pmutandis.operators=relational")
        .exits(1)
        .prints("tests pass even when")
        .says("below the threshold");
    assert_ran_as_asked(&project);

    project.write(
        "build.gradle",
        format!("{build}mutandis.executable = file('{}')", add_recorder(&project).display()),
    );
    gradle("--continue mutandisExplain mutandisIgnore mutandisVerify -Pmutandis.mutant=m12 \"-Pmutandis.reason=- it's the same\"")
        .exits(1)
        .says("The tests still miss the mutant");
    assert_asked_for_each(&project);
}

fn with_maven(repository: &str) {
    let mut project = Project::copy_of("examples/java");
    // Maven would keep the plugin for good, so its local repository is a new one with links to all else.
    let local = project.beside("m2");
    fs::create_dir(&local).unwrap();
    for group in fs::read_dir(std::env::home_dir().unwrap().join(".m2/repository")).unwrap().flatten() {
        if group.file_name() != "dev" {
            symlink(group.path(), local.join(group.file_name())).unwrap();
        }
    }
    project
        .environment
        .push(("MAVEN_OPTS", format!("-XX:TieredStopAtLevel=1 -Dmaven.repo.local={}", local.display())));
    let plugin = format!(
        "<plugins><plugin><groupId>dev.mutandis</groupId><artifactId>mutandis-maven-plugin</artifactId>\
         <version>{VERSION}</version><configuration><threshold>100</threshold></configuration>\
         <executions><execution><phase>test</phase><goals><goal>run</goal></goals></execution></executions></plugin>"
    );
    project.edit("pom.xml", "<plugins>", &plugin);
    let remote = format!("<pluginRepository><id>ours</id><url>{repository}</url></pluginRepository>");
    project.edit("pom.xml", "<build>", &format!("<pluginRepositories>{remote}</pluginRepositories><build>"));
    let maven = |rest: &str| project.shell(&format!("mvn --batch-mode {rest}")).exits(1);
    maven("mutandis:run -Dmutandis.operators=relational")
        .prints("tests pass even when")
        .prints("below the threshold");
    assert_ran_as_asked(&project);

    let chosen = format!("-Dmutandis.mutant=m12 -Dmutandis.executable={}", add_recorder(&project).display());
    maven(&format!(
        "mutandis:explain mutandis:ignore mutandis:verify {chosen} \"-Dmutandis.reason=- it's the same\""
    ))
    .prints("The tests still miss the mutant");
    assert_asked_for_each(&project);
    maven(&format!("mutandis:ignore {chosen}")).prints("needs -Dmutandis.reason=TEXT");
}

fn assert_ran_as_asked(project: &Project) {
    let report = project.report();
    assert_eq!(report["run"]["threshold"], 100.0);
    assert!(report["mutants"].as_array().unwrap().iter().all(|own| own["operator"] == "relational"));
    project.assert_fast();
}
