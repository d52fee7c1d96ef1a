//! Exit statuses.

use mutandis_core::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    /// The score is below the threshold, or an audit disagrees.
    Failed = 1,
    BadInput = 2,
    NotJudged = 3,
    Interrupted = 130,
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Input => Self::BadInput,
            ErrorKind::Baseline | ErrorKind::Unsupported | ErrorKind::Internal => Self::NotJudged,
            ErrorKind::Interrupted => Self::Interrupted,
        }
    }
}
