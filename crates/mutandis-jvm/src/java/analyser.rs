//! The client of the JVM in which javac parses and types the sources. It needs no build.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use mutandis_core::process::{Channel, Received, decode_line, encode_line, gist};
use mutandis_core::{Error, Result, SourceFile};

use super::jdk;
use super::syntax::Tree;
use crate::agent;

/// For each file its tree, or why it has none.
pub type Trees = Arc<Vec<std::result::Result<Tree, String>>>;

pub struct Analyser {
    cache: PathBuf,
    /// The last answer, with the texts that it is for.
    last: Mutex<(Vec<String>, Trees)>,
    /// The JVM that gave it, which is warm now.
    running: Mutex<Option<Channel>>,
    /// The lines of every answer, by a hash of its question. Some may come from an earlier command.
    pub answers: Mutex<BTreeMap<String, String>>,
}

impl Analyser {
    pub fn new(cache: PathBuf) -> Self {
        Self { cache, last: Mutex::default(), running: Mutex::default(), answers: Mutex::default() }
    }

    pub fn trees(&self, sources: &[&SourceFile]) -> Result<Trees> {
        let mut last = self.last.lock().unwrap();
        if !last.0.iter().eq(sources.iter().map(|source| &source.text)) {
            *last = (sources.iter().map(|source| source.text.clone()).collect(), self.analyse(sources)?);
        }
        Ok(last.1.clone())
    }

    /// Ends the JVM, to free its memory. A later request starts another.
    pub fn rest(&self) {
        self.running.lock().unwrap().take();
    }

    fn start(&self) -> Result<Channel> {
        let java_home = jdk::newest()?;
        let classes =
            agent::compiled(&self.cache, &java_home, &[agent::WIRE, agent::ANALYSER].concat(), &[])?;
        let jvm = agent::compiler_jvm(&java_home, &classes).args([
            "-Xms64m",
            "-cp",
            ".",
            "mutandis.analyser.Analyser",
        ]);
        Channel::open(&jvm)
    }

    /// Unlike [`trees`](Self::trees), it reads the answer anew each time.
    pub fn analyse(&self, sources: &[&SourceFile]) -> Result<Trees> {
        let mut question = blake3::Hasher::new();
        sources
            .iter()
            .for_each(|source| _ = question.update(encode_line([&source.path, &source.text]).as_bytes()));
        let (question, mut answers) = (question.finalize().to_string(), self.answers.lock().unwrap());
        if !answers.contains_key(&question) {
            answers.insert(question.clone(), self.ask(sources)?);
        }
        let mut trees: Vec<_> = sources.iter().map(|_| Err(String::new())).collect();
        for fields in answers[&question].lines().map(decode_line) {
            let Ok(number) = fields[1].parse::<usize>() else { continue };
            trees[number] = match fields[0].as_str() {
                "tree" => Tree::read(&sources[number].text, &fields[2..]),
                _ => Err(fields[2].lines().next().unwrap_or_default().to_owned()),
            };
        }
        Ok(Arc::new(trees))
    }

    /// Gives a line for each file.
    fn ask(&self, sources: &[&SourceFile]) -> Result<String> {
        let running = self.running.lock().unwrap().take();
        let mut channel = running.map_or_else(|| self.start(), Ok)?;
        for source in sources {
            channel.send(["name", source.path.rsplit('/').next().unwrap_or_default()]);
            let text =
                source.text.strip_prefix('\u{feff}').map_or(source.text.clone(), |rest| format!(" {rest}"));
            channel.send(["text", &text]);
        }
        channel.send(["go", ""]);

        let mut lines = String::new();
        while let Received::Message(fields) = channel.receive(None)? {
            if fields.get(1).is_none_or(|number| number.parse::<usize>().is_err()) {
                *self.running.lock().unwrap() = Some(channel);
                return Ok(lines);
            }
            lines += &encode_line(fields);
        }
        Err(Error::internal(format!("javac stopped while reading the sources: {}", gist(&channel.close()))))
    }
}
