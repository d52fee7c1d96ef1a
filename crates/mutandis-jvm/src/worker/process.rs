//! The client of one test JVM.

use std::time::{Duration, Instant};

use mutandis_core::process::{Channel, Invocation, Received, gist};
use mutandis_core::worker::{Failure, Hits, Outcome, Pass, TestKey, TracedTest, Trial};
use mutandis_core::{Error, Result};

const SLOWEST_START: Duration = Duration::from_secs(120);

pub struct TestProcess {
    channel: Channel,
    pub suite: usize,
}

/// A key names its suite, since two modules may have tests of one name.
fn key_of(suite: usize, own: &str) -> Option<TestKey> {
    (!own.is_empty()).then(|| TestKey(format!("{suite} {own}")))
}

pub fn split_key(key: &TestKey) -> (usize, &str) {
    key.0
        .split_once(' ')
        .and_then(|(suite, own)| Some((suite.parse().ok()?, own)))
        .expect("a key that `key_of` made")
}

fn parse_hits(text: &str) -> Hits {
    let pair = |pair: &str| {
        pair.split_once(':').and_then(|(site, count)| Some((site.parse().ok()?, count.parse().ok()?)))
    };
    text.split(' ').filter_map(pair).filter(|&(_, count)| count > 0).collect()
}

impl TestProcess {
    pub fn start(invocation: &Invocation, suite: usize) -> Result<Self> {
        let mut channel = Channel::open(invocation)?;
        match channel.receive(Some(Instant::now() + SLOWEST_START))? {
            Received::Message(_) => Ok(Self { channel, suite }),
            _ => Err(Error::unsupported(format!("the test JVM does not start: {}", gist(&channel.close())))),
        }
    }

    pub fn close(self) -> String {
        self.channel.close()
    }

    fn failure(&self, key: &str, name: &str, output: &str) -> Failure {
        Failure { key: key_of(self.suite, key), name: name.to_owned(), output: output.to_owned() }
    }

    /// Adds one pass over `classes` to `pass`. Returns whether it ran to its end.
    pub fn trace(&mut self, classes: &[String], pass: &mut Pass, deadline: Option<Instant>) -> Result<bool> {
        classes.iter().for_each(|class| self.channel.send(["class", class]));
        self.channel.send(["go", "trace"]);
        while let Received::Message(fields) = self.channel.receive(deadline)? {
            match fields.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["failure", key, name, output] => pass.failures.push(self.failure(key, name, output)),
                ["test", key, nanos, hits] => {
                    pass.tests.extend(key_of(self.suite, key).map(|key| TracedTest {
                        key,
                        duration: Duration::from_nanos(nanos.parse().unwrap_or(0)),
                        hits: parse_hits(hits),
                    }))
                }
                ["traced", laps, hits] => {
                    pass.longest_loop = pass.longest_loop.max(laps.parse().unwrap_or(0));
                    pass.totals.extend(parse_hits(hits));
                    return Ok(true);
                }
                _ => return Err(Error::internal(format!("the test JVM sent {fields:?}"))),
            }
        }
        Ok(false)
    }

    /// Runs `trial` with `switched` on. `work` is the lines that say which tests, and how.
    /// The tests that begin are added to `begun`.
    pub fn try_out<'w>(
        &mut self,
        trial: &Trial,
        switched: &[usize],
        work: impl IntoIterator<Item = [&'w str; 2]>,
        deadline: Instant,
        begun: &mut Vec<TestKey>,
    ) -> Result<Outcome> {
        switched.iter().for_each(|site| self.channel.send(["on", &site.to_string()]));
        trial.flaky.iter().for_each(|name| self.channel.send(["flaky", name]));
        self.channel.send(["laps", &trial.lap_limit.laps.to_string()]);
        self.channel.send(["grace", &trial.lap_limit.grace.as_millis().to_string()]);
        work.into_iter().for_each(|line| self.channel.send(line));
        let mut current = String::new();
        loop {
            let fields = match self.channel.receive(Some(deadline))? {
                Received::Message(fields) => fields,
                Received::OutOfTime => return Ok(Outcome::OutOfTime { busy: self.channel.was_busy() }),
                Received::Closed => {
                    return Ok(Outcome::Crashed(self.failure(&current, &readable(&current), "")));
                }
            };
            match fields.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["begun", key] => {
                    begun.extend(key_of(self.suite, key));
                    key.clone_into(&mut current);
                }
                ["passed", hits] => return Ok(Outcome::Passed(parse_hits(hits))),
                ["failed", key, name, output] => return Ok(Outcome::Failed(self.failure(key, name, output))),
                ["looped"] => return Ok(Outcome::Looped),
                _ => return Err(Error::internal(format!("the test JVM sent {fields:?}"))),
            }
        }
    }
}

/// A name for a test that ended its process before it could be asked for one.
fn readable(key: &str) -> String {
    let parts: Vec<&str> = match key.strip_prefix('[') {
        Some(unique_id) => unique_id
            .trim_end_matches(']')
            .split("]/[")
            .skip(1)
            .filter_map(|segment| Some(segment.split_once(':')?.1))
            .collect(),
        None if key.is_empty() => vec!["the start of the tests"],
        None => key.split('\t').collect(),
    };
    parts
        .iter()
        .map(|part| part.rsplit_once('(').map_or(*part, |(name, _)| name))
        .collect::<Vec<_>>()
        .join(" > ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crashed_test_is_named_as_any_other() {
        assert_eq!(
            readable("[engine:junit-jupiter]/[class:a.BTest]/[method:adds up()]"),
            "a.BTest > adds up"
        );
        assert_eq!(readable("a.BTest\tadds up(a.BTest)"), "a.BTest > adds up");
    }
}
