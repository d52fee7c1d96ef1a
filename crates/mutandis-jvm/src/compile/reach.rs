//! Which files must be compiled again when a declaration changes. It goes by names, so it may
//! pick too many files, and never too few.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::description::{Unit, is_kotlin};
use crate::kotlin::outline::{Declaration, Reach, declarations, words};

pub struct File {
    pub path: PathBuf,
    pub unit: usize,
    pub text: String,
    declarations: OnceLock<Vec<Declaration>>,
}

impl File {
    pub fn declarations(&self) -> &[Declaration] {
        self.declarations.get_or_init(|| declarations(&self.text))
    }

    pub fn declaration_at(&self, offset: usize) -> Option<&Declaration> {
        self.declarations().iter().find(|declaration| declaration.range.contains(&offset))
    }
}

/// Every source that the build compiles.
pub struct Sources {
    pub kotlin: Vec<File>,
    pub java_words: HashSet<String>,
}

#[derive(Default)]
pub struct Affected {
    pub files: BTreeMap<usize, BTreeSet<PathBuf>>,
    pub reaches_java: bool,
}

impl Sources {
    pub fn of(units: &[Unit], project: &Path) -> Self {
        let read =
            |path: &Path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
        let mut kotlin = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            let file = |path: &PathBuf| File {
                path: path.clone(),
                unit: index,
                text: read(path),
                declarations: OnceLock::new(),
            };
            kotlin.extend(unit.sources.iter().filter(|path| is_kotlin(path)).map(file));
        }
        let mut java_words = HashSet::new();
        for java in walkdir::WalkDir::new(project)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|kind| kind == "java"))
        {
            java_words.extend(words(&read(java.path())).into_iter().map(str::to_owned));
        }
        Self { kotlin, java_words }
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.kotlin.iter().find(|file| file.path == path)
    }

    /// The users of `changed`, and of every declaration that passes the change on. Those are the
    /// ones whose reach `passes_on` accepts.
    pub fn affected<'a>(
        &'a self,
        mut changed: Vec<(&'a File, &'a Declaration)>,
        passes_on: impl Fn(Reach) -> bool,
    ) -> Affected {
        changed.retain(|(_, declaration)| passes_on(declaration.reach));
        let mut affected = Affected::default();
        if changed.is_empty() {
            return affected;
        }
        let all_words: Vec<HashSet<&str>> = self.kotlin.iter().map(|file| words(&file.text)).collect();
        let mut seen = HashSet::new();
        while let Some((owner, declaration)) = changed.pop() {
            if !seen.insert((&owner.path, declaration.range.start)) {
                continue;
            }
            affected.reaches_java |= !declaration.is_private && self.is_named_in_java(&declaration.name);
            for (file, used) in self.kotlin.iter().zip(&all_words) {
                let sees_it =
                    if declaration.is_private { file.path == owner.path } else { file.unit >= owner.unit };
                if sees_it && declaration.may_be_used_by(used) {
                    affected.files.entry(file.unit).or_default().insert(file.path.clone());
                    let users = file.declarations().iter().filter(|user| {
                        passes_on(user.reach)
                            && declaration.may_be_used_by(&words(&file.text[user.range.clone()]))
                    });
                    changed.extend(users.map(|user| (file, user)));
                }
            }
        }
        affected
    }

    fn is_named_in_java(&self, name: &str) -> bool {
        let is_accessor = |word: &String| {
            word.get(..3).is_some_and(|start| start == "get" || start == "set")
                && word[3..].eq_ignore_ascii_case(name)
        };
        self.java_words.contains(name) || self.java_words.iter().any(is_accessor)
    }
}
