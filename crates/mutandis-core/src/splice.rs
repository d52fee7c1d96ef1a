//! Making several edits to one text.

use std::ops::Range;

/// `text` with each span replaced. The edits come in the text's order. One that starts inside an earlier one goes after it.
pub fn splice(text: &str, edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (span, new) in edits {
        result.extend([&text[copied..span.start.max(copied)], new.as_ref()]);
        copied = span.end.max(copied);
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn edits_replace_and_insert_in_their_order() {
        assert_eq!(super::splice("aébc", [(0..0, "<"), (1..4, "-"), (3..3, ">"), (5..5, ".")]), "<a->c.");
    }
}
