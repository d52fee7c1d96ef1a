//! Where settings come from. Each other tool's format has a module that translates it into ours.

mod document;
mod kraken;
mod own;
mod pit;
mod poodle;
pub mod setup;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mutandis_core::{Error, Result};
use mutandis_report::export::Export;
use mutandis_report::progress::Level;

use self::document::Document;
use crate::options::{Options, Settings};

/// A folder with one of these is the root of a project.
pub const MARKS: [&str; 4] = [own::FILE, kraken::FILE, poodle::FILE, mutandis_python::poodle::CONFIG];
const MUTASTIC_IGNORES: &str = ".mutastic/ignores.yaml";

/// What one source says.
struct Layer {
    document: Document,
    options: Options,
}

#[derive(Default)]
pub struct Origins {
    /// The source of each setting that is not at its default.
    pub of_keys: BTreeMap<String, String>,
    /// What other tools' files say that is not in force.
    pub notes: Vec<String>,
}

/// For each setting, flags win over our file, that over those of other tools, and those over the default.
/// PIT's settings are part of a build, which only its own tool can read for sure. So they count only on request.
pub fn resolve(mut flags: Options, root: &Path, imports_pit: bool) -> Result<(Settings, Origins)> {
    // A path in a flag starts from the current folder, and one in a file from the root.
    for path in paths(&mut flags) {
        *path = std::path::absolute(&*path)
            .map_err(|cause| Error::input(format!("`{}` is not a path: {cause}", path.display())))?;
    }
    let asked = [(flags.loudness.quiet, Level::Warning), (flags.loudness.verbose, Level::Debug)];
    flags.log_level =
        flags.log_level.or(asked.into_iter().find(|(count, _)| *count > 0).map(|(_, level)| level));

    let mut origins = Origins::default();
    let mut layers = vec![Layer { document: Document::new("a flag", ""), options: flags }];
    layers.extend(own::read(root)?);
    let poodles = poodle::read(root, &joined(&layers, root), &mut origins.notes)?;
    if let Some(poodles) = poodles.first().map(|_| joined(&poodles, root)) {
        // As in Poodle, these flags add to its settings.
        let flags = &mut layers[0].options;
        flags.exclude.iter_mut().for_each(|own| own.extend(poodles.exclude.iter().cloned()));
        if flags.report.as_ref().is_some_and(|own| own.contains(&Export::Json))
            && poodles.json.as_os_str().is_empty()
        {
            flags.json.get_or_insert(poodle::JSON.into());
        }
    }
    layers.extend(poodles);
    layers.extend(kraken::read(root, &mut origins.notes)?);
    if imports_pit {
        layers.extend(pit::read(root, &mut origins.notes)?);
    }
    if root.join(MUTASTIC_IGNORES).exists() {
        let advice = "use `mutandis ignore ID --reason TEXT` for each, and then delete it";
        origins.notes.push(format!(
            "{MUTASTIC_IGNORES} is not used, since mutastic's ids cannot be mapped to ours; {advice}"
        ));
    }

    for (at, layer) in layers.iter().enumerate().rev() {
        joined(&layers[at..=at], root).check().map_err(|error| layer.document.place(error))?;
        let given = layer.options.keys().into_iter().filter(|(_, is_given)| *is_given);
        origins.of_keys.extend(given.map(|(key, _)| (key, layer.document.name.clone())));
    }
    let settings = joined(&layers, root);
    settings.check().map(|()| (settings, origins))
}

fn joined(layers: &[Layer], root: &Path) -> Settings {
    let mut options = layers.iter().map(|own| own.options.clone()).fold(Options::default(), Options::or);
    options.output.get_or_insert(crate::output::DEFAULT.into());
    paths(&mut options).for_each(|path| *path = root.join(&*path));
    options.with_defaults()
}

/// An interpreter with no folder is a program on PATH.
fn paths(options: &mut Options) -> impl Iterator<Item = &mut PathBuf> {
    let python = options.python.as_mut().filter(|own| own.components().count() > 1);
    let single = [&mut options.output, &mut options.html, &mut options.json, &mut options.poodle_file];
    let all = single
        .into_iter()
        .flatten()
        .chain([&mut options.allow_write, &mut options.no_copy].into_iter().flatten().flatten())
        .chain(python);
    all.filter(|path| !path.as_os_str().is_empty())
}
