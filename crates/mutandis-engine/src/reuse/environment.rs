//! The environment variables that a verdict may rest on: all but those of shells, terminals and CI jobs.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::{Glob, GlobSetBuilder};
use mutandis_core::{Error, Result};
use regex::Regex;

use super::Digest;
use super::files::Hasher;

const PASSING: &str = "_ PWD OLDPWD SHLVL HOME HOSTNAME TMPDIR TMP TEMP COLUMNS LINES WINDOWID PS1 LS_COLORS INVOCATION_ID \
    JOURNAL_STREAM SYSTEMD_EXEC_PID VIRTUAL_ENV_PROMPT PYTEST_CURRENT_TEST MUTANDIS_* XDG_* SSH_* TERM_* TMUX* STY DBUS_* \
    VSCODE_* ITERM_* KITTY_* WEZTERM_* GNOME_TERMINAL_* WT_* SECURITYSESSIONID STARSHIP_* ATUIN_* DIRENV_* \
    GITHUB_* RUNNER_* ACTIONS_* ImageVersion CI_* GITLAB_* BUILDKITE_* CIRCLE_* JENKINS_* HUDSON_* BUILD_ID BUILD_NUMBER \
    BUILD_TAG BUILD_URL BUILD_DISPLAY_NAME RUN_*_URL EXECUTOR_NUMBER NODE_NAME WORKSPACE* GIT_*COMMIT GIT_BRANCH \
    SLURM* SRUN_* DASK_*";

/// These change often, and their values must not be stored in any form.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|JWT|(API|ACCESS|PRIVATE)_?KEY)($|_)")
        .expect("a valid pattern")
});

/// `unread` are the user's globs for more that do not count.
pub fn variables(hasher: &Hasher, unread: &[String]) -> Result<BTreeMap<String, Digest>> {
    let mut passing = GlobSetBuilder::new();
    let invalid = |cause: globset::Error| Error::input(format!("`ignore-env` is not valid: {cause}"));
    for pattern in PASSING.split_whitespace().chain(unread.iter().map(String::as_str)) {
        passing.add(Glob::new(pattern).map_err(invalid)?);
    }
    let passing = passing.build().map_err(invalid)?;
    let digest = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = name.to_string_lossy().into_owned();
        let value = if SECRET.is_match(&name) { &[] } else { value.as_encoded_bytes() };
        (!passing.is_match(&name)).then(|| (name, hasher.placeless(value)))
    };
    Ok(std::env::vars_os().filter_map(digest).collect())
}
