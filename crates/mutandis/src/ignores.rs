//! The file of ignores. Users edit it too, so whatever else it holds is kept as it is.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use mutandis_core::evidence::draft::inserted;
use mutandis_core::id::SHORT_LENGTH;
use mutandis_core::ignores::{FILE, Ignore, Ignores};
use mutandis_core::{Error, IoContext, Result, SourceFile};
use serde::Deserialize;
use toml::Spanned;

use crate::output;

const HEADER: &str = "# Mutants that no test needs to notice. Commit this file, and edit it as you like.\n";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(default)]
    ignore: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: Spanned<String>,
    reason: Spanned<String>,
    file: Option<String>,
    change: Option<String>,
}

fn damaged(path: &Path, line: usize, cause: &str) -> Error {
    Error::input(format!("{}:{line}: {}", path.display(), cause.trim_end()))
        .help("correct the file; each entry is `[[ignore]]`, with an `id` and a `reason`")
}

fn read(path: &Path) -> Result<String> {
    let bytes = match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?,
    };
    String::from_utf8(bytes).map_err(|fault| {
        let before = &fault.as_bytes()[..fault.utf8_error().valid_up_to()];
        damaged(path, before.split(|&byte| byte == b'\n').count(), "it is not valid UTF-8")
    })
}

fn parse(path: &Path, text: &str) -> Result<Vec<Entry>> {
    let at =
        |span: Range<usize>, cause: &str| damaged(path, SourceFile::new("", text).line_of(span.start), cause);
    let contents: Contents =
        toml::from_str(text).map_err(|cause| at(cause.span().unwrap_or_default(), cause.message()))?;
    for Entry { id, reason, .. } in &contents.ignore {
        let is_id = id
            .get_ref()
            .strip_prefix('m')
            .is_some_and(|rest| rest.bytes().all(|own| own.is_ascii_hexdigit()));
        if !is_id || id.get_ref().len() < SHORT_LENGTH {
            return Err(at(
                id.span(),
                &format!("an id is `m` and at least {} hexadecimal digits", SHORT_LENGTH - 1),
            ));
        }
        if reason.get_ref().trim().is_empty() {
            return Err(at(reason.span(), "the reason is empty"));
        }
    }
    Ok(contents.ignore)
}

pub fn load(root: &Path) -> Result<Vec<Ignore>> {
    let path = root.join(FILE);
    let ignore = |Entry { id, reason, file, change }| Ignore {
        id: id.into_inner(),
        reason: reason.into_inner(),
        file,
        change,
    };
    Ok(parse(&path, &read(&path)?)?.into_iter().map(ignore).collect())
}

/// An id that was cut short must not ignore a second mutant in silence.
pub fn check_unique(ignores: &Ignores, root: &Path) -> Result<()> {
    let Some((ignore, ids)) = ignores.matches().find(|(_, ids)| ids.len() > 1) else { return Ok(()) };
    Err(Error::input(format!("{}: more than one id starts with `{}`", root.join(FILE).display(), ignore.id))
        .help(format!("write it out, as {} or {}", ids[0], ids[1])))
}

/// A mutant that is there already gets the new reason.
pub fn add(root: &Path, new: &Ignore) -> Result<()> {
    let path = root.join(FILE);
    let folder = path.parent().unwrap_or(root);
    // The file is replaced, so the lock is on its folder.
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder)).cannot("create", folder)?;
    lock.lock().cannot("lock", folder)?;

    let mut text = read(&path)?;
    let entries = parse(&path, &text)?;
    match entries.iter().rfind(|entry| new.id.starts_with(entry.id.get_ref())) {
        Some(entry) => {
            text.replace_range(entry.reason.span(), &toml::Value::from(new.reason.as_str()).to_string())
        }
        None => {
            let start = if text.is_empty() { HEADER } else { &"\n"[usize::from(text.ends_with('\n'))..] };
            let entry = toml::to_string(new).cannot("write", &path)?;
            text = inserted(&text, vec![(text.len(), format!("{start}\n[[ignore]]\n{entry}"))]);
        }
    }
    parse(&path, &text).map_err(|_| {
        Error::input(format!("cannot add to the inline list in {}", path.display()))
            .help("write each of its entries as an `[[ignore]]` table")
    })?;
    output::replace(&path, text.as_bytes())
}
