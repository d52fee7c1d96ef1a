//! The steps of a build that read the text of production sources, as a code generator may.
//!
//! Such a step sees an edit and cannot see a switch, so only a build can judge the mutants of the files that it reads.
//! The tool pauses before and after each step that is neither a compiler nor a plain copy, and runs nothing beside it.
//! It posts `N.step`, which names the step if one has just ended, and waits for `N.seen`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mutandis_core::opens::Watch;
use mutandis_core::{IoContext, Result};

use super::description::Record;

pub struct Steps {
    project: PathBuf,
    sources: Vec<String>,
    watch: Watch,
    pauses: usize,
    /// When the last pause ended, by the clock of the file system.
    resumed: SystemTime,
    readers: Vec<Reader>,
    /// When each step began and ended, by that clock.
    spans: Vec<[SystemTime; 2]>,
}

struct Reader {
    name: String,
    sources: BTreeSet<usize>,
    /// The files that the step wrote. It is absent if the step may have had another effect, such as setting a property.
    written: Option<Watch>,
}

impl Steps {
    pub fn watch(project: &Path, sources: Vec<String>) -> Self {
        let watch = Watch::of(project, &sources);
        let resumed = SystemTime::now();
        Self {
            project: project.to_owned(),
            sources,
            watch,
            pauses: 0,
            resumed,
            readers: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// Answers the tool if it has paused. Its messages are in `folder`.
    pub fn serve(&mut self, folder: &Path) -> Result<()> {
        let message = folder.join(format!("{}.step", self.pauses));
        if !message.exists() {
            return Ok(());
        }
        let (record, sources) = (Record::read(&message)?, self.watch.take());
        if let Some(name) = record.all("ended").next().filter(|_| !sources.is_empty()) {
            let written = record.all("onlyWrites").next().map(|_| Watch::of(&self.project, &self.written()));
            self.readers.push(Reader { name: name.to_owned(), sources, written });
        }
        let now = message.metadata().and_then(|file| file.modified()).cannot("read", &message)?;
        self.spans.extend(record.all("ended").map(|_| [self.resumed, now]));
        self.resumed = now;
        self.pauses += 1;
        Record::default().post(&message.with_extension("seen"))
    }

    /// Whether a step may have written a file that has this time.
    pub fn ran_at(&self, time: SystemTime) -> bool {
        self.spans.iter().any(|&[start, end]| start < time && time <= end)
    }

    fn written(&self) -> Vec<String> {
        let is_new = |file: &walkdir::DirEntry| {
            let modified = file.metadata().ok().and_then(|file| file.modified().ok());
            file.file_type().is_file() && modified.is_none_or(|modified| modified >= self.resumed)
        };
        let files = walkdir::WalkDir::new(&self.project).into_iter().flatten();
        files.filter(is_new).map(|file| file.path().to_string_lossy().into_owned()).collect()
    }

    /// For each source that a step has read to some effect, the step's name. A report that nothing opens is no effect,
    /// so call this after the tests.
    pub fn readers(&self) -> BTreeMap<&str, &str> {
        let has_effect =
            |reader: &&Reader| reader.written.as_ref().is_none_or(|files| !files.take().is_empty());
        let readers = self.readers.iter().filter(has_effect);
        readers
            .flat_map(|reader| reader.sources.iter().map(|&source| (&*self.sources[source], &*reader.name)))
            .collect()
    }
}
