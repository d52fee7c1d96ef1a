//! A unit's preprocessed text, and the way back from it to the files as they are written.

pub mod encoding;
pub mod lexer;
mod macros;
pub mod origins;
pub mod preprocessed;

/// The inside of a string literal that holds just these bytes, whatever the unit's encoding.
pub fn escaped(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:03o}")).collect()
}
