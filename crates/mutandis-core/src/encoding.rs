//! Turning a file's bytes into text, and back into the same bytes.
//!
//! A byte that its encoding cannot carry there and back gets a stand-in: a character of Unicode's last
//! private block. So an edit changes no byte outside itself, even where the encoding was guessed wrongly.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

const FIRST_STAND_IN: u32 = 0x10_FF00;
const LONGEST_CHARACTER: usize = 4;

/// The character that [`encode`] turns into `byte`.
pub fn stand_in(byte: u8) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(byte)).expect("the block holds 256 characters")
}

/// The byte that `letter` stands in for.
pub fn stood_for(letter: char) -> Option<u8> {
    u32::from(letter).checked_sub(FIRST_STAND_IN).map(|byte| byte as u8)
}

/// An encoding by any of the names that compilers take, such as `ISO8859_1`, `latin-1` or `CP932`.
pub fn named(name: &str) -> Option<&'static Encoding> {
    let bare = name.to_lowercase().replace(['-', '_'], "");
    let label = match bare.as_str() {
        "cp932" | "ms932" | "shiftjis" | "windows31j" => "sjis",
        "cp936" | "ms936" => "gbk",
        "cp949" | "ms949" | "euckr" => "euc-kr",
        "cp950" | "ms950" => "big5",
        "eucjp" => "euc-jp",
        "koi8r" => "koi8",
        other => other,
    };
    [name, label].into_iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

/// The encoding of a file that does not name one itself. `of_the_build` is asked only if it is not UTF-8.
pub fn likeliest(
    bytes: &[u8],
    of_the_build: impl FnOnce() -> Option<&'static Encoding>,
) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let beyond_ascii =
        |chunk: std::str::Utf8Chunk| chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
    let strays = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    match of_the_build().filter(|&encoding| encoding != UTF_8 && encoding.is_ascii_compatible()) {
        Some(encoding) => encoding,
        None if bytes.utf8_chunks().map(beyond_ascii).sum::<usize>() >= strays => UTF_8,
        None => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Deny)
        }
    }
}

pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> String {
    let strictly = |bytes| encoding.decode_without_bom_handling_and_without_replacement(bytes);
    let returns = |text: &str, bytes: &[u8]| encode(text, encoding) == bytes;
    if let Some(text) = strictly(bytes).filter(|text| returns(text, bytes)) {
        return text.into_owned();
    }
    let (mut text, mut rest) = (String::new(), bytes);
    while !rest.is_empty() {
        let character = |length| Some((length, strictly(rest.get(..length)?)?));
        let (length, letter) = (1..=LONGEST_CHARACTER).find_map(character).unwrap_or((1, "".into()));
        match returns(&letter, &rest[..length]) {
            true => text.push_str(&letter),
            false => text.extend(rest[..length].iter().copied().map(stand_in)),
        }
        rest = &rest[length..];
    }
    text
}

pub fn encode<'t>(text: &'t str, encoding: &'static Encoding) -> Cow<'t, [u8]> {
    // In UTF-8, every stand-in starts with this byte.
    if !text.as_bytes().contains(&0xF4) {
        return encoding.encode(text).0;
    }
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for (at, byte) in text.char_indices().filter_map(|(at, letter)| Some((at, stood_for(letter)?))) {
        bytes.extend_from_slice(&encoding.encode(&text[copied..at]).0);
        bytes.push(byte);
        copied = at + stand_in(byte).len_utf8();
    }
    bytes.extend_from_slice(&encoding.encode(&text[copied..]).0);
    bytes.into()
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_JP, GB18030, SHIFT_JIS, WINDOWS_1252};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_builds_encoding_counts_unless_the_file_is_utf_8() {
        let guess = |bytes: &[u8], name| likeliest(bytes, || named(name)).name();
        assert_eq!(guess("// é".as_bytes(), "ISO8859_1"), "UTF-8");
        assert_eq!(guess(b"// \x95\x5c", "MS932"), "Shift_JIS");
        assert_eq!(guess(b"// \xa4", "ISO8859_15"), "ISO-8859-15");
        assert_eq!(guess(b"// caf\xe9 cr\xe8me", "UTF-8"), "windows-1252");
        assert_eq!(guess(b"// \xc3\xa9 \xe9", "unknown"), "UTF-8");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_come_back_from_any_encoding(bytes in prop::collection::vec(any::<u8>(), 0..24)) {
            let bytes = [&bytes[..], stand_in(1).to_string().as_bytes()].concat();
            for encoding in [UTF_8, WINDOWS_1252, SHIFT_JIS, EUC_JP, BIG5, GB18030] {
                let text = decode(&bytes, encoding);
                prop_assert_eq!(&*encode(&text, encoding), &bytes[..]);
            }
        }
    }
}
