//! What a build takes from outside its project.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::backend::{Dependencies, Toolchain, Workdir};
use mutandis_core::pattern;
use regex::Regex;

use super::detect;
use super::unit::Unit;
use crate::worker::suite::Suite;

/// Versions that are chosen anew in each build, in Gradle's notation and in Maven's.
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"[:.]\+["']|latest\.(release|integration)|[:>"'][\[(\]][\w.-]*, ?[\w.-]*[\])\[]["'<]|>(LATEST|RELEASE)<|[cC]hanging"#,
    )
});
/// Artifacts that can change and keep their names.
const CHANGEABLE: &[&str] =
    &["SNAPSHOT", "mavenLocal", "systemPath", "flatDir", "files(", "fileTree", "file:"];
const BUILD_FILES: &[&str] = &["pom.xml", ".gradle", ".gradle.kts", ".versions.toml", "gradle.properties"];

/// The launchers, the JDKs, and the user's own settings for Gradle and Maven.
pub fn toolchain() -> Toolchain {
    let home = std::env::home_dir().unwrap_or_default();
    let gradle = std::env::var_os("GRADLE_USER_HOME").map_or(home.join(".gradle"), PathBuf::from);
    let mut toolchain = Toolchain::default();
    for name in ["java", "javac", "kotlinc", "mvn", "gradle"] {
        let Some(program) = which::which(name).ok().and_then(|own| own.canonicalize().ok()) else { continue };
        let installed = program.ancestors().nth(2).unwrap_or(&program);
        // The names of a tool's jars hold its version.
        let entries = std::fs::read_dir(installed.join("lib")).into_iter().flatten().flatten();
        let mut jars: Vec<String> =
            entries.map(|own| own.file_name().to_string_lossy().into_owned()).collect();
        jars.retain(|name| name.ends_with(".jar"));
        jars.sort();
        toolchain.description += &jars.concat();
        toolchain.paths.extend([
            installed.join("release"),
            installed.join("conf/settings.xml"),
            program.clone(),
        ]);
    }
    toolchain.paths.extend(std::env::var_os("JAVA_HOME").map(|jdk| Path::new(&jdk).join("release")));
    toolchain
        .paths
        .extend([".m2/settings.xml", ".m2/toolchains.xml", ".mavenrc"].map(|name| home.join(name)));
    toolchain.paths.extend(
        ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"].map(|name| gradle.join(name)),
    );
    toolchain
}

/// The folders that the user's variables and settings name for Maven's downloads. The build must be able to fill them.
pub fn chosen_maven_repositories() -> Vec<PathBuf> {
    static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"-Dmaven\.repo\.local=["']?([^\s"']+)|<localRepository>\s*([^<]*[^<\s])|(?s:<!--.*?-->)"#)
    });
    let home = std::env::home_dir().unwrap_or_default();
    let maven = which::which("mvn").ok().and_then(|program| program.canonicalize().ok());
    let global = maven.and_then(|program| Some(program.ancestors().nth(2)?.join("conf/settings.xml")));
    let files = [home.join(".m2/settings.xml"), home.join(".mavenrc")].into_iter().chain(global);
    let texts = ["MAVEN_OPTS", "MAVEN_ARGS"].into_iter().flat_map(std::env::var);
    let text = Vec::from_iter(texts.chain(files.flat_map(std::fs::read_to_string))).join("\n");
    let chosen = CHOICE.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
    let paths =
        chosen.map(|path| PathBuf::from(path.as_str().replace("${user.home}", &home.to_string_lossy())));
    paths.filter(|path| path.is_absolute() && !path.to_string_lossy().contains('$')).collect()
}

/// The JDKs, compilers and libraries of a build of the copy in `workdir`.
pub fn resolved(units: &[Unit], suites: &[Suite], workdir: &Workdir) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for unit in units {
        paths.extend(unit.class_path.iter().chain(&unit.compiler).chain(&unit.sources).cloned());
        paths.push(unit.java_home.join("release"));
    }
    paths.extend(suites.iter().flat_map(Suite::dependencies));
    let mut seen = std::collections::HashSet::new();
    // The rest of the run's folder is ours too.
    let ours = workdir.home.parent().unwrap_or(&workdir.home);
    paths.retain(|path| !path.starts_with(ours) && seen.insert(path.clone()));
    paths
}

/// Without a build, only its files can tell that it uses nothing but released artifacts, which never change.
pub fn dependencies(root: &Path, resolved: Option<&Vec<PathBuf>>) -> Dependencies {
    let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(|entry| {
        !(entry.file_type().is_dir() && (entry.file_name() == ".git" || detect::is_output(entry.path())))
    });
    let is_build_file = |path: &PathBuf| BUILD_FILES.iter().any(|end| path.to_string_lossy().ends_with(end));
    let files =
        entries.flatten().map(walkdir::DirEntry::into_path).filter(is_build_file).flat_map(std::fs::read);
    let text: String = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    let is_snapshot = |path: &PathBuf| path.to_string_lossy().contains("SNAPSHOT");
    match resolved.cloned() {
        Some(paths) if RANGE.is_match(&text) || paths.iter().any(is_snapshot) => {
            Dependencies::Floating(paths)
        }
        Some(paths) => Dependencies::Pinned(paths),
        None if RANGE.is_match(&text) || CHANGEABLE.iter().any(|sign| text.contains(sign)) => {
            Dependencies::Unknown
        }
        None => Dependencies::Pinned(Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_that_a_build_chooses_anew_is_recognised() {
        for text in [
            "'a:b:1.+'",
            "\"a:b:+\"",
            "'a:b:[1.0, 2.0['",
            "<version>[1,)</version>",
            "<version>LATEST</version>",
        ] {
            assert!(RANGE.is_match(text), "{text}");
        }
        assert!(!RANGE.is_match(
            "implementation('a:b:1.0'); args = ['a', 'b']; x = \"a\" + 'b' <version>1.0</version>"
        ));
    }
}
