//! Sorting environment variables into those that verdicts rest on, and those that most likely mean nothing to a test.

use std::collections::BTreeMap;

use globset::{Glob, GlobSet};
use mutandis_core::secrets::is_secret_variable;
use mutandis_core::{Error, Result};

use super::Digest;
use super::files::Hasher;

/// Tests never get these as they are, or they only say how Mutandis was started.
const UNSEEN: &str = "_ PWD OLDPWD SHLVL TMPDIR PYTEST_CURRENT_TEST MUTANDIS_*";
/// Shells, terminals and CI jobs set these, with other values each time.
const PASSING: &str = "HOME HOSTNAME TMP TEMP COLUMNS LINES WINDOWID PS1 LS_COLORS INVOCATION_ID \
    JOURNAL_STREAM SYSTEMD_EXEC_PID VIRTUAL_ENV_PROMPT XDG_* SSH_* TERM_* TMUX* STY DBUS_* \
    VSCODE_* ITERM_* KITTY_* WEZTERM_* GNOME_TERMINAL_* WT_* SECURITYSESSIONID STARSHIP_* ATUIN_* DIRENV_* \
    GITHUB_* RUNNER_* ACTIONS_* ImageVersion CI_* GITLAB_* BUILDKITE_* CIRCLE_* JENKINS_* HUDSON_* BUILD_ID BUILD_NUMBER \
    BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME RUN_*_URL EXECUTOR_NUMBER NODE_NAME WORKSPACE* GIT_*COMMIT GIT_BRANCH \
    SLURM* SRUN_* DASK_*";

/// Each variable's name, with a digest of its value.
pub type Values = BTreeMap<String, Digest>;

#[derive(Default)]
pub struct Variables {
    /// A change to one of these ends all reuse.
    pub counted: Values,
    /// A change to one of these has the baseline run again, and compared with the one that each verdict had.
    pub overlooked: Values,
}

/// `unread` are the user's globs for variables that no test reads. `mentioned` picks the names that the project's files hold.
pub fn variables(
    hasher: &Hasher,
    unread: &[String],
    mentioned: impl FnOnce(&[&String]) -> Result<Vec<String>>,
) -> Result<Variables> {
    let (unseen, passing) = (globs(UNSEEN.split_whitespace())?, globs(PASSING.split_whitespace())?);
    let unread = globs(unread.iter().map(String::as_str))?;
    let (mut sorted, mut doubtful) = (Variables::default(), Values::new());
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy().into_owned();
        // A secret is often renewed. A number or a switch under such a name, as in `TOKEN_TTL=100`, is none.
        let is_secret = is_secret_variable(&name, &value.to_string_lossy());
        let kind = match &name {
            name if unseen.is_match(name) => continue,
            name if unread.is_match(name) => &mut sorted.overlooked,
            name if passing.is_match(name) => &mut doubtful,
            _ if is_secret => {
                sorted.counted.insert(name.clone(), Digest::default());
                &mut doubtful
            }
            _ => &mut sorted.counted,
        };
        kind.insert(name, hasher.placeless(value.as_encoded_bytes()));
    }
    for name in mentioned(&Vec::from_iter(doubtful.keys()))? {
        sorted.counted.extend(doubtful.remove_entry(&name));
    }
    sorted.overlooked.extend(doubtful);
    Ok(sorted)
}

fn globs<'p>(patterns: impl Iterator<Item = &'p str>) -> Result<GlobSet> {
    let globs = patterns.map(Glob::new).collect::<std::result::Result<Vec<_>, _>>().and_then(GlobSet::new);
    globs.map_err(|cause| Error::input(format!("`ignore-env` is not valid: {cause}")))
}
