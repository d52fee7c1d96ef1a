//! Keeping mutated code from changing the user's files, with Landlock. Reading stays free.

use std::ffi::OsString;
use std::path::PathBuf;

const UNCONFINED: &str = "-";
const SEALED: &str = "sealed";

/// The warden's arguments for `writable`: their count, whether it is sealed, and the folders.
pub fn to_arguments(writable: Option<&[PathBuf]>, is_sealed: bool) -> Vec<OsString> {
    match writable {
        Some(folders) => {
            let head = [folders.len().to_string().into(), if is_sealed { SEALED } else { "open" }.into()];
            head.into_iter().chain(folders.iter().map(Into::into)).collect()
        }
        None => vec![UNCONFINED.into()],
    }
}

/// Takes those arguments off the front, and confines this process and all that it starts.
/// Returns whether they ask for that.
pub fn apply(arguments: &mut impl Iterator<Item = OsString>) -> Result<bool, String> {
    let count = arguments.next().and_then(|count| count.to_str()?.parse().ok());
    let Some(count) = count else { return Ok(false) };
    let is_sealed = arguments.next().is_some_and(|word| word == SEALED);
    restrict(arguments.take(count).collect(), is_sealed).map(|()| true)
}

/// An older kernel enforces as much of this as it can, or none of it.
#[cfg(target_os = "linux")]
fn restrict(mut writable: Vec<OsString>, is_sealed: bool) -> Result<(), String> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
    };

    writable.extend(["/dev".into(), "/proc".into()]);
    let access = AccessFs::from_write(ABI::V3);
    let restrict = || {
        let mut rules = Ruleset::default().handle_access(access)?;
        if is_sealed {
            rules = rules.handle_access(AccessNet::from_all(ABI::V4))?.scope(Scope::from_all(ABI::V6))?;
        }
        rules.create()?.add_rules(path_beneath_rules(&writable, access))?.restrict_self()
    };
    restrict().map(drop).map_err(|cause| cause.to_string())
}

#[cfg(not(target_os = "linux"))]
fn restrict(_writable: Vec<OsString>, _is_sealed: bool) -> Result<(), String> {
    Ok(())
}
