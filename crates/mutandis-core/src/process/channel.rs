//! A conversation with an agent, over descriptors that the tests' own output cannot disturb.
//!
//! The agent reads descriptor 3 and writes descriptor 4. A message is one line of fields with tabs
//! between them. A backslash escapes tabs, line breaks and itself.

use std::io::{BufRead, BufReader, BufWriter, PipeWriter, Write};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Instant;

use command_fds::FdMapping;

use super::{Child, Invocation, check_interrupt};
use crate::{IoContext, Result};

pub struct Channel {
    child: Child,
    requests: BufWriter<PipeWriter>,
    replies: Receiver<Vec<String>>,
    opened: Instant,
}

pub enum Received {
    Message(Vec<String>),
    Closed,
    OutOfTime,
}

impl Channel {
    pub fn open(invocation: &Invocation) -> Result<Self> {
        let program = Path::new(&invocation.program);
        let (their_input, requests) = std::io::pipe().cannot("start", program)?;
        let (our_input, their_output) = std::io::pipe().cannot("start", program)?;
        let descriptors = vec![
            FdMapping { parent_fd: their_input.into(), child_fd: 3 },
            FdMapping { parent_fd: their_output.into(), child_fd: 4 },
        ];
        let child = Child::start(invocation, descriptors)?;
        let (sender, replies) = channel();
        std::thread::spawn(move || {
            let mut lines = BufReader::new(our_input).lines().map_while(std::io::Result::ok);
            lines.try_for_each(|line| sender.send(decode_line(&line)))
        });
        Ok(Self { child, requests: BufWriter::new(requests), replies, opened: Instant::now() })
    }

    /// If the agent is gone, the next `receive` says so.
    pub fn send(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        let _ = self.requests.write_all(encode_line(fields).as_bytes());
    }

    /// Lets the agent start on what was sent, before anything is received.
    pub fn flush(&mut self) {
        let _ = self.requests.flush();
    }

    pub fn receive(&mut self, deadline: Option<Instant>) -> Result<Received> {
        self.flush();
        let reply = match deadline {
            Some(deadline) => self.replies.recv_timeout(deadline.saturating_duration_since(Instant::now())),
            None => self.replies.recv().map_err(RecvTimeoutError::from),
        };
        check_interrupt()?;
        Ok(match reply {
            Ok(fields) => Received::Message(fields),
            Err(RecvTimeoutError::Disconnected) => Received::Closed,
            Err(RecvTimeoutError::Timeout) => Received::OutOfTime,
        })
    }

    /// Ends an agent that is out of time, and says whether it had a processor for most of its life.
    pub fn was_busy(&mut self) -> bool {
        self.child.was_busy_since(self.opened)
    }

    /// Ends the agent, and returns what it printed.
    pub fn close(mut self) -> String {
        self.child.end();
        self.child.final_output()
    }
}

pub fn encode_line(fields: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escape = |field: &str| {
        field.replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r")
    };
    fields.into_iter().map(|field| escape(field.as_ref())).collect::<Vec<_>>().join("\t") + "\n"
}

pub fn decode_line(line: &str) -> Vec<String> {
    let unescape = |field: &str| {
        let plain = |part: &str| part.replace(r"\t", "\t").replace(r"\n", "\n").replace(r"\r", "\r");
        field.split(r"\\").map(plain).collect::<Vec<_>>().join("\\")
    };
    line.split('\t').map(unescape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_line_is_read_as_fields_that_can_be_sent_on(line in "[\\\\tnr\té\0:1 ]{0,24}") {
            let fields = decode_line(&line);
            prop_assert!(crate::agent::parse_hits(&fields[0]).into_iter().all(|(_, count)| count > 0));
            prop_assert_eq!(decode_line(encode_line(&fields).strip_suffix('\n').unwrap()), fields);
        }

        #[test]
        fn any_fields_survive_the_trip(fields in prop::collection::vec("[\\\\tnr\t\n\ré ]{0,8}", 1..5)) {
            let line = encode_line(&fields);
            prop_assert_eq!(line.lines().count(), 1);
            prop_assert_eq!(decode_line(line.strip_suffix('\n').unwrap()), fields);
        }
    }
}
