//! The user's own compiler, out of the hook's reach.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use mutandis_core::process::exit_code;
use mutandis_core::{IoContext, Result};

use super::command::CommandLine;
use super::hook;
use crate::readers::twins;

pub struct Compiler {
    pub program: OsString,
    pub line: CommandLine,
    /// The library that makes it open the twins of sources, if it is to.
    pub twins: Option<PathBuf>,
    /// Whether it makes something of code that no record will describe.
    pub is_unrecorded: bool,
}

impl Compiler {
    fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).env_remove(hook::WRAPPER);
        command.envs(self.twins.as_deref().map(hook::preloading));
        command.envs(self.is_unrecorded.then_some((twins::UNRECORDED, "1")));
        command
    }

    /// With the build's own input and output.
    pub fn run(&self, arguments: &[OsString]) -> Result<u8> {
        self.command(arguments).status().map(exit_code).cannot("start", self.program.as_ref())
    }

    /// What it printed, or else its errors, in English.
    pub fn ask(&self, arguments: &[OsString], more: &[&str]) -> Result<std::result::Result<Vec<u8>, String>> {
        let mut command = self.command(arguments);
        command.args(more).arg("-fdiagnostics-color=never").env("LC_ALL", "C").stdin(Stdio::null());
        let output = command.output().cannot("start", self.program.as_ref())?;
        Ok(if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        })
    }
}
