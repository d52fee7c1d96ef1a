//! The JVMs that a worker keeps running between trials, one for each of the suites that it has used last.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use mutandis_core::agent::Agent;
use mutandis_core::worker::Trial;

/// How many suites keep a warm JVM in one worker.
pub const WARM_PROCESSES: usize = 3;
const SLOWEST_REWIND: Duration = Duration::from_secs(10);

pub struct Jvm {
    pub agent: Agent,
    /// Whether its heap is smaller than the build's.
    pub is_cramped: bool,
}

#[derive(Default)]
pub struct WarmJvms {
    /// Each with the index of its suite. The most recently used comes last.
    running: Vec<(usize, Jvm)>,
    /// The suites whose tests have left something in a JVM since the last rewind, whether or not that still runs.
    changed: HashSet<usize>,
}

impl WarmJvms {
    pub fn take(&mut self, suite: usize) -> Option<Jvm> {
        let at = self.running.iter().position(|(holder, _)| *holder == suite)?;
        Some(self.running.remove(at).1)
    }

    /// Whether a new JVM for this suite would lack something that its earlier tests have left.
    pub fn has_changed(&self, suite: usize) -> bool {
        self.changed.contains(&suite)
    }

    /// For a JVM that has ended in a trial.
    pub fn note_change(&mut self, suite: usize) {
        self.changed.insert(suite);
    }

    /// For a JVM that has just run a trial.
    pub fn give_back(&mut self, suite: usize, jvm: Jvm) {
        self.changed.extend((!jvm.agent.state.is_undone).then_some(suite));
        self.running.extend(jvm.agent.is_usable().then_some((suite, jvm)));
        self.running.drain(..self.running.len().saturating_sub(WARM_PROCESSES));
    }

    /// Ends those that cannot go back to their start.
    pub fn rewind(&mut self) {
        let (changed, request) =
            (std::mem::take(&mut self.changed), Trial::unmutated_suite(&[], SLOWEST_REWIND));
        self.running.retain_mut(|(suite, Jvm { agent, .. })| {
            !changed.contains(suite)
                || agent.try_out(&request, "rewind", Instant::now() + SLOWEST_REWIND, &mut Vec::new()).is_ok()
                    && agent.state.is_undone
        });
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }
}
