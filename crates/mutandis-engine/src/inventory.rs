//! Which files are the project's. What git tracks always is, whatever its folder is called and whatever `.gitignore` says.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

/// Hidden folders that belong to CI services and development tools. Their scripts are copied, and are no production code.
const TOOLING: &[&str] = &[
    ".github",
    ".gitlab",
    ".gitea",
    ".circleci",
    ".buildkite",
    ".teamcity",
    ".ci",
    ".devcontainer",
    ".githooks",
    ".husky",
    ".mvn",
    ".idea",
    ".vscode",
];

/// At the root, these folders hold what a build made for release, unless git tracks something in them.
const PACKAGED: [&str; 2] = ["build", "dist"];

/// The files that git tracks, by their paths from the project's root. They serve for any copy of the project too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    tracked: BTreeSet<String>,
}

/// What git prints, or nothing outside a repository and on a machine without git.
pub(crate) fn ask_git(root: &Path, arguments: &[&str]) -> String {
    // A container often runs as another user than the one who made the checkout. Git then answers only if it is told
    // that the folder is safe, which it is for commands that run none of the repository's own programs.
    let settings = ["-c", "safe.directory=*", "-c", "core.fsmonitor=false"];
    let output = Command::new("git").args(settings).args(arguments).current_dir(root).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}

/// Whether a file is named like one that takes a program's output.
pub fn is_a_log(path: &str) -> bool {
    [".log", ".out", ".err"].iter().any(|end| path.ends_with(end))
}

impl Inventory {
    pub fn of(root: &Path) -> Self {
        let listing = ask_git(root, &["ls-files", "-z", "--recurse-submodules"]);
        Self { tracked: listing.split_terminator('\0').map(str::to_owned).collect() }
    }

    /// Counts more files as tracked, such as those that another commit had.
    pub fn with(&self, paths: impl IntoIterator<Item = String>) -> Self {
        Self { tracked: self.tracked.iter().cloned().chain(paths).collect() }
    }

    /// Whether `path`, from the root, is a tracked file or a folder that holds one.
    pub fn tracks(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        let folder = format!("{path}/");
        let mut later = self.tracked.range::<str, _>((Bound::Included(folder.as_str()), Bound::Unbounded));
        self.tracked.contains(&*path) || later.next().is_some_and(|file| file.starts_with(&folder))
    }

    /// For a walk down from `top`, which is the root or a copy of it: whether to pass over `path` as something that a
    /// build made. `is_output` picks such folders. Of one that holds tracked files, the walk sees only those.
    pub fn is_made(&self, top: &Path, path: &Path, is_output: impl Fn(&Path) -> bool) -> bool {
        let Ok(inner) = path.strip_prefix(top) else { return path.is_dir() && is_output(path) };
        let mut entered = inner.ancestors().skip(1).take_while(|folder| self.tracks(folder));
        !self.tracks(inner)
            && (path.is_dir() && is_output(path) || entered.any(|folder| is_output(&top.join(folder))))
    }

    /// The project's files under `top`, in order: those that git tracks, and those that it would offer to track.
    /// Links are not followed, so that no edit can ever pass through one to the user's files.
    pub fn files(
        &self,
        top: &Path,
        is_wanted: impl Fn(&str) -> bool,
        is_output: impl Fn(&Path) -> bool,
    ) -> Vec<String> {
        let walk = ignore::WalkBuilder::new(top).require_git(false).parents(false).git_global(false).build();
        let is_in_output =
            |path: &str| Path::new(path).ancestors().skip(1).any(|folder| is_output(&top.join(folder)));
        let is_packaged = |path: &str| {
            path.split_once('/')
                .is_some_and(|(first, _)| PACKAGED.contains(&first) && !self.tracks(first.as_ref()))
        };
        let untracked = walk
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_str()?.to_owned()))
            .filter(|path| {
                !self.tracked.contains(path) && is_wanted(path) && !is_in_output(path) && !is_packaged(path)
            });
        let is_tooling = |path: &str| path.split('/').any(|name| TOOLING.contains(&name));
        let is_plain_file =
            |path: PathBuf| path.is_file() && path.canonicalize().is_ok_and(|real| real == path);
        let tracked = self
            .tracked
            .iter()
            .filter(|path| is_wanted(path) && !is_tooling(path) && is_plain_file(top.join(path)));
        let mut paths: Vec<String> = untracked.chain(tracked.cloned()).collect();
        paths.sort();
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_tracked_only_by_what_is_inside_it() {
        let inventory = Inventory::default().with(["lib-x/a.py", "lib.py", "src/lib/b.py"].map(String::from));
        let tracks =
            ["lib", "lib.py", "src", "src/lib", "src/li", ""].map(|path| inventory.tracks(path.as_ref()));
        assert_eq!(tracks, [false, true, true, true, false, false]);
    }
}
