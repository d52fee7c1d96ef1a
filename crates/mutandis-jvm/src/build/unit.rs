//! One run of a compiler, read from its command line.

use std::collections::HashSet;
use std::env::split_paths;
use std::path::PathBuf;

use mutandis_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::description::Record;
use crate::language::Language;

/// For one language of one source set of one module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    pub language: Language,
    pub is_test: bool,
    /// All but the paths, the destination and the sources.
    pub options: Vec<String>,
    /// Includes the module path.
    pub class_path: Vec<PathBuf>,
    pub output: PathBuf,
    /// For Kotlin, also the Java files that it may refer to.
    pub sources: Vec<PathBuf>,
    /// The `module-info.java`, and the options that only a module can be compiled with.
    pub module: Option<(PathBuf, Vec<String>)>,
    pub build_folder: PathBuf,
    /// The Kotlin compiler's jars.
    pub compiler: Vec<PathBuf>,
    pub java_home: PathBuf,
}

#[derive(Default)]
struct CommandLine<'a> {
    options: Vec<String>,
    module_options: Vec<String>,
    class_path: Vec<PathBuf>,
    output: Option<&'a str>,
    roots: Vec<&'a str>,
}

impl<'a> CommandLine<'a> {
    /// The module system is left out, since the switch belongs to no module.
    fn of_kotlinc(mut arguments: impl Iterator<Item = &'a str>) -> Self {
        let mut line = Self::default();
        while let Some(argument) = arguments.next() {
            match argument.split_once('=').unwrap_or((argument, "")) {
                ("-d", _) => line.output = arguments.next(),
                ("-classpath" | "-cp", _) => {
                    line.class_path.extend(arguments.next().into_iter().flat_map(split_paths))
                }
                ("-Xmodule-path", entries) => line.class_path.extend(split_paths(entries)),
                ("-Xjava-source-roots", folders) => line.roots.extend(folders.split(',')),
                (
                    "-Werror" | "-verbose" | "-version" | "-Xadd-modules" | "-Xreport-perf"
                    | "-Xwarning-level",
                    _,
                ) => {}
                _ if is_source(argument) => line.roots.push(argument),
                _ => line.options.push(argument.to_owned()),
            }
        }
        line
    }

    fn of_javac(mut arguments: impl Iterator<Item = &'a str>) -> Self {
        const DROPPED: &[&str] = &[
            "-Werror",
            "-verbose",
            "-deprecation",
            "-Xlint",
            "-Xdoclint",
            "-Xplugin:ErrorProne",
            "-J",
            "-implicit:",
        ];
        let mut line = Self::default();
        while let Some(argument) = arguments.next() {
            let joined = argument.split_once('=').filter(|_| argument.starts_with("--"));
            let name = joined.map_or(argument, |(name, _)| name);
            let mut value =
                || joined.map(|(_, value)| value).or_else(|| arguments.next()).unwrap_or_default();
            match name {
                "-d" => line.output = Some(value()),
                "-classpath" | "-cp" | "--class-path" | "--module-path" | "-p" => {
                    line.class_path.extend(split_paths(value()).filter(|entry| entry.is_absolute()))
                }
                "--patch-module" => {
                    let paths = value().split_once('=').unwrap_or_default().1;
                    line.class_path.extend(split_paths(paths));
                }
                "-sourcepath" | "--source-path" | "-s" | "-h" | "--module-version" => drop(value()),
                "--add-exports" | "--add-modules" | "--add-reads" => {
                    let value = value();
                    let is_of_jdk = ["java.", "jdk."].iter().any(|start| value.starts_with(start));
                    let options = if is_of_jdk { &mut line.options } else { &mut line.module_options };
                    options.push(format!("{name}={value}"));
                }
                _ if DROPPED.iter().any(|start| argument.starts_with(start)) || argument.is_empty() => {}
                _ if is_source(argument) => line.roots.push(argument),
                _ => line.options.push(argument.to_owned()),
            }
        }
        line
    }
}

fn is_source(argument: &str) -> bool {
    argument.starts_with('/') && [".kt", ".kts", ".java"].iter().any(|end| argument.ends_with(end))
}

impl Unit {
    pub(super) fn of(record: &Record) -> Result<Self> {
        let (language, line) = match record.one("language")? {
            "java" => (Language::Java, CommandLine::of_javac(record.all("argument"))),
            _ => (Language::Kotlin, CommandLine::of_kotlinc(record.all("argument"))),
        };
        let mut seen = HashSet::new();
        let (module, sources): (Vec<PathBuf>, Vec<PathBuf>) = record
            .all("source")
            .chain(line.roots)
            .flat_map(|root| walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name())
            .flatten()
            .map(|file| file.into_path().components().collect::<PathBuf>())
            .filter(|file| Language::of(file).is_some() && seen.insert(file.clone()))
            .partition(|file| file.ends_with("module-info.java"));
        let output =
            line.output.ok_or_else(|| Error::unsupported("the build does not tell where classes go"))?;
        Ok(Self {
            name: record.one("name")?.to_owned(),
            language,
            is_test: record.one("role")? == "test",
            options: line.options,
            class_path: line.class_path,
            output: output.into(),
            sources,
            module: module.into_iter().next().map(|file| (file, line.module_options)),
            build_folder: record.one("buildFolder")?.into(),
            compiler: record.all("compiler").map(PathBuf::from).collect(),
            java_home: record.one("javaHome")?.into(),
        })
    }

    /// Where a build has modules, the switch must stay outside them: no two modules may hold one package.
    pub fn any_is_a_module(units: &[Self]) -> bool {
        units.iter().any(|unit| unit.module.is_some())
    }

    /// The files that it makes classes of.
    pub fn own_sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().filter(|source| Language::of(source) == Some(self.language))
    }

    /// Whether this unit compiles against `other`'s classes, in a folder or in a jar.
    pub fn depends_on(&self, other: &Self) -> bool {
        self.class_path.iter().any(|entry| {
            *entry == other.output || (entry.starts_with(&other.build_folder) && entry.is_file())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn javac_keeps_the_options_that_shape_classes_and_loses_its_checks() {
        let text = "-d /out --module-path=/a.jar -cp /b.jar: -s /made -Werror -Xlint:all -parameters --release 17 \
                    -Akey=value --add-reads m=ALL-UNNAMED --add-modules jdk.incubator.vector /src/A.java";
        let line = CommandLine::of_javac(text.split(' '));
        assert_eq!(
            line.options.join(" "),
            "-parameters --release 17 -Akey=value --add-modules=jdk.incubator.vector"
        );
        assert_eq!(line.module_options, ["--add-reads=m=ALL-UNNAMED"]);
        assert_eq!(line.class_path, ["/a.jar", "/b.jar"].map(PathBuf::from));
        assert_eq!((line.output, line.roots), (Some("/out"), vec!["/src/A.java"]));
    }
}
