//! What a run shows on standard error while it works: a bar on a terminal, plain lines elsewhere.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use console::style;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use mutandis_core::observer::Observer;
use mutandis_core::report::Summary;
use mutandis_core::{Judgement, Mutant, MutantId, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jsonl::Event;
use crate::{counted, human, print_aside};

const PLAIN_INTERVAL: Duration = Duration::from_secs(10);
/// A run that takes longer than this shows its first misses as it finds them.
const LONG: Duration = Duration::from_secs(20);
const EARLY_MISSES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Nothing,
    /// Each verdict also goes to standard output as a line of JSON.
    Jsonl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Every verdict too.
    Debug,
    Info,
    /// Only notes.
    Warning,
}

/// A line of progress without the time that it may start with.
pub fn without_time(line: &str) -> &str {
    line.strip_prefix('[').and_then(|rest| rest.split_once(" s] ")).map_or(line, |(_, step)| step)
}

pub struct Progress {
    level: Level,
    bar: ProgressBar,
    stream: Stream,
    tally: Mutex<Tally>,
}

struct Tally {
    /// A provisional miss has no verdict yet.
    verdicts: HashMap<MutantId, Option<Verdict>>,
    shown: usize,
    planned: usize,
    /// Of the time that is left.
    estimate: Duration,
    drawn: Instant,
}

impl Tally {
    fn new(planned: usize, estimate: Duration) -> Self {
        Self { verdicts: HashMap::new(), shown: 0, planned, estimate, drawn: Instant::now() }
    }

    /// The number judged, and a line of counts with the time left.
    fn describe(&self) -> (usize, String) {
        let done = self.verdicts.values().flatten().count();
        let provisional = self.verdicts.len() - done;
        let summary = Summary::of(self.verdicts.values().flatten().copied());
        let pending = if provisional > 0 { format!(", {provisional} provisional") } else { String::new() };
        let (noticed, unnoticed) = (summary.noticed(), summary.scored() - summary.noticed());
        (
            done,
            format!(
                "{done}/{} judged: {noticed} caught, {unnoticed} missed{pending}; {} left",
                self.planned,
                HumanDuration(self.estimate.max(Duration::from_secs(1)))
            ),
        )
    }
}

impl Progress {
    pub fn new(stream: Stream, level: Level) -> Self {
        let bar = if level == Level::Warning { ProgressBar::hidden() } else { ProgressBar::no_length() };
        bar.enable_steady_tick(Duration::from_millis(120));
        Self { level, bar, stream, tally: Mutex::new(Tally::new(0, Duration::ZERO)) }
    }

    /// Keeps the bar out of the way of `print`.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// Shows a line that another command has written to its standard error.
    pub fn relay(&self, line: &str) {
        match line.strip_prefix("note: ") {
            Some(note) => self.note(note),
            None => self.step(without_time(line)),
        }
    }

    pub fn say(&self, line: &str) {
        self.say_at(Level::Info, || line.into());
    }

    fn say_at(&self, level: Level, line: impl FnOnce() -> String) {
        if level < self.level {
            return;
        }
        self.aside(|| print_aside(&human::inert(&line())));
    }

    fn look(&self, template: &str) {
        self.bar.set_style(
            ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> "),
        );
    }

    /// A verdict that has no event is counted, and not shown.
    fn count(&self, mutant: &Mutant, verdict: Option<Verdict>, event: Option<Event>) {
        if let Some(event) = event.as_ref().filter(|_| self.stream == Stream::Jsonl) {
            self.bar.suspend(|| event.print());
        }
        let mut tally = self.tally.lock().unwrap();
        let is_new = tally.verdicts.insert(mutant.id.clone(), verdict).is_none() && event.is_some();
        let is_long = tally.planned > 0 && self.bar.elapsed() + tally.estimate > LONG;
        if is_new && is_long && verdict.is_none_or(|own| own == Verdict::Missed) && tally.shown < EARLY_MISSES
        {
            tally.shown += 1;
            let (mark, tests) = if verdict.is_none() {
                ("provisional miss:", "the tests that reach it")
            } else {
                ("miss:", "tests")
            };
            let mark = style(mark).yellow().for_stderr();
            self.say(&format!(
                "{mark} {} {tests} pass even when {}  {}",
                human::place(mutant),
                human::change(mutant),
                mutant.id
            ));
        }
        self.draw(&mut tally);
    }

    fn draw(&self, tally: &mut Tally) {
        let interval = if self.bar.is_hidden() { PLAIN_INTERVAL } else { Duration::from_millis(50) };
        if tally.planned > 0 && tally.drawn.elapsed() >= interval {
            tally.drawn = Instant::now();
            let (done, line) = tally.describe();
            self.bar.set_position(done as u64);
            if self.bar.is_hidden() { self.say(&line) } else { self.bar.set_message(line) }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Progress {
    fn step(&self, what: &str) {
        self.look("{spinner} {wide_msg}");
        self.bar.set_message(what.to_owned());
        if self.bar.is_hidden() {
            self.say(&format!("[{:>4.0} s] {what}", self.bar.elapsed().as_secs_f64()));
        }
    }

    fn note(&self, text: &str) {
        self.say_at(Level::Warning, || format!("{} {text}", style("note:").cyan().for_stderr()));
    }

    fn planned(&self, count: usize, estimate: Duration) {
        *self.tally.lock().unwrap() = Tally::new(count, estimate);
        let about = HumanDuration(estimate.max(Duration::from_secs(1)));
        let about =
            if estimate.is_zero() { String::new() } else { format!(", which should take about {about}") };
        self.step(&format!("trying {}{about}", counted(count, "mutant")));
        self.bar.set_length(count as u64);
        self.bar.set_position(0);
        self.look("[{bar:16}] {wide_msg}");
    }

    fn time_left(&self, estimate: Duration) {
        let mut tally = self.tally.lock().unwrap();
        tally.estimate = estimate;
        self.draw(&mut tally);
    }

    fn provisional(&self, mutant: &Mutant) {
        self.count(mutant, None, Some(Event::Provisional(mutant)));
    }

    fn judged(&self, mutant: &Mutant, judgement: &Judgement) {
        let tier = judgement.tier.map_or("", |own| own.name());
        self.say_at(Level::Debug, || {
            format!("{} ({tier}) {}", judgement.verdict.name(), human::listed(mutant, usize::MAX))
        });
        let mut judgement = judgement.clone();
        judgement.mask_secrets();
        let event = Event::Mutant { mutant, judgement: Some(&judgement) };
        self.count(mutant, Some(judgement.verdict), Some(event).filter(|_| !judgement.is_an_old_gap()));
    }
}
