//! Short hashes, which say whether anything has changed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub String);

impl Digest {
    pub fn of(value: &impl Serialize) -> Self {
        let mut hasher = std::io::BufWriter::new(blake3::Hasher::new());
        serde_json::to_writer(&mut hasher, value).expect("what is hashed has only string keys");
        hasher.into_inner().expect("a hasher takes anything").finalize().into()
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.to_hex()[..32].to_owned())
    }
}
