//! The outline of a Java test file.

use mutandis_core::SourceFile;
use mutandis_core::outline::{Outline, Role};
use mutandis_core::words::words;
use tree_sitter::Node;

use super::{DEEPEST_CLASS, TEST, role_of_function, role_of_import, role_of_type};

pub fn outline(file: &SourceFile) -> Option<Outline<'_>> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_java::LANGUAGE.into()).expect("the grammar suits this tree-sitter");
    let tree = parser.parse(&file.text, None).filter(|tree| !tree.root_node().has_error())?;
    let mut outline = Outline::new(file);
    add_members(&mut outline, tree.root_node(), 0);
    Some(outline)
}

fn add_members(outline: &mut Outline, holder: Node, depth: usize) {
    let text = &outline.file.text;
    for member in holder.named_children(&mut holder.walk()).filter(|member| !member.is_extra()) {
        let (code, body) = (&text[member.byte_range()], member.child_by_field_name("body"));
        let name = member.child_by_field_name("name").map(|name| &text[name.byte_range()]);
        let head = member.start_byte()..body.map_or(member.end_byte(), |body| body.start_byte());
        outline.names.extend(name.filter(|_| depth == 0).map(str::to_owned));
        let role = match (member.kind(), body) {
            ("class_declaration", Some(body)) if TEST.is_match(code) && depth < DEEPEST_CLASS => {
                outline.add(head, Role::Local);
                add_members(outline, body, depth + 1);
                outline.add(body.end_byte() - 1..body.end_byte(), Role::Local);
                continue;
            }
            ("import_declaration", _) => role_of_import(code),
            ("method_declaration", _) => {
                let is_private_or_static =
                    words(&text[head.clone()]).any(|word| ["private", "static"].contains(&word));
                role_of_function(name.unwrap_or_default(), &text[head], is_private_or_static)
            }
            ("constructor_declaration", _) | (_, None) => Role::Local,
            _ => role_of_type(code),
        };
        outline.add(member.byte_range(), role);
    }
}
