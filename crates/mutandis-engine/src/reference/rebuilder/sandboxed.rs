//! Running a rebuilder's attempts in its sandbox, so that the sandbox never decides a verdict.

use std::sync::Arc;
use std::time::Duration;

use mutandis_core::backend::{Reading, Workdir};
use mutandis_core::sandbox::{Access, Method};
use mutandis_core::{Mutant, Result, SourceFile};

use super::{Attempt, Rebuilder, Step};
use crate::pool::Concurrency;

impl Rebuilder<'_> {
    /// Builds and tests the unmutated project, with no limit on the time.
    pub fn baseline(&mut self) -> Result<Attempt> {
        self.sealed(&[], None, self.job.workspace.concurrency_for_outside_writes())
    }

    pub(crate) fn attempt(
        &mut self,
        mutant: Option<&Mutant>,
        clock: Duration,
        concurrency: Concurrency,
    ) -> Result<Attempt> {
        let edited = mutant.map(|mutant| self.job.edited(mutant)).transpose()?;
        self.attempt_fairly(edited.as_slice(), clock, concurrency)
    }

    /// A result that the sandbox may have changed is tried in another way, or else is read as [`Reading::Broken`].
    pub(super) fn attempt_fairly(
        &mut self,
        files: &[SourceFile],
        clock: Duration,
        concurrency: Concurrency,
    ) -> Result<Attempt> {
        let sandbox = Arc::clone(&self.workdir.sandbox);
        let checked = |attempt: Attempt| {
            let evidence = if attempt.has_passed() { String::new() } else { attempt.evidence() };
            let cause = sandbox.interference(&attempt.outside, &evidence);
            (attempt, cause)
        };
        let mut attempt = self.sealed(files, Some(clock), concurrency)?;
        if attempt.outside.was_held_back {
            self.end_daemons();
            attempt = self.sealed(files, Some(clock), Concurrency::Alone)?;
        }
        let (mut attempt, mut cause) = checked(attempt);
        let guard = |rebuilder: &mut Self| {
            // The guard lets a mutant change only the files that it has seen the unmutated tests change.
            if !std::mem::replace(&mut rebuilder.has_shown_the_guard, true) {
                rebuilder.sealed(&[], None, Concurrency::Alone)?;
            }
            rebuilder.sealed(files, Some(clock), Concurrency::Alone).map(checked)
        };
        if let Some(guarded) = cause.as_ref().and_then(|_| self.without_its_view(guard)) {
            (attempt, cause) = guarded?;
        }
        let Some(cause) = cause else { return Ok(attempt) };
        let output =
            format!("{cause}, so its result says nothing about the mutant; judge it by hand, and ignore it");
        Ok(Attempt { reading: Some(Reading::Broken), was_building: false, output, ..attempt })
    }

    /// Only unmutated code runs without a clock.
    pub(super) fn sealed(
        &mut self,
        files: &[SourceFile],
        clock: Option<Duration>,
        concurrency: Concurrency,
    ) -> Result<Attempt> {
        self.job.workspace.with_concurrency(concurrency, |access| {
            self.workdir.sandbox.begin(if clock.is_none() { Access::Baseline } else { access });
            let attempt = self.attempt_with(files, clock);
            let outside = self.workdir.sandbox.end();
            Ok(Attempt { outside, ..attempt? })
        })
    }

    /// Gives nothing if the rebuilder has no view, or no other sandbox. A daemon stays in the sandbox that it started in.
    fn without_its_view<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let sandbox =
            Some(Arc::clone(&self.workdir.sandbox)).filter(|sandbox| sandbox.method() == Method::View)?;
        sandbox.without_its_view(|| {
            self.end_daemons();
            let result = work(self);
            self.end_daemons();
            result
        })
    }

    pub fn end_daemons(&mut self) {
        self.daemons.clear();
    }

    /// Call this once the unmutated project has failed in the view.
    pub fn passes_only_without_its_view(&mut self) -> Result<bool> {
        let guarded = self.without_its_view(|rebuilder| rebuilder.sealed(&[], None, Concurrency::Alone));
        Ok(guarded.transpose()?.is_some_and(|attempt| attempt.has_passed()))
    }

    /// Runs the same commands in the user's own folder, which the sandbox keeps as it is. Gives nothing if the sandbox
    /// cannot do that, or can only by refusing the commands' writes.
    pub fn passes_in_the_projects_folder(&mut self) -> Result<Option<bool>> {
        if !self.job.workspace.policy().protects_the_project() {
            return Ok(None);
        }
        self.job.observer.step("checking whether the same happens in the project's own folder");
        self.end_daemons();
        let Workdir { project, origin, sandbox, .. } = &self.workdir;
        let moved = |text: &str| text.replace(&*project.to_string_lossy(), &origin.to_string_lossy());
        // A library of ours may be what fails the tests. The other variables keep build daemons private.
        let variables = || self.environment.iter().filter(|(name, _)| name != "LD_PRELOAD").cloned();
        let passes = |step| {
            // Maven is told never to fail, so its exit status says nothing.
            let build = self.detected.as_ref().filter(|_| matches!(step, Step::Detected(_)));
            let (Step::Users(mut invocation) | Step::Detected(mut invocation)) = step;
            invocation.folder = moved(&invocation.folder.to_string_lossy()).into();
            for word in invocation.arguments.iter_mut().chain([&mut invocation.program]) {
                *word = moved(&word.to_string_lossy()).into();
            }
            let finished = self.workdir.confine(invocation).envs(variables()).run(None)?;
            Ok(finished.succeeded()
                && build.is_none_or(|build| matches!(build.read(&finished), Reading::Passed { .. })))
        };
        self.job.workspace.with_concurrency(Concurrency::Alone, |_| {
            sandbox.begin(Access::Baseline);
            let passed = self
                .compile_step(None)
                .map_or(Ok(true), passes)
                .and_then(|built| Ok(built && passes(self.test_step()?)?));
            let refused = sandbox.end().refused;
            passed.map(|passed| (passed || refused.is_empty()).then_some(passed))
        })
    }
}
