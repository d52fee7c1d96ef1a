//! The names by which the `logging` rule knows a call to a logger.

use std::sync::LazyLock;

use mutandis_core::pattern;
use regex::Regex;

static LOGGER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+\.)*(?:(?i:_?log|\w*logger|timber|napier))(!!)?$"));
static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([vdiwe]|wtf|log|trace|debug|info|warn|warning|error|fatal|severe|fine|finer|finest|verbose|at[A-Z]\w+)$",
    )
});

pub fn logs(receiver: &str, method: &str) -> bool {
    LEVEL.is_match(method) && LOGGER.is_match(receiver)
}
