//! Objects that are compiled again from the same code, as `make test` often does in every trial. Each is made once.

use std::fs;
use std::path::{Path, PathBuf};

use mutandis_core::{IoContext, Result};

use super::compiler::Compiler;

/// In the wrapper's folder. Nothing is kept where it is absent.
pub const FOLDER: &str = "objects";
/// With these the compiler reads or writes more than a unit and its object.
const WITH_OTHER_FILES: &[&str] =
    &["--coverage", "-ftest-coverage", "-fprofile", "-gsplit-dwarf", "-fmodules", "-fplugin"];

/// `wrapper` is the wrapper's folder.
pub fn start_keeping(wrapper: &Path) -> Result<()> {
    fs::create_dir_all(wrapper.join(FOLDER)).cannot("write to", wrapper)
}

/// Removes the objects of the unit with this id. A comment changes no preprocessed code, but moves the mutants after it.
pub fn forget(wrapper: &Path, id: u64) -> Result<()> {
    let folder = wrapper.join(FOLDER);
    let objects = fs::read_dir(&folder).cannot("list", &folder)?.flatten();
    let mut its =
        objects.filter(|object| object.file_name().to_string_lossy().starts_with(&format!("{id}-")));
    its.try_for_each(|object| fs::remove_file(object.path())).cannot("clear", &folder)
}

/// Where the object of one unit is kept.
pub struct Place(PathBuf);

impl Place {
    /// `unit` is preprocessed.
    pub fn of(folder: &Path, compiler: &Compiler, id: u64, unit: &[u8]) -> Option<Self> {
        let (folder, line) = (folder.join(FOLDER), &compiler.line);
        let reads_more =
            || [".incbin", ".include"].iter().any(|own| memchr::memmem::find(unit, own.as_bytes()).is_some());
        (folder.is_dir() && !WITH_OTHER_FILES.iter().any(|own| line.has(own)) && !reads_more()).then(|| {
            let command = format!("{:?}", (&compiler.program, line.compiling(), line.step()));
            let hash = blake3::Hasher::new().update(command.as_bytes()).update(unit).finalize();
            Self(folder.join(format!("{id}-{hash}")))
        })
    }

    /// Gives whether it had one.
    pub fn copy_to(&self, object: &Path) -> bool {
        fs::copy(&self.0, object).is_ok()
    }

    /// A trial may be ended at any moment, so the object appears in one step.
    pub fn keep(&self, object: &Path, scratch: &Path) -> Result<()> {
        let whole = scratch.join("kept");
        fs::copy(object, &whole).and_then(|_| fs::rename(&whole, &self.0)).cannot("write", &self.0)
    }
}
