//! The outline of a Kotlin test file.

use mutandis_core::SourceFile;
use mutandis_core::outline::{Outline, Role};

use super::{DEEPEST_CLASS, TEST, role_of_function, role_of_import, role_of_type};
use crate::kotlin::syntax::{Node, Tree};

pub fn outline(file: &SourceFile) -> Option<Outline<'_>> {
    let tree = Tree::parse(&file.text).ok().filter(|tree| !tree.root().descendants().any(Node::is_faulty))?;
    let mut outline = Outline::new(file);
    add_members(&mut outline, tree.root(), 0);
    Some(outline)
}

fn add_members(outline: &mut Outline, holder: Node, depth: usize) {
    for member in holder.children().filter(|member| !member.text().trim().is_empty()) {
        let name =
            member.name().filter(|_| member.kind().ends_with("_declaration") || member.is("type_alias"));
        outline.names.extend(name.filter(|_| depth == 0).map(|name| name.replace('`', "")));
        let body = member.find("class_body").or(member.find("function_body"));
        let head = member.start()..body.map_or(member.end(), Node::start);
        let role = match (member.kind(), body) {
            ("import_list", _) => {
                add_members(outline, member, depth);
                continue;
            }
            ("class_declaration", Some(body)) if TEST.is_match(member.text()) && depth < DEEPEST_CLASS => {
                outline.add(head, Role::Local);
                add_members(outline, body, depth + 1);
                continue;
            }
            ("import_header", _) => role_of_import(member.text()),
            // Code calls an operator without writing its name.
            _ if member.has_modifier("operator") => {
                if depth == 0 {
                    Role::Global
                } else {
                    Role::Local
                }
            }
            ("function_declaration", _) => match name.unwrap_or_default() {
                // No search for words would find a call of this name.
                name if name.starts_with('`') && member.file_text().matches(name).count() > 1 => Role::Local,
                name => role_of_function(
                    name,
                    &member.file_text()[head],
                    depth == 0 || member.has_modifier("private"),
                ),
            },
            ("class_declaration" | "object_declaration", _) => role_of_type(member.text()),
            _ => Role::Local,
        };
        outline.add(member.start()..member.start() + member.text().trim_end().len(), role);
    }
}
