//! A file on one line, with every offset unchanged. Copies of code are cut from it, so that
//! weaving moves nothing to another line.

use super::syntax::{Node, Tree};

pub fn flatten(tree: &Tree) -> String {
    let mut bytes = tree.text.as_bytes().to_vec();
    for comment in &tree.comments {
        bytes[comment.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    for node in tree.root().descendants().filter(|node| !node.is("string_literal")) {
        for (before, after) in node.children().zip(node.children().skip(1)) {
            let mut separate =
                needs_separator(node, before, after) && !bytes[before.end()..after.start()].contains(&b';');
            for byte in
                bytes[before.end()..after.start()].iter_mut().filter(|byte| matches!(byte, b'\n' | b'\r'))
            {
                *byte = if std::mem::take(&mut separate) { b';' } else { b' ' };
            }
        }
    }
    String::from_utf8(bytes).expect("only whole characters were replaced")
}

fn needs_separator(parent: Node, before: Node, after: Node) -> bool {
    match parent.kind() {
        "statements" => !before.is_any(&["label", "annotation"]),
        "class_body" => !before.is("{") && !after.is_any(&["}", "getter", "setter"]),
        "when_expression" => before.is("when_entry") && after.is("when_entry"),
        _ => false,
    }
}
