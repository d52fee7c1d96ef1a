//! Reusing a verdict for as long as nothing that could change it has changed.

mod digest;
mod environment;
mod files;
mod grounds;
mod mentions;
mod store;
mod test_code;
pub(crate) mod verdict_cache;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use mutandis_core::backend::{Backend, Commands, Dependencies};
use mutandis_core::kept::{Keeper, shelf};
use mutandis_core::report::Confirm;
use mutandis_core::{Result, pattern};
use regex::Regex;

pub use self::digest::Digest;
pub(crate) use self::digest::in_order;
use self::files::Hasher;
pub use self::grounds::Grounds;
pub use self::store::{Entry, Store};
use crate::inventory::{Inventory, ask_git};
use crate::workspace::Workspace;

/// Editors and other tools write these. They count only if git tracks them.
static LITTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\.idea|\.vscode|\.DS_Store|\.coverage|__pycache__|\..*\.sw[a-px]|.*~|\.#.*|#.*#|.*___jb_(tmp|old)___)$",
    )
});
const SECONDS_A_DAY: u64 = 24 * 3600;

fn is_litter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| LITTER.is_match(&name.to_string_lossy()))
}

pub struct ReuseJob<'a> {
    pub store: &'a Store,
    pub root: &'a Path,
    pub inventory: &'a Inventory,
    pub cache: PathBuf,
    /// Picks the folders and files that hold no input.
    pub leave_out: Box<dyn Fn(&Path) -> bool + Sync + 'a>,
    /// What a run writes, which may be among the user's files.
    pub own_files: Vec<PathBuf>,
    /// The settings that can change any verdict, each with its name.
    pub settings: Vec<(&'static str, Digest)>,
    pub confirm: Confirm,
    /// See [`Job::proves_catches`](crate::Job::proves_catches).
    pub proves_catches: bool,
    pub commands: Commands,
    /// Globs for environment variables that no build or test reads.
    pub unread_variables: &'a [String],
}

impl ReuseJob<'_> {
    /// A digest for each file of the project that a verdict may rest on.
    pub fn project_files(&self) -> Result<BTreeMap<String, Digest>> {
        self.files(&Hasher::new(self.store, self.root))
    }

    fn files(&self, hasher: &Hasher) -> Result<BTreeMap<String, Digest>> {
        let is_tracked =
            |path: &Path| path.strip_prefix(self.root).is_ok_and(|path| self.inventory.tracks(path));
        let leave_out = |path: &Path, _| {
            self.own_files.iter().any(|file| file == path)
                || path.ancestors().take_while(|folder| *folder != self.root).any(is_litter)
                    && !is_tracked(path)
                || (self.leave_out)(path)
        };
        let mut files = hasher.tree(self.root, &leave_out)?;
        // A folder counts by what it holds, unless it is empty. So one that holds only our own output does not.
        let is_folder = |digest: &Digest| *digest == Digest::default();
        files.retain(|path, digest| {
            !is_folder(digest) || self.root.join(path).read_dir().is_ok_and(|mut own| own.next().is_none())
        });
        Ok(files)
    }

    /// Those of `names` that the project names. The answer is stored, since it takes reading every file.
    fn mentioned(&self, files: &BTreeMap<String, Digest>, names: &[&String]) -> Result<Vec<String>> {
        const NOTE: &str = "mentioned variables";
        let question = Digest::of(&(files, names));
        if let Some((_, answer)) = self.store.note(NOTE)?.filter(|(last, _): &(Digest, _)| *last == question)
        {
            return Ok(answer);
        }
        let paths = self.inventory.files(self.root, |path| files.contains_key(path), |_| false);
        let answer = mentions::mentioned(self.root, &paths, names);
        self.store.set_note(NOTE, &(question, &answer)).map(|()| answer)
    }
}

/// What every verdict of a project rests on, as it was when the run began.
pub struct Reuse<'a> {
    job: ReuseJob<'a>,
    hasher: Hasher<'a>,
    pub files: BTreeMap<String, Digest>,
    /// The rest, each by its name in a sentence.
    pub circumstances: BTreeMap<String, Digest>,
    /// Of what changes often and seldom matters: some variables, the commit and the date.
    overlooked: Digest,
}

impl<'a> Reuse<'a> {
    pub fn survey(job: ReuseJob<'a>) -> Result<Self> {
        let hasher = Hasher::new(job.store, job.root);
        let files = job.files(&hasher)?;
        let variables =
            environment::variables(&hasher, job.unread_variables, |names| job.mentioned(&files, names))?;
        let day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / SECONDS_A_DAY;
        let overlooked = Digest::of(&(variables.overlooked, ask_git(job.root, &["rev-parse", "HEAD"]), day));
        let mut circumstances: BTreeMap<_, _> = variables
            .counted
            .into_iter()
            .map(|(name, value)| (format!("the environment variable {name}"), value))
            .collect();
        let executable = std::env::current_exe().unwrap_or_default();
        circumstances.extend(
            job.settings.iter().map(|(name, value)| (format!("the setting `{name}`"), value.clone())),
        );
        circumstances.extend(hasher.all(
            "a program in your commands",
            &named_files(&job.commands),
            &|_, _| true,
        )?);
        circumstances
            .extend([("Mutandis".to_owned(), Digest::of(&hasher.tree(&executable, &|_, _| false)?))]);
        Ok(Self { files, hasher, circumstances, overlooked, job })
    }

    pub fn store(&self) -> &'a Store {
        self.job.store
    }

    /// A new copy for the back end, with the means to keep its build. A build may use what a verdict overlooks, such as the
    /// commit or the date, and no trace would show that.
    pub fn keeper(&self, workspace: &Workspace, backend: &dyn Backend) -> Result<Option<Keeper>> {
        let Some(surroundings) = self.surroundings(backend, &Dependencies::Pinned(Vec::new()))? else {
            return Ok(None);
        };
        let surroundings = Digest::of(&(surroundings, &self.overlooked));
        let place = shelf::place(&self.job.cache, self.job.root, backend.name());
        let files = self.files.iter().map(|(path, digest)| (path, &digest.0));
        Ok(workspace.usual_copy_for(backend)?.map(|copy| Keeper::new(copy, place, files, &surroundings.0)))
    }

    fn is_current(&self) -> Result<bool> {
        Ok(self.job.files(&self.hasher)? == self.files)
    }

    fn outside(&self, what: &str, paths: &[PathBuf]) -> Result<BTreeMap<String, Digest>> {
        // An installer's RECORD holds hashes of scripts that name their own place.
        let leave_out = |path: &Path, is_folder| {
            is_litter(path)
                || path.ends_with("RECORD")
                || is_folder && (path == self.job.root || (self.job.leave_out)(path))
        };
        self.hasher.all(
            what,
            &Vec::from_iter(paths.iter().filter(|path| !is_litter(path)).cloned()),
            &leave_out,
        )
    }

    /// All but the project's files. Absent if there is no telling what the verdicts would rest on.
    fn surroundings(
        &self,
        backend: &dyn Backend,
        dependencies: &Dependencies,
    ) -> Result<Option<BTreeMap<String, Digest>>> {
        let (Dependencies::Pinned(paths) | Dependencies::Floating(paths)) = dependencies else {
            return Ok(None);
        };
        // Whatever is wrong with the tools, the step that needs them says so.
        let Ok(toolchain) = backend.toolchain(self.job.root, &self.job.cache) else { return Ok(None) };
        let mut all = self.circumstances.clone();
        all.insert("the version of a tool".to_owned(), Digest::of(&toolchain.description));
        all.extend(self.outside("a tool or an installed package", &toolchain.paths)?);
        all.extend(self.outside("a dependency", paths)?);
        Ok(Some(all))
    }

    /// The digest of everything, if that can be known without a build: the last build has named the dependencies.
    fn foreseen(&self, backend: &dyn Backend) -> Result<Option<Digest>> {
        match self.store().note(&format!("dependencies {}", backend.name()))? {
            Some(last @ Dependencies::Pinned(_)) => {
                Ok(self.surroundings(backend, &last)?.map(|own| Digest::of(&(own, &self.files))))
            }
            _ => Ok(None),
        }
    }
}

/// The programs and the absolute paths among the words of the user's commands.
fn named_files(commands: &Commands) -> Vec<PathBuf> {
    let folders: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let words = commands.build.iter().chain(&commands.test).flat_map(|line| {
        // What follows `>` is written, and not read.
        let read = line.split(['\n', ';', '&', '|']).filter_map(|command| command.split('>').next());
        read.flat_map(|command| {
            shlex::split(command).unwrap_or_else(|| command.split(' ').map(str::to_owned).collect())
        })
    });
    let found = |word: String| folders.iter().map(|folder| folder.join(&word)).find(|path| path.is_file());
    words.filter_map(found).collect()
}
