//! The settings that pytest finds for the user's own folder, as far as they say what a test is and where to look.

use std::path::{Path, PathBuf};

use mutandis_core::Result;
use mutandis_core::process::{Channel, Invocation, Received};

use crate::agent;
use crate::environment::Interpreter;

pub const FILES: &[&str] =
    &["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

#[derive(Default)]
pub struct Settings {
    /// The outermost folder above the project that pytest takes settings or a `conftest.py` from.
    pub workspace: Option<PathBuf>,
    /// Those of `python_files`.
    pub patterns: Vec<String>,
    /// Those of `testpaths`, from the project's root.
    pub test_paths: Vec<PathBuf>,
}

impl Settings {
    /// Without an interpreter or without pytest there are none. The step that needs those says what is wrong.
    pub fn observe(interpreter: &Interpreter, cache: &Path) -> Self {
        let observed =
            may_differ_from_the_defaults(&interpreter.place).then(|| ask_pytest(interpreter, cache));
        observed.and_then(Result::ok).unwrap_or_default()
    }
}

/// Most projects are spared the start of pytest.
fn may_differ_from_the_defaults(place: &Path) -> bool {
    let files = |folder: &Path| FILES.iter().map(|name| folder.join(name)).collect::<Vec<_>>();
    let sets_them = |file: PathBuf| {
        let text =
            String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).replace([' ', '"', '\''], "");
        let text = text.replace("testpaths=[tests]", "");
        ["python_files", "testpaths", "rootdir", "confcutdir"].iter().any(|setting| text.contains(setting))
    };
    std::env::var_os("PYTEST_ADDOPTS").is_some()
        || files(place).into_iter().any(sets_them)
        || place
            .ancestors()
            .skip(1)
            .any(|folder| files(folder).iter().chain([&folder.join("setup.py")]).any(|file| file.is_file()))
}

fn ask_pytest(interpreter: &Interpreter, cache: &Path) -> Result<Settings> {
    let place = &interpreter.place;
    let asking = Invocation::new(interpreter.locate()?, place)
        .args([agent::unpacked(cache)?.join("start.py"), "settings".into()]);
    let (mut channel, mut settings) = (Channel::open(&asking)?, Settings::default());
    while let Received::Message(fields) = channel.receive(None)? {
        let Ok([kind, value]) = <[String; 2]>::try_from(fields) else { continue };
        let inner = settings.workspace.as_ref().unwrap_or(place);
        match kind.as_str() {
            "pattern" => settings.patterns.push(value),
            "path" if value == "." => settings.test_paths.push(PathBuf::new()),
            "path" => settings
                .test_paths
                .push(Path::new(&value).strip_prefix(place).unwrap_or(value.as_ref()).into()),
            _ if inner.ancestors().skip(1).any(|folder| folder == Path::new(&value)) => {
                settings.workspace = Some(value.into())
            }
            _ => {}
        }
    }
    Ok(settings)
}
