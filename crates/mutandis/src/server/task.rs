//! The commands that a server runs. Each is a process of its own, which gives all of its memory back when it ends.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use mutandis_core::process::{exit_code, interrupt};
use mutandis_core::{IoContext, Result};

/// What starts tasks, with the arguments and the environment that the server was given.
pub struct Launcher {
    program: PathBuf,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

/// Dropping it stops the command as Ctrl-C would, and waits for that.
pub struct Task(Child);

pub enum Output {
    /// A line of its standard output.
    Result(String),
    /// A line about its progress, or a note.
    Progress(String),
    /// The last of its output, with its error and the help for that. The text is empty if it had no error.
    Closed(String),
}

/// A task calls this. So it ends with its server, even after `kill -9`.
pub fn stop_when_input_ends() {
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        interrupt();
    });
}

/// A task that is started ahead of time waits here. It gets no cue if its server ends first.
pub fn gets_its_cue() -> bool {
    std::io::stdin().read_exact(&mut [0]).is_ok()
}

fn lines(stream: Option<impl Read>) -> impl Iterator<Item = String> {
    stream.into_iter().flat_map(|stream| BufReader::new(stream).lines().map_while(std::io::Result::ok))
}

impl Launcher {
    /// Call this before the project is opened, which sets its variables.
    pub fn new() -> Result<Self> {
        Ok(Self {
            program: std::env::current_exe().cannot("find", "the executable".as_ref())?,
            arguments: std::env::args_os().skip(2).filter(|argument| argument != "--stdio").collect(),
            environment: std::env::vars_os().collect(),
        })
    }

    /// Runs `command` with `format`, the server's own arguments, and `more`. `hear` is called from other threads.
    pub fn start(
        &self,
        command: [&str; 2],
        more: &[String],
        hear: impl Fn(Output) + Send + Sync + 'static,
    ) -> Result<Task> {
        self.launch(None, command, more, hear)
    }

    /// Starts a run of the project at `root`, which warms up what it can and then waits for its [cue](Task::cue).
    pub fn prepare_a_run(&self, root: &Path, hear: impl Fn(Output) + Send + Sync + 'static) -> Result<Task> {
        self.launch(Some(root), ["run", "jsonl"], &[], hear)
    }

    fn launch(
        &self,
        on_cue: Option<&Path>,
        [command, format]: [&str; 2],
        more: &[String],
        hear: impl Fn(Output) + Send + Sync + 'static,
    ) -> Result<Task> {
        // A flag that is given again wins, and no flag may follow `--`.
        let (flags, paths) =
            self.arguments.split_at(self.arguments.iter().take_while(|word| *word != "--").count());
        let mut child = Command::new(&self.program)
            .args(on_cue.into_iter().flat_map(|root| ["--on-cue".as_ref(), root]))
            .args(["--as-task", command])
            .args(flags)
            .args(["--format", format])
            .args(paths)
            .args(more)
            .env_clear()
            .envs(self.environment.clone())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .cannot("start", &self.program)?;
        let (results, messages) = (child.stdout.take(), child.stderr.take());
        std::thread::spawn(move || {
            let mut error = Vec::new();
            std::thread::scope(|scope| {
                scope.spawn(|| lines(results).for_each(|line| hear(Output::Result(line))));
                for line in lines(messages).map(|line| console::strip_ansi_codes(&line).into_owned()) {
                    match line.starts_with("error:") || !error.is_empty() {
                        true => error.push(line),
                        false => hear(Output::Progress(line)),
                    }
                }
            });
            hear(Output::Closed(error.join("\n")));
        });
        Ok(Task(child))
    }
}

impl Task {
    /// If the task has ended, its output says so.
    pub fn cue(&mut self) {
        self.0.stdin.iter_mut().for_each(|input| drop(input.write_all(b"\n")));
    }

    /// Call this once its output is closed, with the text that came with that. It fails unless the command has done its job.
    pub fn outcome(mut self, error: String) -> std::result::Result<(), String> {
        // `wait` would end the input, which the command would take for a request to stop.
        let _input = self.0.stdin.take();
        match self.0.wait().map_or(u8::MAX, exit_code) {
            _ if !error.is_empty() => Err(error),
            0..=3 => Ok(()),
            status => Err(format!("error: Mutandis ended with status {status}")),
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}
