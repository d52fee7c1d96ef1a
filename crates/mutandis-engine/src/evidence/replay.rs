//! The client of the replayers, which make the same calls on the original and on the mutant.

use std::time::{Duration, Instant};

use mutandis_core::evidence::call::{Call, Effect};
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::lab::{Lab, Side};
use mutandis_core::process::{Channel, Invocation, Received};
use mutandis_core::secrets::variables_with_other_secrets;
use mutandis_core::{Result, SourceFile};

const SLOWEST_START: Duration = Duration::from_secs(60);
/// A process that has only just started still has code to load.
const COLD_CLOCK: Duration = Duration::from_millis(1500);
const WARM_CLOCK: Duration = Duration::from_millis(400);
const COLD_RUNS: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Did {
    pub nearness: u32,
    pub digest: String,
    pub effect: Effect,
    pub warning: Option<Effect>,
}

struct Replayer {
    invocation: Invocation,
    channel: Option<Channel>,
    runs: usize,
}

/// In the order of [`Side`].
pub struct Replayers(Vec<Replayer>);

impl Replayers {
    /// `probed` is the file without the mutant, and with it.
    pub fn prepare(lab: &mut dyn Lab, probed: &[SourceFile; 2]) -> Result<Option<Self>> {
        let mut all = Vec::new();
        for side in [Side::Original, Side::Mutated, Side::Witness] {
            let Some(own) = lab.replayer(side, &probed[usize::from(side == Side::Mutated)])? else {
                return Ok(None);
            };
            // A result that is made from a secret then fails to repeat.
            let own = own.envs(variables_with_other_secrets().filter(|_| side == Side::Witness));
            // These calls are not the tests' own, so nobody has vouched for what they reach.
            all.push(Replayer {
                invocation: Invocation { restriction: mutandis_core::process::Restriction::Offline, ..own },
                channel: None,
                runs: 0,
            });
        }
        Ok(Some(Self(all)))
    }

    /// They start again when they are next needed.
    pub fn stop<const N: usize>(&mut self, sides: [Side; N]) {
        sides.into_iter().for_each(|side| self.0[side as usize].channel = None);
    }

    /// Returns whether they are all running.
    pub fn start(&mut self, sides: &[Side], catalogue: &mut Catalogue) -> Result<bool> {
        let stopped = sides.iter().map(|&side| side as usize).filter(|&at| self.0[at].channel.is_none());
        let opened =
            stopped.map(|at| Ok((at, Channel::open(&self.0[at].invocation)?))).collect::<Result<Vec<_>>>()?;
        for (at, mut channel) in opened {
            loop {
                match channel.receive(Some(Instant::now() + SLOWEST_START))? {
                    Received::Message(message) if message == ["ready"] => break,
                    Received::Message(message) => catalogue.hear(&message),
                    _ => return Ok(false),
                }
            }
            (self.0[at].channel, self.0[at].runs) = (Some(channel), 0);
        }
        Ok(true)
    }

    /// Absent if any side does not answer in time.
    pub fn run<const N: usize>(
        &mut self,
        sides: [Side; N],
        script: &[Call],
        lab: &dyn Lab,
        catalogue: &mut Catalogue,
    ) -> Result<Option<[Vec<Did>; N]>> {
        let request =
            |(number, call): (usize, &Call)| Some(lab.request(number, call, catalogue.get(&call.callee)?));
        let Some(requests) = script.iter().enumerate().map(request).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        if !self.start(&sides, catalogue)? {
            return Ok(None);
        }
        for side in sides {
            let channel = self.0[side as usize].channel.as_mut().expect("it was just started");
            requests.iter().for_each(|request| channel.send(["call", request]));
            channel.send(["go", ""]);
            channel.flush();
        }
        let sent = Instant::now();
        let replies = sides.iter().map(|&side| self.0[side as usize].reply(sent, script.len(), catalogue));
        let replies: Option<Vec<_>> = replies.collect::<Result<Vec<_>>>()?.into_iter().collect();
        Ok(replies.and_then(|all| all.try_into().ok()))
    }
}

impl Replayer {
    fn reply(&mut self, sent: Instant, calls: usize, catalogue: &mut Catalogue) -> Result<Option<Vec<Did>>> {
        let Some(mut channel) = self.channel.take() else { return Ok(None) };
        self.runs += 1;
        let (deadline, mut all) =
            (sent + if self.runs <= COLD_RUNS { COLD_CLOCK } else { WARM_CLOCK }, Vec::new());
        let mut warning = None;
        while let Received::Message(message) = channel.receive(Some(deadline))? {
            match (message[0].as_str(), &message[1..]) {
                ("warned", [kind, text]) => {
                    warning = Some(Effect::Warned { kind: kind.clone(), message: text.clone() })
                }
                ("did", [nearness, digest, effect @ ..]) => all.push(Did {
                    nearness: nearness.parse().unwrap_or(0),
                    digest: digest.clone(),
                    effect: Effect::read(&mut effect.iter()).unwrap_or(Effect::Invalid),
                    warning: warning.take(),
                }),
                ("done", _) => {
                    self.channel = Some(channel);
                    all.resize(
                        calls,
                        Did { nearness: 0, digest: String::new(), effect: Effect::Invalid, warning: None },
                    );
                    return Ok(Some(all));
                }
                _ => catalogue.hear(&message),
            }
        }
        Ok(None)
    }
}
