//! Searches, which are trials that only look for a test that fails.

use std::slice;
use std::time::Instant;

use mutandis_core::Result;
use mutandis_core::worker::{Isolation, Outcome, Ran, Setting, State, TestKey, Tests, Trial};

use super::PythonWorker;
use super::servers::{Stage, Warmth};

impl PythonWorker<'_, '_> {
    pub(super) fn search(&mut self, trial: &Trial, tests: &[TestKey]) -> Result<Ran> {
        let ran = match self.imitate(trial)? {
            Some(ran) => ran,
            None => match self.stage_of(trial)? {
                Stage::Collected => self.search_warm(trial, tests)?,
                stage => self.run_at(stage, trial)?,
            },
        };
        if let (Outcome::Looped | Outcome::Stalled, Some(test)) = (&ran.outcome, ran.tests.last())
            && tests.contains(test)
            && !self.times_apart.contains_key(test)
        {
            self.time_apart(test, trial)?;
            self.must_repeat = true;
        }
        Ok(ran)
    }

    /// A search sets a test aside by its time in the trace. That is too soon if the test must first do what earlier ones
    /// had left done there. So the first such stop only has the test timed, unmutated and with nothing before it.
    fn time_apart(&mut self, test: &TestKey, search: &Trial) -> Result<()> {
        let stage = self.servers.last().expect("the search had a server").stage;
        self.cool_down(Warmth::Prepared);
        let (tests, started) = (Tests::Listed(slice::from_ref(test)), Instant::now());
        let ran = self.run_at(stage, &Trial { mutants: &[], tests, is_impatient: false, ..*search })?;
        self.times_apart.insert(test.clone(), ran.outcome.has_passed().then(|| started.elapsed()));
        Ok(())
    }

    /// Serves a warm search for a mutant of load time. If the warm process cannot, the search passes with no hits.
    fn imitate(&mut self, trial: &Trial) -> Result<Option<Ran>> {
        let program = self.program;
        let (&[mutant], Isolation::Warm) = (trial.mutants, trial.isolation) else { return Ok(None) };
        if !program.traced.lock().unwrap().imitated.contains(&mutant) {
            return Ok(None);
        }
        let (path, source) =
            (self.path_of(program.entries[mutant].file), &program.job.sources[program.entries[mutant].file]);
        if self.stage_for(&[], true)? != Stage::Collected || !self.server(Stage::Collected)?.has_loaded(&path)
        {
            let state = State { is_undone: true, ..State::default() };
            let (outcome, setting) = (Outcome::Passed(Vec::new()), Setting::of(Isolation::Warm));
            return Ok(Some(Ran { outcome, tests: Vec::new(), setting, state, entered: None }));
        }
        // What the preparing trials have made from the module's values would hide the mutant.
        let was_prepared = self.server(Stage::Collected)?.warmth == Warmth::Prepared;
        self.cool_down(Warmth::Prepared);
        let agent = &mut self.server(Stage::Collected)?.agent;
        agent.say("site", &mutant.to_string());
        agent.say("imitated", &path.to_string_lossy());
        agent.say("text", source.edited(&[program.job.mutants[mutant]]).trim_start_matches('\u{feff}'));
        let mut ran = self.run_at(Stage::Collected, &Trial { mutants: &[], ..*trial })?;
        ran.state.is_undone &= !was_prepared;
        Ok(Some(ran))
    }

    /// The tests that need the edit on disk go last, since the process cannot be used again after those.
    fn search_warm(&mut self, trial: &Trial, tests: &[TestKey]) -> Result<Ran> {
        let (first, last): (Vec<TestKey>, Vec<TestKey>) = {
            let traced = self.program.traced.lock().unwrap();
            tests.iter().cloned().partition(|test| traced.self_contained.contains(test))
        };
        if first.is_empty() || last.is_empty() {
            return self.run_at(Stage::Collected, trial);
        }
        let before = self.run_at(Stage::Collected, &Trial { tests: Tests::Listed(&first), ..*trial })?;
        let Outcome::Passed(earlier_hits) = before.outcome else { return Ok(before) };
        let mut ran = self.run_at(Stage::Collected, &Trial { tests: Tests::Listed(&last), ..*trial })?;
        if let Outcome::Passed(hits) = &mut ran.outcome {
            hits.extend(earlier_hits);
        }
        ran.tests.splice(..0, before.tests);
        ran.state.is_undone &= before.state.is_undone;
        Ok(ran)
    }
}
