//! Keeping mutated code from changing the user's files, with Landlock. Reading stays free.

use std::ffi::OsString;
use std::path::PathBuf;

const UNCONFINED: &str = "-";

/// The warden's arguments for `writable`: their count, and the folders.
pub fn to_arguments(writable: Option<&[PathBuf]>) -> Vec<OsString> {
    match writable {
        Some(folders) => {
            std::iter::once(folders.len().to_string().into()).chain(folders.iter().map(Into::into)).collect()
        }
        None => vec![UNCONFINED.into()],
    }
}

/// Takes those arguments off the front, and confines this process and all that it starts.
/// Returns whether they ask for that.
pub fn apply(arguments: &mut impl Iterator<Item = OsString>) -> Result<bool, String> {
    let count = arguments.next().and_then(|count| count.to_str()?.parse().ok());
    count.map_or(Ok(false), |count| restrict(arguments.take(count).collect()).map(|()| true))
}

/// An older kernel enforces as much of this as it can, or none of it.
#[cfg(target_os = "linux")]
fn restrict(mut writable: Vec<OsString>) -> Result<(), String> {
    use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

    writable.extend(["/dev".into(), "/proc".into()]);
    let access = AccessFs::from_write(ABI::V3);
    let restrict = || {
        Ruleset::default()
            .handle_access(access)?
            .create()?
            .add_rules(path_beneath_rules(&writable, access))?
            .restrict_self()
    };
    restrict().map(drop).map_err(|cause| cause.to_string())
}

#[cfg(not(target_os = "linux"))]
fn restrict(_writable: Vec<OsString>) -> Result<(), String> {
    Ok(())
}
