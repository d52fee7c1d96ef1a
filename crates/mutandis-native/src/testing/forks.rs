//! Running the beginning of a suite's only program once, and not for each mutant.
//!
//! The program runs unmutated and watches every site. It pauses where the next mutant would first change a value. Up to
//! there a mutated run would have done just the same, so the trial is a fork of the paused program with the mutant on.
//!
//! All forks share one beginning, which may have gone wrong by chance. So a fork's failure counts only if a new process
//! fails too.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use mutandis_core::footprint::Footprint;
use mutandis_core::{Error, IoContext, Result};

use super::command::Attempt;
use super::ending::Ending;
use super::files::Changes;
use super::plan::{Start, Test};
use super::runner::{Launched, Limits, Pause};
use super::state::Mark;
use super::worker::NativeWorker;
use crate::build::SWITCH;
use crate::switch::{MOST_HITS, Mode, Word};

/// A beginning that takes less than this is quicker to repeat, and a stretch this short is not worth another pause.
const WORTHWHILE: Duration = Duration::from_millis(3);
/// The program is started again for a mutant that it has passed, if that happens this often in a row.
const PASSED_BY: u32 = 3;

#[derive(Default)]
pub struct Forks {
    point: Option<Point>,
    /// The stretch of the program in which forks are not tried, since the last pause there was unfit for one.
    unfit: Range<Duration>,
    passed_by: u32,
    /// How many trials that could be forks have passed, and for how long the others ran after their mutants' first changes.
    passes: u32,
    in_failures: Duration,
}

/// Where the program is paused.
struct Point {
    site: usize,
    /// How far into the program that was in the trace.
    time: Duration,
    files: Changes,
    entered: Footprint,
    /// The paths that it has open.
    held: Vec<PathBuf>,
}

impl Forks {
    /// Whether the paused program has one of these paths open, and so would not find it as it has left it.
    pub fn holds_any(&self, changes: &Changes) -> bool {
        self.point.iter().flat_map(|point| &point.held).any(|path| changes.contains_key(path))
    }

    /// Notes a trial that could be a fork, and for how long it ran after its mutant's first change.
    fn note(&mut self, has_failed: bool, rest: Duration) {
        self.passes += u32::from(!has_failed);
        self.in_failures += if has_failed { rest } else { Duration::ZERO };
    }

    /// Whether forks after this `beginning` are likely to pay, where each failure needs a real run of the whole program.
    /// A fork that passes saves the beginning, and one that fails has wasted the rest.
    fn would_pay(&self, beginning: Duration) -> bool {
        beginning.saturating_mul(self.passes + 1) > self.in_failures
    }

    /// Each stretch is twice as long as the last, so a program that is never fit is started only a few times.
    fn skip_from(&mut self, time: Duration, is_for_good: bool) {
        let length = (self.unfit.end - self.unfit.start).saturating_mul(2).max(WORTHWHILE);
        self.unfit = time..if is_for_good { Duration::MAX } else { time.saturating_add(length) };
    }
}

impl NativeWorker<'_> {
    /// Runs all of `test` with the mutant on, as a fork where that will do. The copy must be as it was built.
    pub(super) fn fork_or_launch(
        &mut self,
        attempt: &Attempt,
        mutant: usize,
        test: &Test,
        start: Start,
        limits: Limits,
    ) -> Result<std::result::Result<Launched, String>> {
        // Watching has slowed the trace down.
        let pace = self.program.usual_time(0, test).div_duration_f64(test.duration).min(1.0);
        let beginning = self.program.first_change(mutant).mul_f64(pace);
        let has_failed = |launched: &Launched| {
            launched.ending(test, None).is_none_or(|ending| !attempt.failures(&ending).is_empty())
        };
        // Only a mutant's first trials are impatient. The others are to repeat a failure.
        let would_pay =
            test.framework.is_some() || attempt.trial.is_impatient && self.forks.would_pay(beginning);
        let forked = if would_pay { self.fork(mutant, &start, limits)? } else { None };
        let Some(forked) = forked else {
            return Ok(self
                .launch(attempt, start, limits)?
                .inspect(|real| self.forks.note(has_failed(real), real.duration.saturating_sub(beginning))));
        };
        self.forks.note(has_failed(&forked), forked.duration);
        if !has_failed(&forked) || self.fails_alone_too(attempt, test, &forked, &start, limits)? {
            return Ok(Ok(forked));
        }
        self.undo_all()?;
        self.entered_before = None;
        self.with_switch(|switch| switch.take_hits(mutant))?;
        let real = self.launch(attempt, start, limits)?;
        if real.as_ref().is_ok_and(|real| matches!(real.ending(test, None), Some(Ending::Passed))) {
            self.forks.skip_from(Duration::ZERO, true);
        }
        Ok(real)
    }

    /// Whether the case that has failed in a fork also fails alone in a new process, where it passes unmutated.
    fn fails_alone_too(
        &mut self,
        attempt: &Attempt,
        test: &Test,
        forked: &Launched,
        start: &Start,
        limits: Limits,
    ) -> Result<bool> {
        let (Some(framework), Some(ending)) = (test.framework, forked.ending(test, None)) else {
            return Ok(false);
        };
        let [failed] = attempt.failures(&ending)[..] else { return Ok(false) };
        let name = &failed.failure.name;
        if !test.cases.iter().any(|case| case.name == *name && case.passes_alone) {
            return Ok(false);
        }
        self.undo_all()?;
        let arguments = [start.arguments.clone(), framework.filter(&[name])].concat();
        let alone = self.launch(attempt, Start { arguments, ..start.clone() }, limits)?;
        Ok(matches!(alone.ok().and_then(|alone| alone.ending(test, Some(name))), Some(Ending::Failed(_))))
    }

    /// Gives nothing if only a real run will do.
    fn fork(&mut self, mutant: usize, start: &Start, limits: Limits) -> Result<Option<Launched>> {
        if !self.pause_for(mutant, start, limits)? {
            return Ok(None);
        }
        let point = self.forks.point.as_ref().expect("the program is paused");
        let (mark, entered) =
            (Mark { inside: point.files.clone(), ..Mark::default() }, point.entered.clone());
        // The beginning counts toward a test's own time limit.
        let rest = Limits { clock: limits.clock.map(|clock| clock.saturating_sub(point.time)), ..limits };
        let launched = if self.go_back_to(&mark)? { self.runner()?.fork(rest)? } else { None };
        self.entered_before = launched.as_ref().map(|_| entered);
        if launched.is_none() {
            self.forks.skip_from(Duration::ZERO, true);
            self.give_up()?;
        }
        Ok(launched)
    }

    /// Says whether the program is now paused at a point before which the mutant has changed nothing.
    fn pause_for(&mut self, mutant: usize, start: &Start, limits: Limits) -> Result<bool> {
        let time = self.program.first_change(mutant);
        if time < WORTHWHILE || self.forks.unfit.contains(&time) {
            return Ok(false);
        }
        let has_paused = self.runner()?.has_paused;
        self.forks.point.take_if(|_| !has_paused);
        let changes = self.with_switch(|switch| switch.watched(mutant))?.changes();
        if let Some(point) = &self.forks.point {
            let has_passed = changes > u64::from(point.site == mutant);
            self.forks.passed_by = if has_passed { self.forks.passed_by + 1 } else { 0 };
            if (1..PASSED_BY).contains(&self.forks.passed_by) {
                return Ok(false);
            }
            self.forks.point.take_if(|_| has_passed);
        }
        let is_near = |point: &Point| point.site == mutant || time < point.time + WORTHWHILE;
        if !self.forks.point.as_ref().is_some_and(is_near) {
            self.advance(mutant, time, start, limits)?;
        }
        Ok(self.forks.point.is_some())
    }

    fn give_up(&mut self) -> Result<()> {
        self.forks.point = None;
        self.runner()?.end_the_paused()?;
        self.undo_all()
    }

    fn undo_all(&mut self) -> Result<()> {
        let is_undone = self.go_back_to(&Mark::default())?;
        is_undone
            .then_some(())
            .ok_or_else(|| Error::unsupported("what its test program has written cannot be undone"))
    }

    /// Lets the paused program, or else a new one, run until the mutant would first change a value.
    fn advance(&mut self, mutant: usize, time: Duration, start: &Start, limits: Limits) -> Result<()> {
        let (earlier, path) = (self.forks.point.take(), self.workdir.home.join(SWITCH));
        let earlier = earlier.filter(|point| self.state.files.show(&point.files).is_ok());
        if earlier.is_none() {
            self.show(&Changes::new())?;
            self.runner()?.end_the_paused()?;
            self.with_switch(|switch| switch.take_watched())?;
        }
        let runner = self.runner()?.process;
        let set = |mode: Mode, is_watching: bool, worker: &Self| {
            worker.switch.turn(&[mutant], mode)?;
            worker.switch.set(Word::Runner, runner as u64)?;
            worker.switch.set(Word::Watching, is_watching.into())?;
            // Only a site's first change matters there.
            worker.switch.set(Word::MostHits, if is_watching { 0 } else { MOST_HITS })
        };
        set(Mode::Pause, true, self).cannot("use", &path)?;
        let limits = Limits { clock: limits.clock, ..Limits::default() };
        let pause = self.runner()?.advance(earlier.is_none().then(|| start.clone()), limits);
        set(Mode::On, false, self).cannot("use", &path)?;
        let (pause, mark) = (pause?, self.mark()?);
        let is_in_sight = self.with_switch(|switch| switch.watched(mutant))?.changes() == 1
            && mark.outside.is_empty()
            && !self.state.take_unseen_use()
            && !self.runner()?.has_leftovers();
        let held = match pause {
            // A file that the program has made is made anew for each fork, so it would not be the one that is open.
            Pause::Fit(held) if is_in_sight && !held.iter().any(|path| mark.inside.contains_key(path)) => {
                held
            }
            pause => {
                self.forks.skip_from(time, !is_in_sight || matches!(pause, Pause::Over));
                return self.give_up();
            }
        };
        if self.forks.unfit.end <= time {
            self.forks.unfit = Range::default();
        }
        let entered = self.with_switch(|switch| switch.entered())?;
        let entered = Footprint::joined(Some(&entered), earlier.as_ref().map(|point| &point.entered))
            .unwrap_or(entered);
        self.forks.point = Some(Point { site: mutant, time, files: mark.inside, entered, held });
        Ok(())
    }
}
