//! Making several edits to one text.

use std::ops::Range;

/// `text` with each span replaced. The edits come in the text's order. One that starts inside an earlier one goes after it.
pub fn splice(text: &str, edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    splice_within(text, 0..text.len(), edits)
}

/// The same for one `part` of `text`. The spans are still those of the whole text.
pub fn splice_within(
    text: &str,
    part: Range<usize>,
    edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let (mut result, mut copied) = (String::new(), part.start);
    for (span, new) in edits {
        result.extend([&text[copied..span.start.max(copied)], new.as_ref()]);
        copied = span.end.max(copied);
    }
    result + &text[copied..part.end]
}

#[cfg(test)]
mod tests {
    #[test]
    fn edits_replace_and_insert_in_their_order() {
        assert_eq!(super::splice("aébc", [(0..0, "<"), (1..4, "-"), (3..3, ">"), (5..5, ".")]), "<a->c.");
        assert_eq!(super::splice_within("abcde", 1..4, [(2..3, "-")]), "b-d");
    }
}
