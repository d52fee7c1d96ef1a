//! The settings as TOML: with where each came from, or as a commented `mutandis.toml`.

use std::path::Path;

use clap::{Args, Command};
use mutandis_core::{Error, Result};
use toml::Value;

use super::own::FILE;
use crate::options::{Options, Settings};
use crate::project::Project;

/// These say what one run is to do, and not how a project is tested.
const OF_ONE_RUN: &[&str] = &["shard", "since", "poodle-file"];

/// Its paths start from the root.
pub fn portable(project: &Project) -> Settings {
    let mut own = project.settings.clone();
    for path in [&mut own.output, &mut own.html, &mut own.json, &mut own.python, &mut own.poodle_file]
        .into_iter()
        .chain(&mut own.allow_write)
        .chain(&mut own.no_copy)
    {
        // An interpreter with no folder would be looked for on PATH.
        let inside = path.strip_prefix(&project.root).ok().filter(|own| !own.as_os_str().is_empty());
        *path = inside.map_or(path.clone(), Path::to_owned);
    }
    if project.settings.python.is_absolute() && own.python.components().count() == 1 {
        own.python = Path::new(".").join(own.python);
    }
    own
}

/// Each key with its line, and its source unless it is at its default.
fn lines(project: &Project) -> Result<Vec<(String, String, Option<&String>)>> {
    let table = Value::try_from(portable(project))
        .map_err(|cause| Error::input(format!("cannot print the settings: {cause}")))?;
    let line = |(key, _): (String, bool)| {
        (key.clone(), format!("{key} = {}", table[&key]), project.origins.of_keys.get(&key))
    };
    Ok(Options::default().keys().into_iter().map(line).collect())
}

pub fn in_force(project: &Project) -> Result<String> {
    let line = |(_, line, origin): (_, String, Option<&String>)| {
        format!("\n{line:<40} # {}", origin.map_or("default".into(), |own| format!("from {own}")))
    };
    Ok(format!("# The settings for {:?}", project.root)
        + &lines(project)?.into_iter().map(line).collect::<String>())
}

/// Gives the file that it has written.
pub fn write(project: &Project) -> Result<std::path::PathBuf> {
    let path = project.root.join(FILE);
    if path.symlink_metadata().is_ok() {
        return Err(Error::input(format!("{} is already there", path.display()))
            .help("edit it, or move it away and run this again"));
    }
    let comment = |text: &str| {
        text.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect::<String>()
    };
    let languages: Vec<&str> =
        project.backends.iter().filter(|own| own.is_at_home(&project.root)).map(|own| own.name()).collect();
    let mut text = comment("Settings for Mutandis. Those that are commented out are at their defaults.");
    text += &comment(&format!(
        "Detected: {}.",
        if languages.is_empty() { "no build and no tests".into() } else { languages.join("; ") }
    ));
    text.extend(project.origins.notes.iter().map(|note| comment(note)));

    let flags = Options::augment_args(Command::new(""));
    let mut lines = lines(project)?;
    lines.retain(|(key, ..)| !OF_ONE_RUN.contains(&key.as_str()));
    lines.sort_by_key(|(.., origin)| origin.is_none());
    for (key, line, origin) in lines {
        let help =
            flags.get_arguments().find(|own| own.get_long() == Some(&key)).and_then(|own| own.get_help());
        let help = help.map(ToString::to_string).unwrap_or_default().replace("; may be repeated", "");
        text += &format!("\n{}", comment(&help));
        text += &origin.map_or(comment(&line), |own| format!("{line}  {}", comment(&format!("from {own}"))));
    }
    crate::output::replace(&path, text.as_bytes()).map(|()| path)
}
