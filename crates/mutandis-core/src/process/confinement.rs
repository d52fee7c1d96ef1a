//! Putting a program into its sandbox. We tell the reaper how by its first two arguments, and it does so.

use std::ffi::OsString;
use std::io;
use std::os::unix::net::UnixStream;
use std::process::Command;

use command_fds::FdMapping;

use super::Restriction;
use crate::sandbox::Entrance;

/// How many come before the program.
pub const ARGUMENTS: usize = 2;
/// The first argument of a program that is no trial, and so has no sandbox and no cap on its memory.
const NO_TRIAL: &str = "tool";
const OPEN: &str = "open";
const OFFLINE: &str = "offline";
const READ_ONLY: &str = "read-only";

pub use self::system::await_entry;
use self::system::{apply, hand_over};

/// The reaper's arguments, and the descriptors that go with them.
pub fn prepare(
    entrance: Option<&Entrance>,
    restriction: Restriction,
) -> io::Result<([String; ARGUMENTS], Vec<FdMapping>)> {
    let (word, descriptors) = entrance.map_or(Ok((NO_TRIAL.into(), Vec::new())), hand_over)?;
    let restriction = match restriction {
        Restriction::None => OPEN,
        Restriction::Offline => OFFLINE,
        Restriction::ReadOnly => READ_ONLY,
    };
    Ok(([word, restriction.into()], descriptors))
}

/// The reaper's side. It takes its arguments, and gives the program's command and whether that is a trial.
pub fn enter(
    mut arguments: impl Iterator<Item = OsString>,
    lifeline: &UnixStream,
) -> (io::Result<Command>, bool) {
    let [word, restriction, program] = [(); 3].map(|()| arguments.next().unwrap_or_default());
    let mut command = Command::new(program);
    command.args(arguments);
    let applied = apply(&word.to_string_lossy(), &restriction.to_string_lossy(), lifeline, &mut command);
    (applied.map(|()| command), word != NO_TRIAL)
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::os::fd::{FromRawFd, RawFd};
    use std::os::unix::process::CommandExt;
    use std::sync::Arc;

    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
    };

    use super::*;
    use crate::sandbox::guard::{self, Duty, Guard};
    use crate::sandbox::view;

    const MOUNT_NAMESPACE: RawFd = 6;
    const USER_NAMESPACE: RawFd = 7;
    const HEIR: RawFd = 8;
    /// The first argument holds any of these, with commas between them.
    const VIEW: &str = "view";
    const USER: &str = "user";
    const RENAMES: &str = "renames";
    const GUARD: &str = "guard";
    const CONTACTS: &str = "contacts";

    pub fn hand_over(entrance: &Entrance) -> io::Result<(String, Vec<FdMapping>)> {
        let (word, descriptors) = match entrance {
            Entrance::View(namespaces, watcher) => {
                let user = namespaces.user.iter().map(|user| (user, USER_NAMESPACE));
                let pass = |(file, child_fd): (&File, _)| {
                    Ok(FdMapping { parent_fd: file.try_clone()?.into(), child_fd })
                };
                let descriptors = user.chain([(&namespaces.mounts, MOUNT_NAMESPACE)]).map(pass);
                let words =
                    [Some(VIEW), namespaces.user.as_ref().map(|_| USER), watcher.as_ref().map(|_| RENAMES)];
                (
                    Vec::from_iter(words.into_iter().flatten()).join(","),
                    descriptors.collect::<io::Result<_>>()?,
                )
            }
            Entrance::Guard(guard) => {
                (GUARD.into(), vec![FdMapping { parent_fd: guard.hold_the_heir()?, child_fd: HEIR }])
            }
            Entrance::Open => (OPEN.into(), Vec::new()),
        };
        let sees_contacts = guard_of(entrance).is_some_and(|(guard, _)| guard.contact_note.get().is_some());
        Ok((if sees_contacts { format!("{word},{CONTACTS}") } else { word }, descriptors))
    }

    fn guard_of(entrance: &Entrance) -> Option<(&Arc<Guard>, Duty)> {
        match entrance {
            Entrance::Guard(guard) => Some((guard, Duty::CheckWrites)),
            Entrance::View(_, guard) => Some((guard.as_ref()?, Duty::WatchRenames)),
            Entrance::Open => None,
        }
    }

    /// Call this once the reaper has started. A guarded one waits for our answers from then on.
    pub fn await_entry(entrance: &Entrance, lifeline: &UnixStream) -> io::Result<()> {
        let Some((guard, duty)) = guard_of(entrance) else { return Ok(()) };
        let (listener, guard) = (guard::receive(lifeline)?, Arc::downgrade(guard));
        std::thread::spawn(move || guard::serve(&listener, &guard, duty));
        Ok(())
    }

    pub fn apply(
        word: &str,
        restriction: &str,
        lifeline: &UnixStream,
        program: &mut Command,
    ) -> io::Result<()> {
        // SAFETY: `hand_over` has put these descriptors here for the word, and nothing else in this process owns them.
        // The program must not inherit them, so each gives way to a clone that closes on `exec`.
        let take = |descriptor| unsafe { File::from_raw_fd(descriptor) }.try_clone();
        let has = |wanted: &str| word.split(',').any(|part| part == wanted);
        // The reaper stays outside the view, so that it can find and end the program whatever becomes of the view.
        if has(VIEW) {
            let user = has(USER).then(|| take(USER_NAMESPACE)).transpose()?;
            let namespaces = view::Namespaces { user, mounts: take(MOUNT_NAMESPACE)? };
            // SAFETY: the reaper has no other thread yet, so its fork may do anything.
            unsafe { program.pre_exec(move || view::join(&namespaces)) };
        }
        if has(GUARD) {
            std::mem::forget(take(HEIR)?);
        }
        if has(GUARD) || has(RENAMES) {
            let duty = if has(GUARD) { Duty::CheckWrites } else { Duty::WatchRenames };
            guard::install(lifeline, duty, has(CONTACTS))?;
        }
        restrict(restriction).map_err(io::Error::other)
    }

    /// An older kernel enforces as much of this as it can, or none of it.
    fn restrict(restriction: &str) -> Result<(), landlock::RulesetError> {
        let (rules, writes) = (Ruleset::default(), AccessFs::from_write(ABI::V3));
        let rules = match restriction {
            OFFLINE => rules
                .handle_access(AccessNet::from_all(ABI::V4))?
                .scope(Scope::from_all(ABI::V6))?
                .create()?,
            READ_ONLY => {
                rules.handle_access(writes)?.create()?.add_rules(path_beneath_rules(["/dev"], writes))?
            }
            _ => return Ok(()),
        };
        rules.restrict_self().map(drop)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::*;

    pub fn hand_over(_: &Entrance) -> io::Result<(String, Vec<FdMapping>)> {
        Ok((OPEN.into(), Vec::new()))
    }

    pub fn await_entry(_: &Entrance, _: &UnixStream) -> io::Result<()> {
        Ok(())
    }

    pub fn apply(_: &str, _: &str, _: &UnixStream, _: &mut Command) -> io::Result<()> {
        Ok(())
    }
}
