//! The words of source code, in any of its languages.

pub fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The number of bytes of white space that start a line.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Those of comments and strings too.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter| !is_in_a_word(letter)).filter(|word| !word.is_empty())
}

/// The offsets at which `name` stands in `text`, and is no part of a longer word.
pub fn occurrences<'t>(text: &'t str, name: &'t str) -> impl Iterator<Item = usize> + 't {
    let stands_alone = move |&at: &usize| {
        !text[..at].ends_with(is_in_a_word) && !text[at + name.len()..].starts_with(is_in_a_word)
    };
    text.match_indices(name).map(|(at, _)| at).filter(|_| !name.is_empty()).filter(stands_alone)
}
