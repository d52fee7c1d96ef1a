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

    /// Numbers can be combined in any order.
    pub fn number(&self) -> u128 {
        u128::from_str_radix(&self.0, 16).expect("a digest is hexadecimal")
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.to_hex()[..32].to_owned())
    }
}
