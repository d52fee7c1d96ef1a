//! The vocabulary that the engines, back ends and reports share.

pub mod agent;
pub mod backend;
pub mod cache;
pub mod collector;
pub mod error;
pub mod evidence;
pub mod footprint;
pub mod id;
pub mod idle;
pub mod ignores;
pub mod lines;
pub mod mutant;
pub mod names;
pub mod nesting;
pub mod observer;
pub mod operator;
pub mod ownership;
pub mod process;
pub mod report;
mod rule;
pub mod save;
pub mod secrets;
pub mod selection;
pub mod shard;
pub mod source;
pub mod suppression;
pub mod verdict;
pub mod worker;

pub use error::{Error, ErrorKind, IoContext, Result};
pub use id::MutantId;
pub use mutant::Mutant;
pub use operator::{Operator, Strength};
pub use rule::Rule;
pub use selection::Selection;
pub use source::SourceFile;
pub use verdict::{Judgement, Tier, Verdict};
