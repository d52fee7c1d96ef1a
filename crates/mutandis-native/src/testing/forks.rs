//! Running the beginning of a suite's only program once, and not for each mutant.
//!
//! The program runs unmutated and watches every site. It pauses where the next mutant would first change a value. Up to
//! there a mutated run would have done just the same, so the trial is a fork of the paused program with the mutant on.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use mutandis_core::footprint::Footprint;
use mutandis_core::{Error, IoContext, Result};

use super::files::Changes;
use super::plan::Start;
use super::runner::{Exit, Launched, Limits, Pause};
use super::state::Mark;
use super::worker::NativeWorker;
use crate::build::SWITCH;
use crate::switch::{MOST_HITS, Mode, Word};

/// A beginning that takes less than this is quicker to repeat, and a stretch this short is not worth another pause.
const WORTHWHILE: Duration = Duration::from_millis(3);
/// The program is started again for a mutant that it has passed, if that happens this often in a row.
const PASSED_BY: u32 = 3;
/// Unmutated forks may take this part of the time that mutated ones take.
const CONTROL_SHARE: u32 = 8;

#[derive(Default)]
pub struct Forks {
    point: Option<Point>,
    /// The stretch of the program in which forks are not tried, since the last pause there was unfit for one.
    unfit: Range<Duration>,
    passed_by: u32,
    /// The mutant of the last fork, if that has failed.
    failed: Option<usize>,
    /// The time of the paused program's mutated forks, and that of its unmutated ones.
    in_trials: Duration,
    in_controls: Duration,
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
    /// A fork from here has passed.
    has_passed: bool,
}

impl Forks {
    /// Whether the paused program has one of these paths open, and so would not find it as it has left it.
    pub fn holds_any(&self, changes: &Changes) -> bool {
        self.point.iter().flat_map(|point| &point.held).any(|path| changes.contains_key(path))
    }

    /// Each stretch is twice as long as the last, so a program that is never fit is started only a few times.
    fn skip_from(&mut self, time: Duration, is_for_good: bool) {
        let length = (self.unfit.end - self.unfit.start).saturating_mul(2).max(WORTHWHILE);
        self.unfit = time..if is_for_good { Duration::MAX } else { time.saturating_add(length) };
    }
}

impl NativeWorker<'_> {
    /// Runs `start` with the mutant on, as a fork. Gives nothing if only a real run will do. The copy must be as it was built.
    ///
    /// All forks share one beginning, which may have gone wrong by chance. So a failure is repeated in a real run, and
    /// unmutated forks show now and then that a fork can pass.
    pub(super) fn fork(
        &mut self,
        mutant: usize,
        start: &Start,
        limits: Limits,
        has_failed: impl Fn(&Launched) -> bool,
    ) -> Result<Option<Launched>> {
        if self.forks.failed == Some(mutant) || !self.pause_for(mutant, start, limits)? {
            return Ok(None);
        }
        let has_ended_well =
            |launched: &Launched| matches!(launched.exit, Exit::Status(_)) && !has_failed(launched);
        let point = self.forks.point.as_ref().expect("the program is paused");
        let (files, time, mut has_passed) = (point.files.clone(), point.time, point.has_passed);
        self.entered_before = Some(point.entered.clone());
        // The beginning counts toward a test's own time limit.
        let rest = Limits { clock: limits.clock.map(|clock| clock.saturating_sub(time)), ..limits };
        let mut launched = self.fork_with(&files, rest)?;
        self.forks.in_trials += launched.as_ref().map_or(Duration::ZERO, |launched| launched.duration);
        self.forks.failed = launched.as_ref().filter(|launched| has_failed(launched)).map(|_| mutant);
        let is_affordable = self.forks.in_controls * CONTROL_SHARE < self.forks.in_trials;
        if self.forks.failed.is_some() && !has_passed && is_affordable {
            self.with_switch(|switch| switch.turn(&[mutant], Mode::Off))?;
            let control = self.fork_with(&files, Limits { clock: limits.clock, ..Limits::default() })?;
            self.with_switch(|switch| switch.turn(&[mutant], Mode::On))?;
            self.forks.in_controls += control.as_ref().map_or(Duration::ZERO, |control| control.duration);
            has_passed = control.is_some_and(|control| has_ended_well(&control));
            launched.take_if(|_| !has_passed);
        }
        has_passed |= launched.as_ref().is_some_and(has_ended_well);
        self.forks.point.iter_mut().for_each(|point| point.has_passed = has_passed);
        if launched.is_none() {
            self.forks.skip_from(Duration::ZERO, true);
            self.give_up()?;
        }
        Ok(launched)
    }

    fn fork_with(&mut self, files: &Changes, limits: Limits) -> Result<Option<Launched>> {
        let is_ready = self.go_back_to(&Mark { inside: files.clone(), ..Mark::default() })?;
        if is_ready { self.runner()?.fork(limits) } else { Ok(None) }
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
            (self.forks.in_trials, self.forks.in_controls) = Default::default();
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
            && !self.state.take_unseen_use(&self.switch)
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
        let entered = entered.slots().chain(earlier.iter().flat_map(|point| point.entered.slots())).collect();
        self.forks.point =
            Some(Point { site: mutant, time, files: mark.inside, entered, held, has_passed: false });
        Ok(())
    }
}
