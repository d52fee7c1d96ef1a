//! The `pitest` block of a Gradle script, in Groovy or Kotlin. It is read as text, and never run.

use mutandis_core::pattern;

use super::Setting;

/// These only wrap a value, or give it to a property.
const PLAIN_WORDS: &[&str] = &[
    "set",
    "add",
    "addAll",
    "value",
    "listOf",
    "setOf",
    "mutableListOf",
    "mutableSetOf",
    "arrayOf",
    "as",
    "Set",
    "List",
    "toBigDecimal",
    "BigDecimal",
];

pub fn settings(script: &str) -> Vec<Setting> {
    let token =
        pattern(r#"(?s)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+(?:\.\d+)?|\w+|\n|\S"#);
    let tokens = token
        .find_iter(script)
        .map(|own| own.as_str())
        .filter(|own| !own.starts_with("//") && !own.starts_with("/*"));
    let tokens: Vec<&str> = tokens.collect();
    let opens =
        |at: &usize| matches!(tokens[..*at], [.., "pitest", "{"] | [.., "PitestPluginExtension", ">", "{"]);
    let mut settings = Vec::new();
    for start in (0..tokens.len()).filter(opens) {
        let (mut depth, mut statement) = (0, Vec::new());
        for &token in &tokens[start..] {
            depth +=
                i32::from(["(", "[", "{"].contains(&token)) - i32::from([")", "]", "}"].contains(&token));
            let goes_on = statement.last().is_some_and(|last| ["=", ",", "+"].contains(last));
            if depth < 0 || depth == 0 && !goes_on && ["\n", ";"].contains(&token) {
                settings.extend(setting(&std::mem::take(&mut statement)));
            } else if token != "\n" {
                statement.push(token);
            }
            if depth < 0 {
                break;
            }
        }
    }
    settings
}

fn setting(statement: &[&str]) -> Option<Setting> {
    let (name, rest) = statement.split_first()?;
    let is_filled_in = |text: &str| text.starts_with('"') && text.replace(r"\$", "").contains('$');
    let mut values = Vec::new();
    for &token in rest {
        let value = match token.chars().next()? {
            '"' | '\'' if token.len() > 1 && !is_filled_in(token) => {
                token[1..token.len() - 1].replace(r"\$", "$")
            }
            '0'..='9' => token.to_owned(),
            _ if ["true", "false"].contains(&token) => token.to_owned(),
            _ if PLAIN_WORDS.contains(&token) || "=.,()[]".contains(token) => continue,
            _ => return Some((name.to_string(), None)),
        };
        values.push(value);
    }
    Some((name.to_string(), Some(values)))
}
