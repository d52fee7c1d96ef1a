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

/// One number for the [numbers](Digest::number) of some digests and their order. It is far quicker than a new digest.
pub fn in_order(numbers: impl IntoIterator<Item = u128>) -> u128 {
    const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    numbers.into_iter().fold(0, |sum, number| sum.rotate_left(37).wrapping_mul(ODD).wrapping_add(number))
}
