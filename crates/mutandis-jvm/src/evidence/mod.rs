//! The lab for Java and Kotlin. The build runs once, and every edit is compiled outside it.

mod assertion;
mod bridges;
mod code;
pub mod host;
mod literal;
pub mod probing;
mod suite;

use std::collections::{BTreeSet, HashSet};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use mutandis_core::backend::{Backend, Reading};
use mutandis_core::evidence::call::{Call, Check};
use mutandis_core::evidence::catalogue::{Catalogue, Signature};
use mutandis_core::evidence::draft::Draft;
use mutandis_core::evidence::lab::{Lab, LabJob, Side, Tested};
use mutandis_core::evidence::probe::Probe;
use mutandis_core::evidence::value::Value;
use mutandis_core::process::{Invocation, encode_line};
use mutandis_core::{Error, IoContext, Mutant, Result, SourceFile, pattern};
use regex::Regex;

use self::code::Speller;
use self::suite::Testbed;
use crate::build::unit::Unit;
use crate::compile::overlay::{self, Overlay};
use crate::java::lexing::bare_code;
use crate::kotlin::callable::Callables;
use crate::language::Language;
use crate::worker::suite::Suite;
use crate::{Jvm, java, kotlin};

static TYPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b(?:class|interface|object|enum|record|JvmName\(")\s*(?:class\s+)?(\w+)"#));
/// The JDK's classes that tests make arguments of, and that reach nothing outside the process.
static PLAIN_CLASS: LazyLock<Regex> = LazyLock::new(|| {
    let io = r"io/(String(Reader|Writer)|ByteArray\w+|InputStreamReader|BufferedReader|PrintWriter)";
    pattern(&format!(
        r"^java/({io}|math/\w+|time/(Local\w+|Duration|Period)|util/Properties|lang/StringBu\w+|net/URI)$"
    ))
});
static UNRECORDED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^java/lang/(invoke/.*|reflect/.*|String|Class|Thread)$"));

pub struct JvmLab<'a> {
    backend: &'a Jvm,
    testbed: Testbed<'a>,
    subject: Option<Subject>,
    recording: Option<String>,
    callables: OnceLock<Callables>,
}

/// The mutant, and the file that it is in.
struct Subject {
    mutant: Mutant,
    unit: usize,
    package: String,
    /// The classes that the file may declare, each with its package.
    classes: HashSet<String>,
}

impl<'a> JvmLab<'a> {
    pub fn open(job: LabJob<'a>, backend: &'a Jvm) -> Result<Self> {
        if job.find.commands.are_given() {
            return Err(Error::unsupported("your own commands do not say how to compile one file"));
        }
        Ok(Self {
            backend,
            testbed: Testbed::open(job, backend)?,
            subject: None,
            recording: None,
            callables: OnceLock::new(),
        })
    }

    fn units(&self) -> &[Unit] {
        &self.testbed.built.compiler.units
    }

    /// As in a class file, with `/` between packages.
    fn production_classes(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for unit in self.units().iter().filter(|unit| !unit.is_test) {
            let files = overlay::files(&unit.output).cannot("read", &unit.output)?;
            names.extend(files.iter().filter_map(|(name, _)| name.strip_suffix(".class")).map(str::to_owned));
        }
        Ok(names)
    }

    /// The tests' classes, rewritten to record their calls.
    fn recording_overlay(&mut self) -> Result<Overlay> {
        let (production, mut overlay) = (self.production_classes()?, Overlay::default());
        let is_recorded =
            |owner: &str, name: &str, has_receiver: bool| match has_receiver && owner.starts_with("java/") {
                true => {
                    !UNRECORDED.is_match(owner) && !["getClass", "hashCode", "clone", "close"].contains(&name)
                }
                false => production.contains(owner) || PLAIN_CLASS.is_match(owner) && name != "now",
            };
        for (index, unit) in self.units().to_vec().iter().enumerate().filter(|(_, unit)| unit.is_test) {
            let folder = self.testbed.built.compiler.new_folder()?;
            for (name, bytes) in overlay::files(&unit.output).cannot("read", &unit.output)? {
                let Some(new) =
                    name.ends_with(".class").then(|| bridges::rewrite(&bytes, &is_recorded)).flatten()
                else {
                    continue;
                };
                let file = folder.join(name);
                std::fs::create_dir_all(file.parent().unwrap_or(&folder))
                    .and_then(|()| std::fs::write(&file, new))
                    .cannot("write", &file)?;
            }
            overlay.0.insert(index, folder);
        }
        Ok(overlay)
    }

    fn callables(&self) -> &Callables {
        self.callables.get_or_init(|| {
            let mut all = Callables::default();
            Language::Kotlin
                .among(self.testbed.job.find.sources)
                .into_iter()
                .for_each(|source| all.add(&source.text));
            all
        })
    }
}

impl Lab for JvmLab<'_> {
    fn test(&mut self, _: Side, files: &[SourceFile], clock: Option<Duration>) -> Result<Tested> {
        match self.testbed.compile(files)? {
            Ok(overlay) => self.testbed.test(files, &overlay, clock),
            Err(output) => Ok(Tested { reading: Some(Reading::DoesNotCompile), output, log: String::new() }),
        }
    }

    fn focus(&mut self, source: &SourceFile, mutant: &Mutant) -> Result<Vec<Probe>> {
        let package = host::package_of(&bare_code(&source.text));
        let stem = source.path.rsplit(['/', '.']).nth(1).unwrap_or_default();
        let names =
            TYPE.captures_iter(&source.text).map(|found| found[1].to_owned()).chain([format!("{stem}Kt")]);
        let classes =
            names.map(|name| format!("{package}.{name}").trim_start_matches('.').to_lowercase()).collect();
        self.subject = Some(Subject {
            mutant: mutant.clone(),
            unit: self.testbed.file(&source.path)?.unit,
            package,
            classes,
        });
        let sources = self.testbed.job.find.sources;
        match Language::of(&source.path) {
            Some(Language::Java) => java::probe::probes(&self.backend.analyser, sources, mutant),
            _ => Ok(kotlin::probe::probes(sources, source, mutant)),
        }
    }

    fn recording(&mut self, _: &mut Catalogue, clock: Duration) -> Result<String> {
        if self.recording.is_none() {
            // A test that looks at its own stack or class may notice the recorder, and must not end the run.
            let (overlay, mut tolerated) = (self.recording_overlay()?, self.testbed.job.flaky_tests.to_vec());
            self.recording = Some(loop {
                match self.testbed.run(
                    &[],
                    &overlay,
                    Some(clock),
                    &tolerated,
                    &[self.callables().extensions()],
                )? {
                    Tested { reading: Some(Reading::TestsFailed(all)), .. }
                        if tolerated.len() < 3 && !tolerated.contains(&all[0].name) =>
                    {
                        tolerated.push(all[0].name.clone())
                    }
                    tested => break tested.log,
                }
            });
        }
        Ok(self.recording.clone().unwrap_or_default())
    }

    fn replayer(&mut self, _: Side, file: &SourceFile) -> Result<Option<Invocation>> {
        let (Ok(overlay), Some(subject)) = (self.testbed.compile(std::slice::from_ref(file))?, &self.subject)
        else {
            return Ok(None);
        };
        let (copy, folder) = (self.testbed.copy_with(&overlay)?, &self.units()[subject.unit].build_folder);
        let own_entries =
            |suite: &&Suite| suite.libraries().filter(|entry| entry.starts_with(folder)).count();
        let suite = self.testbed.suites.iter().max_by_key(own_entries).expect("there is a suite");
        let classes = self
            .production_classes()?
            .into_iter()
            .map(|name| encode_line(["class", &name.replace('/', ".")]));
        let (settings, text) = (
            copy.home.join("replay"),
            encode_line(["package", &subject.package]) + &classes.collect::<String>(),
        );
        std::fs::write(&settings, text).cannot("write", &settings)?;
        // A large number among the arguments should run out of memory soon.
        Ok(Some(
            suite
                .jvm(&self.testbed.workdir, &copy)?
                .args(["-Xms32m", "-Xmx256m", "mutandis.replay.Replayer"])
                .arg(settings)
                .envs([self.callables().extensions()]),
        ))
    }

    fn request(&self, _: usize, call: &Call, _: &Signature) -> String {
        let mut fields = vec![call.callee.clone()];
        call.arguments.iter().for_each(|argument| argument.write(&mut fields));
        encode_line(fields).trim_end_matches('\n').to_owned()
    }

    fn is_near(&self, signature: &Signature) -> bool {
        let outermost = signature.home.split('$').next().unwrap_or_default().to_lowercase();
        self.subject.as_ref().is_some_and(|subject| subject.classes.contains(&outermost))
    }

    fn show(&self, value: &Value) -> String {
        let language = self.subject.as_ref().and_then(|subject| Language::of(&subject.mutant.file));
        let code =
            Speller::new(language.unwrap_or(Language::Java), "", self.callables(), &Catalogue::default())
                .literal(value);
        code.unwrap_or_else(|| "an object".into())
    }

    /// Those of the mutant's own module and package come first.
    fn hosts(&self) -> Vec<SourceFile> {
        let Some(subject) = &self.subject else { return Vec::new() };
        let (units, own) = (self.units(), &self.units()[subject.unit]);
        let sees_it =
            |unit: &Unit| unit.is_test && (unit.build_folder == own.build_folder || unit.depends_on(own));
        let mut files: Vec<_> =
            self.testbed.built.sources.files.iter().filter(|file| sees_it(&units[file.unit])).collect();
        files.sort_by_cached_key(|file| {
            (
                units[file.unit].build_folder != own.build_folder,
                host::package_of(&bare_code(&file.text)) != subject.package,
            )
        });
        let paths = files
            .iter()
            .filter_map(|file| file.path.strip_prefix(&self.testbed.workdir.project).ok()?.to_str());
        paths.flat_map(|path| self.backend.read(self.testbed.job.find.root, path)).collect()
    }

    fn draft(&self, check: &Check, catalogue: &Catalogue, host: &SourceFile) -> Option<Draft> {
        let speller = Speller::new(Language::of(&host.path)?, &host.text, self.callables(), catalogue);
        host::draft(check, speller, host, &self.subject.as_ref()?.mutant)
    }
}
