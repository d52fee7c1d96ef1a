//! Standard output. A failed write does not stop a command, but makes it end with an error.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use mutandis_core::{Error, Result};

static FAILURE: OnceLock<String> = OnceLock::new();
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// It has no buffer, and its writes always seem to succeed. [`check`] tells whether they did.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        print(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn print(bytes: &[u8]) {
    // The standard library's own writer takes a descriptor that is not open for writing as a success.
    let stdout = std::io::stdout().lock();
    note_failure(stdout.as_fd().try_clone_to_owned().and_then(|copy| File::from(copy).write_all(bytes)));
}

/// Takes the result of a write to standard output. A reader that has gone, such as `head`, is no failure.
pub fn note_failure(written: std::io::Result<()>) {
    HAS_FAILED.fetch_or(written.is_err(), Ordering::Relaxed);
    if let Some(cause) = written.err().filter(|cause| cause.kind() != ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| cause.to_string());
    }
}

/// Whether every write so far has reached a reader.
pub fn is_read() -> bool {
    !HAS_FAILED.load(Ordering::Relaxed)
}

/// Fails if some of the output was lost.
pub fn check() -> Result<()> {
    FAILURE.get().map_or(Ok(()), |cause| {
        Err(Error::internal(format!("cannot write to standard output: {cause}"))
            .help("the output is incomplete; make room for it or send it elsewhere, then run this again"))
    })
}
