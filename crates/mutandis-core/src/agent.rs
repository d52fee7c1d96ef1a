//! The client of an agent: a back end's code inside the process that runs the tests.
//!
//! A request is lines of a key and a value, ending with the key `go`. Replies are:
//!
//! | To | Replies |
//! |---|---|
//! | starting | `ready`, with any fields |
//! | a trace | `failure key name output`, `slow key` and `test key nanoseconds hits [left [unchanged [slots]]]`, then `traced iterations hits [unchanged]` |
//! | a trial | `begun key` for each test, perhaps `overtime`, `entered slots`, `unlike key`, `left key left`, `exact`, `compared`, `undone`, `strayed` and `full`, then `passed hits`, `failed key name output`, `looped`, `stalled`, `overran`, `crashed` or `broken error` |
//!
//! Hits are `site:count` pairs with spaces between them. What a test has left is empty for nothing, a digest in
//! hexadecimal, or `?`. A test has `overran` if its own runner's time limit has stopped it. A trial is `broken` if the agent's own code has failed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::footprint::Footprint;
use crate::process::{Channel, Invocation, Received, gist};
use crate::worker::{Failure, Hits, Left, Outcome, Pass, Purpose, State, TestKey, Trace, TracedTest, Trial};
use crate::{Error, Result};

const SLOWEST_START: Duration = Duration::from_secs(600);

/// No loop makes this many iterations.
const NO_LIMIT: u64 = 1 << 62;

static MICROSECONDS_IN_TESTS: AtomicU64 = AtomicU64::new(0);

/// How long all agents together have run tests, for traces and for trials.
pub fn time_in_tests() -> Duration {
    Duration::from_micros(MICROSECONDS_IN_TESTS.load(Ordering::Relaxed))
}

/// Counts toward that for as long as it lives.
struct InTests(Instant);

impl Drop for InTests {
    fn drop(&mut self) {
        count_time_in_tests(self.0.elapsed());
    }
}

pub struct Agent {
    channel: Channel,
    /// Goes before each of this agent's keys.
    pub key_prefix: String,
    /// The fields of its `ready` message.
    pub greeting: Vec<String>,
    /// What it has told of the last trial's footprint.
    pub entered: Option<Footprint>,
    /// What it has told of the last trial and shared state.
    pub state: State,
    /// The tests that passed in the last trial without running as they do under the build's own runner.
    pub unlike: Vec<Failure>,
    /// How long the cold pass of [`trace_twice`](Self::trace_twice) may take.
    pub cold_trace_limit: Option<Duration>,
    /// Names a test that ended its process before it could be asked for a name.
    name_of: fn(&str) -> String,
    is_usable: bool,
}

pub fn parse_hits(text: &str) -> Hits {
    let pair = |pair: &str| {
        pair.split_once(':').and_then(|(site, count)| Some((site.parse().ok()?, count.parse().ok()?)))
    };
    text.split(' ').filter_map(pair).filter(|&(_, count)| count > 0).collect()
}

fn parse_slots(text: &str) -> Footprint {
    text.split(' ').flat_map(str::parse).collect()
}

fn parse_left(text: &str) -> Left {
    if text.is_empty() {
        Left::Nothing
    } else {
        u64::from_str_radix(text, 16).map_or(Left::Unknown, Left::Digest)
    }
}

fn key_with(prefix: &str, key: &str) -> Option<TestKey> {
    (!key.is_empty()).then(|| TestKey(format!("{prefix}{key}")))
}

/// Adds one line of an agent's trace to `pass`. Returns whether it was the last.
pub fn add_trace_reply(
    pass: &mut Pass,
    prefix: &str,
    fields: &[String],
    slow: &dyn Fn(&str),
) -> Result<bool> {
    match fields.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["failure", key, name, output] => pass.failures.push(Failure {
            key: key_with(prefix, key),
            name: name.to_owned(),
            output: output.to_owned(),
        }),
        ["test", key, nanos, hits, ref more @ ..] => {
            pass.tests.extend(key_with(prefix, key).map(|key| TracedTest {
                key,
                duration: Duration::from_nanos(nanos.parse().unwrap_or(0)),
                hits: parse_hits(hits),
                left: more.first().map_or(Left::Unknown, |left| parse_left(left)),
                unchanged: parse_hits(more.get(1).unwrap_or(&"")),
                entered: more.get(2).map(|slots| parse_slots(slots)),
            }))
        }
        ["slow", key] => slow(key),
        ["traced", iterations, hits, ref unchanged @ ..] => {
            pass.longest_loop = pass.longest_loop.max(iterations.parse().unwrap_or(0));
            pass.totals.extend(parse_hits(hits));
            pass.unchanged.extend(parse_hits(unchanged.first().unwrap_or(&"")));
            return Ok(true);
        }
        _ => return Err(Error::internal(format!("the test process sent {fields:?}"))),
    }
    Ok(false)
}

/// Adds to [`time_in_tests`] the time of tests that ran under a build's own runner.
pub fn count_time_in_tests(time: Duration) {
    MICROSECONDS_IN_TESTS.fetch_add(time.as_micros() as u64, Ordering::Relaxed);
}

impl Agent {
    pub fn start(invocation: &Invocation, key_prefix: String, name_of: fn(&str) -> String) -> Result<Self> {
        let mut channel = Channel::open(invocation)?;
        match channel.receive(Some(Instant::now() + SLOWEST_START))? {
            Received::Message(greeting) => Ok(Self {
                channel,
                key_prefix,
                greeting,
                entered: None,
                state: State::default(),
                unlike: Vec::new(),
                cold_trace_limit: None,
                name_of,
                is_usable: true,
            }),
            _ => Err(Error::unsupported(format!(
                "the test process does not start: {}",
                gist(&channel.close())
            ))),
        }
    }

    /// Whether it has answered every trial in time.
    pub fn is_usable(&self) -> bool {
        self.is_usable
    }

    /// Adds a line to the next request.
    pub fn say(&mut self, key: &str, value: &str) {
        self.channel.send([key, value]);
    }

    /// Finishes a request with `go mode`, after which the agent greets again. Returns whether it did.
    pub fn move_on(&mut self, mode: &str) -> Result<bool> {
        self.say("clock", &SLOWEST_START.as_secs().to_string());
        self.say("go", mode);
        self.greeting = match self.channel.receive(Some(Instant::now() + SLOWEST_START))? {
            Received::Message(fields) => fields,
            _ => Vec::new(),
        };
        self.is_usable = self.greeting.first().is_some_and(|word| word == "ready");
        Ok(self.is_usable)
    }

    /// Ends the process, and returns what it printed.
    pub fn close(self) -> String {
        self.channel.close()
    }

    fn key(&self, own: &str) -> Option<TestKey> {
        key_with(&self.key_prefix, own)
    }

    fn failure(&self, key: &str, name: &str, output: &str) -> Failure {
        Failure { key: self.key(key), name: name.to_owned(), output: output.to_owned() }
    }

    /// Adds one pass over the tests to `pass`. Returns whether it ran to its end.
    fn trace(&mut self, pass: &mut Pass, deadline: Option<Instant>, slow: &dyn Fn(&str)) -> Result<bool> {
        self.say("go", "trace");
        let _counted = InTests(Instant::now());
        while let Received::Message(fields) = self.channel.receive(deadline)? {
            if add_trace_reply(pass, &self.key_prefix, &fields, slow)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Traces twice in this process, and ends it. `request` sends the lines of each request.
    /// `slow` gets the key of a test that has run for long, and still runs.
    pub fn trace_twice(
        mut self,
        started: Instant,
        trace: &mut Trace,
        slow: &dyn Fn(&str),
        request: impl Fn(&mut Self),
    ) -> Result<()> {
        request(&mut self);
        let ended = self.trace(&mut trace.cold, self.cold_trace_limit.map(|limit| started + limit), slow)?;
        let cold = started.elapsed();
        trace.duration += cold;
        if ended {
            // If this pass hangs or crashes it counts no hits, and so every site counts as one that runs once.
            request(&mut self);
            self.trace(&mut trace.warm, Some(Instant::now() + cold * 2 + Duration::from_secs(10)), &|_| ())?;
        } else {
            trace.cold.failures.push(self.failure("", "the test process", "It ended before the tests did."));
        }
        trace.output += &self.close();
        Ok(())
    }

    /// Finishes a request for `trial` with `go mode`. The tests that begin are added to `begun`.
    pub fn try_out(
        &mut self,
        trial: &Trial,
        mode: &str,
        mut deadline: Instant,
        begun: &mut Vec<TestKey>,
    ) -> Result<Outcome> {
        trial.flaky.iter().for_each(|name| self.say("flaky", name));
        if trial.is_impatient {
            self.say("impatient", "");
        }
        if trial.is_a_proof {
            self.say("proof", "");
        }
        let purpose = match trial.purpose {
            Purpose::Search => "search",
            Purpose::Check => "check",
            Purpose::Prepare => "prepare",
        };
        self.say("purpose", purpose);
        self.say("iterations", &trial.most_iterations.unwrap_or(NO_LIMIT).to_string());
        self.say("go", mode);
        let _counted = InTests(Instant::now());
        (self.entered, self.state, self.unlike) = Default::default();
        let mut current = String::new();
        loop {
            let received = self.channel.receive(Some(deadline))?;
            self.is_usable = matches!(received, Received::Message(_));
            let fields = match received {
                Received::Message(fields) => fields,
                Received::OutOfTime => return Ok(Outcome::OutOfTime { busy: self.channel.was_busy() }),
                Received::Closed => vec!["crashed".into()],
            };
            match fields.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["begun", key] => {
                    begun.extend(self.key(key));
                    key.clone_into(&mut current);
                }
                // A loop is on its way to its limit, which settles it sooner than the clock of a new process would.
                ["overtime"] => deadline += trial.clock * 3,
                ["entered", slots] => self.entered = Some(parse_slots(slots)),
                ["passed", hits] => return Ok(Outcome::Passed(parse_hits(hits))),
                ["failed", key, name, output] => return Ok(Outcome::Failed(self.failure(key, name, output))),
                ["left", key, left] => {
                    self.state.left.extend(self.key(key).map(|key| (key, parse_left(left))))
                }
                ["exact"] => self.state.is_exact = true,
                ["compared"] => self.state.is_compared = true,
                ["full"] => self.state.has_filled_memory = true,
                ["strayed"] => self.state.has_strayed = true,
                ["undone"] => self.state.is_undone = true,
                ["broken", error] => {
                    return Err(Error::unsupported(format!(
                        "Mutandis's own code failed in its trial: {error}"
                    )));
                }
                ["stalled"] => return Ok(Outcome::Stalled),
                ["overran"] => return Ok(Outcome::OutOfTime { busy: false }),
                ["looped"] => return Ok(Outcome::Looped),
                ["unlike", key] => self.unlike.push(self.failure(
                    key,
                    &(self.name_of)(key),
                    "It ran otherwise under the build's runner.",
                )),
                ["crashed"] if current.is_empty() => {
                    return Ok(Outcome::Crashed(self.failure("", "the start of the tests", "")));
                }
                ["crashed"] => {
                    return Ok(Outcome::Crashed(self.failure(&current, &(self.name_of)(&current), "")));
                }
                _ => return Err(Error::internal(format!("the test process sent {fields:?}"))),
            }
        }
    }
}
