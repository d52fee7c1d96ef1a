//! The client of a JVM that keeps a Kotlin compiler warm.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::process::{Channel, Invocation, Received, gist};
use mutandis_core::{Error, Result};
use regex::Regex;

use crate::agent;
use crate::build::description::Unit;

static ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(/.*\.kt):(\d+):(\d+): error: (.*)$").expect("a valid pattern"));

pub struct Server {
    channel: Option<Channel>,
    pub compiler: Vec<PathBuf>,
}

pub struct Compilation {
    pub succeeded: bool,
    /// Empty after a failure means that the compiler crashed, or refused its options.
    pub errors: Vec<Diagnostic>,
    pub output: String,
}

pub struct Diagnostic {
    pub file: PathBuf,
    pub line: usize,
    /// From 1, in UTF-16 code units.
    pub column: usize,
    pub message: String,
}

impl Server {
    /// The compiler shortens the paths of files under its working directory, so `folder` holds none.
    pub fn start(unit: &Unit, cache: &Path, folder: &Path) -> Result<Self> {
        let classes =
            agent::compiled(cache, &unit.java_home, &[agent::WIRE, agent::COMPILE_SERVER].concat(), &[])?;
        let invocation = Invocation::new(unit.java_home.join("bin/java"), folder)
            .args([
                "-XX:+IgnoreUnrecognizedVMOptions",
                "-XX:TieredStopAtLevel=1",
                "-XX:ReservedCodeCacheSize=256m",
                "-XX:+UseParallelGC",
            ])
            .args([
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote",
                "-XX:-UsePerfData",
                "-Xms512m",
                "-Xss8m",
                "-XX:MaxRAMPercentage=50",
            ])
            .args(["-Dkotlin.environment.keepalive=true", "-Djava.awt.headless=true"])
            .arg(format!("-Djava.io.tmpdir={}", folder.display()))
            .arg("-cp")
            .arg(agent::class_path(unit.compiler.iter().chain([&classes])))
            .arg("mutandis.compiler.CompileServer");
        Ok(Self { channel: Some(Channel::open(&invocation)?), compiler: unit.compiler.clone() })
    }

    pub fn is_alive(&self) -> bool {
        self.channel.is_some()
    }

    pub fn compile(&mut self, arguments: &[String]) -> Result<Compilation> {
        let mut channel =
            self.channel.take().ok_or_else(|| Error::internal("the Kotlin compiler has stopped"))?;
        arguments.iter().for_each(|argument| channel.send(["argument", argument]));
        channel.send(["go", ""]);
        let Received::Message(mut reply) = channel.receive(None)? else {
            return Err(Error::unsupported(format!(
                "the Kotlin compiler stopped: {}",
                gist(&channel.close())
            )));
        };
        self.channel = Some(channel);
        let output = reply.pop().unwrap_or_default();
        let diagnostic = |found: regex::Captures| {
            let [file, line, column, message] = found.extract().1;
            Some(Diagnostic {
                file: file.into(),
                line: line.parse().ok()?,
                column: column.parse().ok()?,
                message: message.to_owned(),
            })
        };
        Ok(Compilation {
            succeeded: reply == ["OK"],
            errors: ERROR.captures_iter(&output).filter_map(diagnostic).collect(),
            output,
        })
    }
}

impl Diagnostic {
    /// The byte offset in `text`, which is what was compiled.
    pub fn offset_in(&self, text: &mutandis_core::SourceFile) -> usize {
        let Some(start) = text.line_start(self.line) else { return text.text.len() };
        let mut units = 0;
        let before = text.text[start..].char_indices().find(|(_, letter)| {
            units += letter.len_utf16();
            units >= self.column
        });
        before.map_or(text.text.len(), |(at, _)| start + at)
    }
}
