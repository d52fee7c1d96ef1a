//! A baseline without the build's own runner. Workers run the classes that it chose last time, with all tests that they have now.

use std::collections::HashSet;
use std::path::Path;

use mutandis_core::process::{Channel, Received, gist};
use mutandis_core::{Error, IoContext, Result, secrets};
use serde::{Deserialize, Serialize};

use super::fork::Fork;
use super::{Observation, ObservationJob};
use crate::build::description::Record;
use crate::worker::suite::{self, Suite};

const FRAMEWORKS: [&str; 2] = ["JUnit4", "JUnitPlatform"];
const VARIABLE: &str = "environment";
/// A variable that the tests have just as Mutandis has it. Its value may be private, so it is not kept.
const INHERITED: &str = "inherited";

/// For each suite, what was observed of its first JVM, and its plans.
#[derive(Serialize, Deserialize)]
pub struct StandIn(Vec<(Record, Vec<Record>)>);

impl StandIn {
    /// It is absent unless the runner takes each class whole, and the workers have replayed all that it did.
    pub fn after(observation: &Observation) -> Option<Self> {
        let Observation { suites, trace, needs_the_runner, .. } = observation;
        let is_plain = |suite: &Suite| {
            suite.record.one("framework").is_ok_and(|name| FRAMEWORKS.contains(&name))
                && suite.plans.iter().all(|plan| plan.all("passedOver").eq(["0"]))
        };
        let without_ours = |(key, value): &(String, String)| match value.split_once('=') {
            Some((name, text)) if key == VARIABLE && std::env::var(name).is_ok_and(|ours| ours == text) => {
                (INHERITED.to_owned(), name.to_owned())
            }
            _ => (key.clone(), value.clone()),
        };
        let kept =
            |suite: &Suite| (Record(suite.record.0.iter().map(without_ours).collect()), suite.plans.clone());
        let stand_in = Self(suites.iter().map(kept).collect());
        // A build may give its tests a password from the user's own settings.
        let has_a_secret = |(record, plans): &(Record, Vec<Record>)| {
            let settings = plans.iter().flat_map(|plan| plan.all("SETTING"));
            record.0.iter().map(|(_, value)| value.as_str()).chain(settings).any(secrets::seems_to_hold_one)
        };
        let is_replayed =
            trace.unreplayed.is_empty() && trace.cold.failures.is_empty() && suites.iter().all(is_plain);
        (!needs_the_runner && is_replayed && !stand_in.0.iter().any(has_a_secret)).then_some(stand_in)
    }

    /// Traces the tests in the built copy, with one JVM for each that the build started. `classes` are those that have been compiled
    /// since. Gives the forks, and what they have printed.
    pub(super) fn run(
        self,
        job: ObservationJob,
        folder: &Path,
        classes: &[String],
    ) -> Result<(Vec<Fork>, String)> {
        let (mut forks, mut output, mut reports) = (Vec::new(), String::new(), Record::default());
        for (mut record, plans) in self.0 {
            let ours = record
                .all(INHERITED)
                .filter_map(|name| Some(format!("{name}={}", std::env::var(name).ok()?)));
            record.add(VARIABLE, Vec::from_iter(ours));
            record.0.retain(|(key, _)| key != INHERITED && key != "milliseconds");
            let adapter = suite::adapter(&record, job.cache)?;
            let mut suite = Suite::new(record.clone(), &adapter);
            suite.plans = plans;
            let mut invocation = suite.invocation(job.built, job.built, &folder.join("suite"))?;
            invocation.arguments.splice(..0, suite.watching_option(job.built, job.built).map(Into::into));
            for number in 0..suite.plans.len() {
                let folder = folder.join(format!("fork-{}", forks.len()));
                std::fs::create_dir(&folder).cannot("create", &folder)?;
                let mut jvm = Channel::open(&invocation)?;
                jvm.send(["fork", &number.to_string()]);
                jvm.send(["folder", &folder.to_string_lossy()]);
                classes.iter().for_each(|class| jvm.send(["class", class]));
                jvm.send(["go", "stand-in"]);
                while matches!(jvm.receive(None)?, Received::Message(fields) if fields != ["passed"]) {}
                output += &jvm.close();
                let report = Record::read(&folder.join("classes"));
                reports.0.extend(
                    report
                        .map_err(|_| {
                            Error::unsupported(format!("its tests run otherwise: {}", gist(&output)))
                        })?
                        .0,
                );
                forks.push(Fork::new(folder, record.clone(), Ok(adapter.clone())));
            }
        }
        let [ran, plain, passed_over] =
            ["ran", "plain", "passedOver"].map(|key| HashSet::<_>::from_iter(reports.all(key)));
        let is_known =
            |class: &str| ran.contains(class) || plain.contains(class) && !passed_over.contains(class);
        match classes.iter().find(|class| !is_known(class)) {
            Some(class) => {
                Err(Error::unsupported(format!("only the build can tell whether it runs {class}")))
            }
            None => Ok((forks, output)),
        }
    }
}
