//! Asking git what has changed in a project since a merge base. Nothing in the repository is written.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use mutandis_core::{Error, IoContext, Result};

/// Paths are from the project's root.
pub struct Change {
    /// Absent for a file that is new, or has come from outside the project.
    pub old_path: Option<String>,
    pub old: Vec<u8>,
    /// Absent for a file that is gone.
    pub new_path: Option<String>,
}

#[derive(Default)]
pub struct Difference {
    pub changes: Vec<Change>,
    /// The repository does not hold what these had at the merge base.
    pub removed_submodules: Vec<String>,
}

/// The mode that git gives a submodule.
const SUBMODULE: &str = "160000";

struct Git {
    folder: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

impl Git {
    /// What it printed, or else its complaint.
    fn ask(&self, arguments: &[&str]) -> Result<std::result::Result<Vec<u8>, String>> {
        let output = Command::new("git")
            .args(arguments)
            .current_dir(&self.folder)
            .envs(self.environment.clone())
            .output();
        let output = output
            .map_err(|cause| Error::input(format!("--since needs git, which does not start: {cause}")))?;
        Ok(if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
        })
    }

    fn line(&self, arguments: &[&str]) -> Result<std::result::Result<String, String>> {
        Ok(self
            .ask(arguments)?
            .map(|bytes| String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned()))
    }

    fn bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.ask(arguments)?
            .map_err(|cause| Error::input(format!("`git {}` fails: {cause}", arguments.join(" "))))
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.folder.join(self.line(&["rev-parse", "--git-path", name])?.map_err(Error::input)?))
    }
}

pub fn merge_base(root: &Path, name: &str) -> Result<String> {
    let git = Git { folder: root.to_owned(), environment: Vec::new() };
    let is_shallow = git.line(&["rev-parse", "--is-shallow-repository"])?.map_err(|cause| {
        Error::input(format!("--since needs a git repository at {}: {cause}", root.display()))
            .help("leave it out to judge every mutant")
    })? == "true";
    let deepen = "this is a shallow clone: use `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";
    let commit = git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])?.map_err(|_| {
        let fetch = "check it with `git branch --all`; a branch of the remote is `origin/NAME`, once `git fetch origin NAME` has brought it";
        Error::input(format!("git knows no commit `{name}`")).help(if is_shallow { deepen } else { fetch })
    })?;
    git.line(&["merge-base", &commit, "HEAD"])?.map_err(|_| {
        Error::input(format!("`{name}` and HEAD have no commit in common")).help(if is_shallow {
            deepen
        } else {
            "name the branch that this one started from"
        })
    })
}

/// Uncommitted and untracked work counts. `is_wanted` picks files by their paths.
pub fn changes(root: &Path, base: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Difference> {
    let mut git = Git { folder: root.to_owned(), environment: Vec::new() };
    let prefix = git.line(&["rev-parse", "--show-prefix"])?.map_err(Error::input)?;
    // An index of our own holds the untracked files, so that git can see that one of them was renamed.
    let scratch = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
    let (index, objects) = (git.path("index")?, git.path("objects")?);
    let own_index = scratch.path().join("index");
    if index.exists() {
        mutandis_core::sandbox::copy_file(&index, &own_index).cannot("copy", &index)?;
    }
    let info = scratch.path().join("info");
    std::fs::create_dir(&info)
        .and_then(|()| std::fs::write(info.join("alternates"), objects.as_os_str().as_encoded_bytes()))
        .cannot("write to", &info)?;
    git.environment =
        vec![("GIT_INDEX_FILE", own_index.into()), ("GIT_OBJECT_DIRECTORY", scratch.path().into())];
    // It fails for a nested repository that has no commit, and adds the rest.
    git.ask(&["-c", "core.splitIndex=false", "add", "--intent-to-add", "--ignore-errors", "--", "."])?.ok();

    let listing =
        git.bytes(&["diff", "--raw", "-z", "--find-renames", "--no-relative", "--no-ext-diff", base, "--"])?;
    let listing = String::from_utf8_lossy(&listing);
    let (mut fields, mut difference) = (listing.split('\0'), Difference::default());
    let Difference { changes, removed_submodules } = &mut difference;
    while let Some((head, first)) = fields.next().zip(fields.next()) {
        // The head holds the old and the new mode, the two objects, and the status.
        let words: Vec<&str> = head.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, _, _, status] = words[..] else {
            return Err(Error::internal(format!("`git diff` printed `{head}`")));
        };
        let (old, new) = match &status[..1] {
            "R" => (Some(first), fields.next()),
            "A" => (None, Some(first)),
            "D" => (Some(first), None),
            _ => (Some(first), Some(first)),
        };
        let own = |path: Option<&str>| path?.strip_prefix(&prefix).map(str::to_owned);
        let (was_submodule, is_submodule) = (old_mode == SUBMODULE, new_mode == SUBMODULE);
        removed_submodules.extend(own(old).filter(|_| was_submodule && !is_submodule));
        let old = old.filter(|_| !was_submodule);
        let (old_path, new_path) = (own(old), own(new));
        // A submodule that is not checked out is an empty folder, wherever it points.
        if let Some(folder) =
            new_path.as_ref().filter(|path| is_submodule || root.join(path).join(".git").exists())
        {
            changes.extend(whole_repository(root, folder, &is_wanted));
        } else if old_path.iter().chain(&new_path).any(|path| is_wanted(path)) {
            let old = old
                .map(|path| git.bytes(&["cat-file", "--filters", &format!("{base}:{path}")]))
                .transpose()?;
            changes.push(Change { old_path, old: old.unwrap_or_default(), new_path });
        }
    }
    Ok(difference)
}

/// A submodule that has changed counts as new.
fn whole_repository(root: &Path, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Change> {
    let files = ignore::Walk::new(root.join(folder)).flatten().filter(|entry| entry.path().is_file());
    let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    paths
        .filter(|path| is_wanted(path))
        .map(|path| Change { old_path: None, old: Vec::new(), new_path: Some(path) })
        .collect()
}
