//! One of several parts of a run, which need not know of each other.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::MutantId;

/// `K/N`, with K from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// The id alone decides, so a mutant stays with the shard that has its verdict stored.
    pub fn holds(self, id: &MutantId) -> bool {
        let hash = u64::from_str_radix(&id.as_str()[1..], 16).unwrap_or_default();
        hash % u64::from(self.count) + 1 == u64::from(self.number)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = |(number, count): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(read).filter(|own| (1..=own.count).contains(&own.number));
        shard.ok_or_else(|| "a shard is K/N with K from 1 to N, such as 2/4".into())
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::IdMint;

    #[test]
    fn every_mutant_is_in_one_shard_and_shards_are_of_like_size() {
        let mut mint = IdMint::new("a.py");
        let ids: Vec<_> = (0..3000).map(|_| mint.mint("f", "1", &["2"])).collect();
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        assert!(ids.iter().all(|id| shards.iter().filter(|shard| shard.holds(id)).count() == 1));
        assert!(shards.iter().all(|shard| ids.iter().filter(|id| shard.holds(id)).count() > 900));
    }

    #[test]
    fn a_shard_outside_its_count_is_refused() {
        for text in ["0/2", "3/2", "1/0", "1", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
