//! The long-lived server, and its fronts for a terminal, an editor and a coding agent.

mod files;
pub mod lsp;
pub mod mcp;
pub mod task;
pub mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use mutandis_core::process::check_interrupt;
use mutandis_core::report::{Judged, Report};
use mutandis_core::{MutantId, Result};
use mutandis_report::json;

use self::files::Files;
use self::task::{Launcher, Output, Task};
use crate::arguments::Target;
use crate::project::Project;

/// An editor saves a file in several steps, and git writes many files at once.
const SETTLING: Duration = Duration::from_millis(40);

/// Keeps the verdicts of a project up to date with its files. `Own` is what the front sends to itself from other threads.
pub struct Server<Own> {
    pub project: Project,
    pub launcher: Launcher,
    files: Files,
    /// When to look at the files, if any has been touched.
    due: Option<Instant>,
    /// The run in progress, and how many there have been.
    run: Option<Task>,
    runs: usize,
    /// The run after it, which waits for a save.
    next_run: Option<Task>,
    /// The last report's misses. Each says whether the front has been told since that it is fixed.
    misses: HashMap<MutantId, bool>,
    sender: Sender<Message<Own>>,
    messages: Receiver<Message<Own>>,
}

enum Message<Own> {
    Touched,
    /// From the run with this number.
    Output(usize, Output),
    Own(Own),
}

pub enum Event<Own> {
    /// A run has begun, and has taken the place of any that the files had outdated. Each but the first names a changed file.
    Began(Option<String>),
    /// A line about the run's progress, or a note.
    Progress(String),
    /// One of the run's lines of JSON, with its mutant if that was a miss until now.
    Line(String, Option<Box<Judged>>),
    /// The run's report, or its error.
    Ended(std::result::Result<Box<Report>, String>),
    Own(Own),
}

impl<Own: Send + 'static> Server<Own> {
    pub fn open(target: Target) -> Result<Self> {
        let (launcher, project) = (Launcher::new()?, Project::open(target)?);
        let (sender, messages) = channel();
        let touched = sender.clone();
        let files = Files::watch(move || drop(touched.send(Message::Touched)))?;
        let (due, misses) = (Some(Instant::now()), HashMap::new());
        let mut server = Self {
            project,
            launcher,
            files,
            due,
            run: None,
            runs: 0,
            next_run: None,
            misses,
            sender,
            messages,
        };
        let _ = server.take_report();
        Ok(server)
    }

    /// What it is given comes back as an event.
    pub fn mailbox(&self) -> impl Fn(Own) + Send + Sync + use<Own> {
        let sender = self.sender.clone();
        move |own| drop(sender.send(Message::Own(own)))
    }

    /// It fails once the server is interrupted.
    pub fn next(&mut self) -> Result<Event<Own>> {
        loop {
            check_interrupt()?;
            if self.due.take_if(|due| *due <= Instant::now()).is_some()
                && let Some(file) = self.files.changed(&self.project)?
            {
                return self.begin().map(|()| Event::Began((self.runs > 1).then_some(file)));
            }
            let patience = self.due.map_or(SETTLING * 3, |due| due.saturating_duration_since(Instant::now()));
            match self.messages.recv_timeout(patience) {
                // A file that is written all the time must not keep the others from being looked at.
                Ok(Message::Touched) => drop(self.due.get_or_insert(Instant::now() + SETTLING)),
                Ok(Message::Own(own)) => return Ok(Event::Own(own)),
                Ok(Message::Output(run, output)) if run == self.runs => return Ok(self.hear(output)),
                Ok(Message::Output(run, Output::Closed(_))) if run > self.runs => self.next_run = None,
                Ok(Message::Output(..)) | Err(_) => {}
            }
        }
    }

    fn begin(&mut self) -> Result<()> {
        self.run = None;
        let run = self.next_run.take().map_or_else(|| self.prepare_the_next_run(), Ok)?;
        self.runs += 1;
        self.run.insert(run).cue();
        Ok(())
    }

    fn prepare_the_next_run(&self) -> Result<Task> {
        let (sender, run) = (self.sender.clone(), self.runs + 1);
        self.launcher
            .prepare_a_run(&self.project.root, move |output| drop(sender.send(Message::Output(run, output))))
    }

    fn hear(&mut self, output: Output) -> Event<Own> {
        match output {
            Output::Progress(line) => Event::Progress(line),
            Output::Result(line) => {
                let noticed = serde_json::from_str(&line)
                    .ok()
                    .filter(|judged: &Judged| judged.judgement.verdict.is_noticed());
                let is_news = |judged: &Judged| {
                    self.misses
                        .get_mut(&judged.mutant.id)
                        .is_some_and(|is_told| !std::mem::replace(is_told, true))
                };
                let fixed = noticed.filter(is_news).map(Box::new);
                Event::Line(line, fixed)
            }
            Output::Closed(error) => {
                let outcome = self.run.take().map_or(Ok(()), |run| run.outcome(error));
                self.next_run = self.prepare_the_next_run().ok();
                Event::Ended(
                    outcome.and_then(|()| self.take_report().map_err(|error| format!("error: {error}"))),
                )
            }
        }
    }

    fn take_report(&mut self) -> Result<Box<Report>> {
        let mut report = json::load(&self.project.settings.output)?;
        let misses = report.mutants.iter().filter(|judged| judged.judgement.verdict.is_unnoticed());
        let misses = misses.map(|judged| (judged.mutant.id.clone(), false)).collect();
        // A run that was outdated may have fixed a miss that is back.
        let told: HashSet<MutantId> = std::mem::replace(&mut self.misses, misses)
            .into_iter()
            .filter(|miss| miss.1)
            .map(|miss| miss.0)
            .collect();
        if let Some(news) = &mut report.news {
            news.new.extend(told.into_iter().filter(|id| self.misses.contains_key(id)));
        }
        Ok(Box::new(report))
    }
}
