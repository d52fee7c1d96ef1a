//! Which files must be compiled again when a declaration changes. It goes by names, so it may
//! pick too many files, and never too few.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::unit::Unit;
use crate::declaration::{Declaration, Reach, words};
use crate::language::Language;
use crate::{encoding, java, kotlin};

pub struct File {
    pub path: PathBuf,
    pub language: Language,
    pub unit: usize,
    pub text: String,
    declarations: OnceLock<Vec<Declaration>>,
}

impl File {
    pub fn declarations(&self) -> &[Declaration] {
        self.declarations.get_or_init(|| match self.language {
            Language::Java => java::outline::declarations(&self.text),
            Language::Kotlin => kotlin::outline::declarations(&self.text),
        })
    }

    pub fn declaration_at(&self, offset: usize) -> Option<&Declaration> {
        self.declarations().iter().find(|declaration| declaration.range.contains(&offset))
    }
}

/// Every source that the build compiles.
pub struct Sources {
    pub files: Vec<File>,
    pub java_words: HashSet<String>,
}

#[derive(Default)]
pub struct Affected {
    pub files: BTreeMap<usize, BTreeSet<PathBuf>>,
    /// Code in the other language may use it, which only the build can compile in the right order.
    pub crosses_languages: bool,
    /// The names of the declarations that pass the change on.
    pub names: BTreeSet<String>,
}

impl Sources {
    pub fn of(units: &[Unit], project: &Path) -> Self {
        let read = |path: &Path| encoding::compiled(project, path).text;
        let mut files = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            let file = |path: &PathBuf| File {
                path: path.clone(),
                language: unit.language,
                unit: index,
                text: read(path),
                declarations: OnceLock::new(),
            };
            files.extend(unit.own_sources().map(file));
        }
        let mut java_words = HashSet::new();
        for java in walkdir::WalkDir::new(project)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|kind| kind == "java"))
        {
            java_words.extend(words(&read(java.path())).into_iter().map(str::to_owned));
        }
        Self { files, java_words }
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.files.iter().find(|file| file.path == path)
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
        let all_words: Vec<HashSet<&str>> = self.files.iter().map(|file| words(&file.text)).collect();
        let mut seen = HashSet::new();
        while let Some((owner, declaration)) = changed.pop() {
            if !seen.insert((&owner.path, declaration.range.start)) {
                continue;
            }
            affected.names.insert(declaration.name.clone());
            affected.crosses_languages |= owner.language == Language::Kotlin
                && !declaration.is_private
                && self.is_named_in_java(&declaration.name);
            for (file, used) in self.files.iter().zip(&all_words) {
                if file.language != owner.language {
                    affected.crosses_languages |=
                        !declaration.is_private && used.contains(declaration.name.as_str());
                    continue;
                }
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
