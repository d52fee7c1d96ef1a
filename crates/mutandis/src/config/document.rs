//! A file of settings, and saying where in it something is wrong.

use std::path::Path;

use mutandis_core::{Error, Result, SourceFile};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone)]
pub struct Document {
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.trim_start_matches('\u{feff}').into() }
    }

    /// There is none if the file is not there.
    pub fn open(root: &Path, name: impl AsRef<Path>) -> Result<Option<Self>> {
        let path = root.join(name);
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        let unreadable =
            |cause| Error::input(format!("cannot read {name}: {cause}")).help("save it as UTF-8");
        path.exists()
            .then(|| std::fs::read_to_string(&path).map(|text| Self::new(&name, &text)).map_err(unreadable))
            .transpose()
    }

    pub fn at_line(&self, line: usize, cause: &str) -> Error {
        Error::input(format!("{}: line {line}: {}", self.name, cause.trim_end())).help("correct the file")
    }

    pub fn toml(&self) -> Result<Value> {
        let line = |offset| SourceFile::new("", &self.text).line_of(offset);
        let table: toml::Table = toml::from_str(&self.text)
            .map_err(|cause| self.at_line(line(cause.span().unwrap_or_default().start), cause.message()))?;
        serde_json::to_value(table).map_err(|cause| self.at_line(1, &cause.to_string()))
    }

    /// The file, and the first line that has `word`.
    pub fn place_of(&self, word: &str) -> String {
        let file = SourceFile::new("", &self.text);
        let spellings = [word.to_owned(), word.replace('\\', r"\\")];
        let first = spellings.iter().find_map(|own| file.occurrences(own).first().copied());
        first.map_or(self.name.clone(), |at| format!("{}: line {}", self.name, file.line_of(at)))
    }

    /// Adds the place of what the message quotes. Flags have none.
    pub fn place(&self, error: Error) -> Error {
        let quoted = error.message.split('`').nth(1).or(error.message.rsplit(' ').next()).unwrap_or_default();
        if self.text.is_empty() {
            error
        } else {
            Error { message: format!("{}: {}", self.place_of(quoted), error.message), ..error }
        }
    }
}

/// A table of another tool's settings. What is not taken out of it is not honoured.
pub struct Table<'d> {
    document: &'d Document,
    prefix: String,
    entries: Map<String, Value>,
    known: Vec<&'static str>,
}

impl<'d> Table<'d> {
    pub fn new(document: &'d Document, entries: Map<String, Value>) -> Self {
        Self { document, prefix: String::new(), entries, known: Vec::new() }
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.known.push(key);
        let value = self.entries.remove(key).unwrap_or_default();
        serde_json::from_value(value)
            .map_err(|cause| self.refuse(key, Error::input(cause.to_string()).help("correct the file")))
    }

    /// One text stands for a list of one.
    pub fn list(&mut self, key: &'static str) -> Result<Option<Vec<String>>> {
        self.entries
            .get_mut(key)
            .filter(|own| own.is_string())
            .into_iter()
            .for_each(|own| *own = vec![own.take()].into());
        self.take(key)
    }

    pub fn table(&mut self, key: &'static str) -> Result<Self> {
        let entries = self.take(key)?.unwrap_or_default();
        Ok(Self { prefix: format!("{}{key}.", self.prefix), ..Self::new(self.document, entries) })
    }

    pub fn entries(&self) -> &Map<String, Value> {
        &self.entries
    }

    pub fn refuse(&self, key: &str, error: Error) -> Error {
        Error {
            message: format!("{}: `{}{key}`: {}", self.document.place_of(key), self.prefix, error.message),
            ..error
        }
    }

    pub fn note(&self, key: &str, why: &str) -> String {
        format!("{}: `{}{key}` is not used: {why}", self.document.place_of(key), self.prefix)
    }

    /// The name that `key` is most likely a slip for.
    pub fn nearest(&self, key: &str) -> Option<&'static str> {
        let distance = |own: &&str| strsim::damerau_levenshtein(own, key);
        self.known.iter().copied().min_by_key(distance).filter(|own| distance(own) <= 1 + key.len() / 5)
    }

    /// A note for each key that is left.
    pub fn rest(&self) -> Vec<String> {
        let why = |key| {
            self.nearest(key)
                .map_or("Mutandis has no such setting".into(), |own| format!("did you mean `{own}`?"))
        };
        self.entries.keys().map(|key| self.note(key, &why(key))).collect()
    }
}
