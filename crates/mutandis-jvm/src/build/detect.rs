//! Recognising a build from its files.

use std::path::{Path, PathBuf};

const GRADLE_SETTINGS: &[&str] = &["settings.gradle", "settings.gradle.kts"];
const GRADLE_BUILDS: &[&str] = &["build.gradle", "build.gradle.kts"];
const POM: &[&str] = &["pom.xml"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Gradle,
    Maven,
}

fn holds(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).is_file())
}

/// Where a project has both builds, a wrapper shows which one it uses.
pub fn tool_in(folder: &Path) -> Option<Tool> {
    let gradle = holds(folder, GRADLE_SETTINGS) || holds(folder, GRADLE_BUILDS);
    match (gradle, holds(folder, POM)) {
        (true, true) if holds(folder, &["mvnw"]) && !holds(folder, &["gradlew"]) => Some(Tool::Maven),
        (true, _) => Some(Tool::Gradle),
        (false, maven) => maven.then_some(Tool::Maven),
    }
}

/// Another module's tests may check this one, so the root is that of the whole build.
pub fn project_root(folder: &Path) -> Option<PathBuf> {
    let (nearest, tool) = folder.ancestors().find_map(|folder| Some((folder, tool_in(folder)?)))?;
    let root = match tool {
        Tool::Gradle => nearest.ancestors().find(|folder| holds(folder, GRADLE_SETTINGS)).unwrap_or(nearest),
        Tool::Maven => nearest
            .ancestors()
            .skip(1)
            .fold(nearest, |root, above| if lists_module(above, root) { above } else { root }),
    };
    Some(root.to_owned())
}

fn lists_module(folder: &Path, module: &Path) -> bool {
    let pom = std::fs::read(folder.join(POM[0])).unwrap_or_default();
    let names =
        |entry: &str| Path::new(entry.trim().trim_end_matches("pom.xml")).components().collect::<PathBuf>();
    String::from_utf8_lossy(&pom)
        .split("<module>")
        .skip(1)
        .filter_map(|rest| rest.split_once('<'))
        .any(|(entry, _)| folder.join(names(entry)) == module)
}

pub fn is_output(folder: &Path) -> bool {
    let Some(parent) = folder.parent() else { return false };
    match folder.file_name().and_then(|name| name.to_str()) {
        Some(".gradle" | ".kotlin") => true,
        // A Gradle module needs no build file of its own.
        Some("build") => {
            tool_in(folder).is_none()
                && (holds(parent, GRADLE_BUILDS)
                    || holds(parent, GRADLE_SETTINGS)
                    || folder.join("tmp").is_dir() && parent.join("src").is_dir())
        }
        Some("target") => holds(parent, POM) && tool_in(folder).is_none(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        root
    }

    #[test]
    fn a_maven_module_belongs_to_the_pom_that_lists_it() {
        let root = tree(&[
            ("pom.xml", "<module> libs/a </module>"),
            ("libs/a/pom.xml", ""),
            ("libs/a/src/A.kt", ""),
            ("demo/pom.xml", ""),
        ]);
        assert_eq!(project_root(&root.path().join("libs/a/src")).unwrap(), root.path());
        assert_eq!(project_root(&root.path().join("demo")).unwrap(), root.path().join("demo"));
    }

    #[test]
    fn a_package_named_build_is_not_output() {
        let root = tree(&[
            ("settings.gradle", ""),
            ("a/build.gradle.kts", ""),
            ("a/build/x", ""),
            ("a/src/build/A.kt", ""),
        ]);
        assert_eq!(project_root(&root.path().join("a/src/build")).unwrap(), root.path());
        assert!(is_output(&root.path().join("a/build")) && !is_output(&root.path().join("a/src/build")));
    }
}
