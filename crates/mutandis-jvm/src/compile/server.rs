//! The client of a JVM that keeps a compiler warm.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mutandis_core::process::{Channel, Received, gist};
use mutandis_core::{Error, Result, pattern};
use regex::Regex;

use crate::agent;
use crate::build::unit::Unit;
use crate::language::Language;

static ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(/.*\.(?:kt|java)):(\d+):(\d+): error: (.*)$"));

pub struct Server {
    channel: Option<Channel>,
    compiler: Vec<PathBuf>,
    /// With no links in it.
    java_home: Option<PathBuf>,
}

pub struct Request {
    pub arguments: Vec<String>,
    pub sources: Vec<PathBuf>,
}

pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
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
    /// kotlinc shortens the paths of files under its working directory, so `folder` holds none.
    pub fn start(
        language: Language,
        java_home: &Path,
        compiler: &[PathBuf],
        cache: &Path,
        folder: &Path,
    ) -> Result<Self> {
        let jvm = agent::compiler_jvm(java_home, folder);
        let (source, main, jvm) = match language {
            Language::Java => (agent::JAVAC_SERVER, "JavacServer", jvm.args(["-XX:+UseSerialGC", "-Xms64m"])),
            Language::Kotlin => (
                agent::KOTLIN_SERVER,
                "KotlinServer",
                jvm.args(["-XX:+UseParallelGC", "-Xms512m", "-Dkotlin.environment.keepalive=true"]),
            ),
        };
        let classes = agent::compiled(cache, java_home, &[agent::WIRE, source].concat(), &[])?;
        let invocation = jvm
            .arg(format!("-Djava.io.tmpdir={}", folder.display()))
            .arg("-cp")
            .arg(agent::class_path(compiler.iter().chain([&classes])))
            .arg(format!("mutandis.compiler.{main}"));
        let (compiler, java_home) = (compiler.to_vec(), java_home.canonicalize().ok());
        Ok(Self { channel: Some(Channel::open(&invocation)?), compiler, java_home })
    }

    pub fn serves(&self, unit: &Unit) -> bool {
        self.channel.is_some()
            && self.compiler == unit.compiler
            && self.java_home == unit.java_home.canonicalize().ok()
    }

    pub fn compile(&mut self, request: &Request) -> Result<Compilation> {
        let mut channel = self.channel.take().ok_or_else(|| Error::internal("the compiler has stopped"))?;
        request.arguments.iter().for_each(|argument| channel.send(["argument", argument]));
        request.sources.iter().for_each(|source| channel.send(["source", &text(source)]));
        channel.send(["go", ""]);
        let Received::Message(mut reply) = channel.receive(None)? else {
            return Err(Error::unsupported(format!("the compiler stopped: {}", gist(&channel.close()))));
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
