//! What a build says about itself: how it compiles Kotlin, and how it runs tests.

use std::path::{Path, PathBuf};

use mutandis_core::process::decode_line;
use mutandis_core::{Error, IoContext, Result};

pub struct Description {
    /// In build order, so a unit comes after those that it depends on.
    pub units: Vec<Unit>,
    pub suites: Vec<Record>,
}

/// Keys and values, in order. A key may repeat.
#[derive(Clone, Debug)]
pub struct Record(pub Vec<(String, String)>);

/// One run of the Kotlin compiler, for one source set of one module.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: String,
    pub is_test: bool,
    /// All but the class path, the destination and the sources.
    pub options: Vec<String>,
    pub class_path: Vec<PathBuf>,
    pub output: PathBuf,
    /// Kotlin files, and the Java files that they may refer to.
    pub sources: Vec<PathBuf>,
    pub build_folder: PathBuf,
    pub compiler: Vec<PathBuf>,
    pub java_home: PathBuf,
}

impl Description {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut files: Vec<PathBuf> =
            std::fs::read_dir(folder).cannot("list", folder)?.flatten().map(|entry| entry.path()).collect();
        files.sort();
        let mut description = Self { units: Vec::new(), suites: Vec::new() };
        for file in files {
            let record = Record::parse(&std::fs::read_to_string(&file).cannot("read", &file)?);
            if let Some(reason) = record.all("unsupported").next() {
                return Err(Error::unsupported(reason));
            }
            if file.extension().is_some_and(|kind| kind == "suite") {
                description.suites.push(record);
            } else if record.all("argument").next().is_some() {
                description.units.push(Unit::of(&record)?);
            }
        }
        description.units.retain(|unit| unit.sources.iter().any(|source| is_kotlin(source)));
        Ok(description)
    }
}

impl Record {
    fn parse(text: &str) -> Self {
        let pair = |line| <[String; 2]>::try_from(decode_line(line)).ok().map(<(String, String)>::from);
        Self(text.lines().filter_map(pair).filter(|(key, _)| key != "go").collect())
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub fn one<'a>(&'a self, key: &'a str) -> Result<&'a str> {
        self.all(key)
            .next()
            .ok_or_else(|| Error::unsupported(format!("the build does not tell its `{key}` setting")))
    }
}

pub fn is_kotlin(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "kt")
}

impl Unit {
    /// The Java module system is left out, since the switch belongs to no module.
    fn of(record: &Record) -> Result<Self> {
        let (mut options, mut class_path, mut output) = (Vec::new(), Vec::new(), None);
        let mut roots: Vec<&str> = record.all("source").collect();
        let mut arguments = record.all("argument");
        while let Some(argument) = arguments.next() {
            match argument.split_once('=').unwrap_or((argument, "")) {
                ("-d", _) => output = arguments.next().map(PathBuf::from),
                ("-classpath" | "-cp", _) => {
                    class_path.extend(arguments.next().into_iter().flat_map(std::env::split_paths))
                }
                ("-Xmodule-path", entries) => class_path.extend(std::env::split_paths(entries)),
                ("-Xjava-source-roots", folders) => roots.extend(folders.split(',')),
                (
                    "-Werror" | "-verbose" | "-version" | "-Xadd-modules" | "-Xreport-perf"
                    | "-Xwarning-level",
                    _,
                ) => {}
                _ if argument.starts_with('/')
                    && [".kt", ".kts", ".java"].iter().any(|end| argument.ends_with(end)) =>
                {
                    roots.push(argument)
                }
                _ => options.push(argument.to_owned()),
            }
        }
        let mut seen = std::collections::HashSet::new();
        let files = roots
            .iter()
            .flat_map(|root| walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name())
            .flatten();
        let sources = files
            .map(|file| file.into_path().components().collect::<PathBuf>())
            .filter(|file| {
                is_kotlin(file)
                    || file.extension().is_some_and(|extension| extension == "java")
                        && !file.ends_with("module-info.java")
            })
            .filter(|file| seen.insert(file.clone()));
        Ok(Self {
            name: record.one("name")?.to_owned(),
            is_test: record.one("role")? == "test",
            options,
            class_path,
            output: output
                .ok_or_else(|| Error::unsupported("the build does not tell where Kotlin classes go"))?,
            sources: sources.collect(),
            build_folder: record.one("buildFolder")?.into(),
            compiler: record.all("compiler").map(PathBuf::from).collect(),
            java_home: record.one("javaHome")?.into(),
        })
    }

    /// Whether this unit compiles against `other`'s classes, in a folder or in a jar.
    pub fn depends_on(&self, other: &Self) -> bool {
        self.class_path.iter().any(|entry| {
            *entry == other.output || (entry.starts_with(&other.build_folder) && entry.is_file())
        })
    }
}
