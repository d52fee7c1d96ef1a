//! Values and calls as Python code. The replayer runs the same code that a suggested test holds.

use mutandis_core::evidence::call::Call;
use mutandis_core::evidence::catalogue::Signature;
use mutandis_core::evidence::draft::quoted;
use mutandis_core::evidence::value::{Form, Value};

/// How special methods are written. `@` is the receiver, and `#` each argument in turn.
const SYNTAX: &[(&str, &str)] = &[
    ("getitem", "@[#]"),
    ("setitem", "@[#] = #"),
    ("delitem", "del @[#]"),
    ("contains", "(# in @)"),
    ("iter", "list(@)"),
    ("neg", "(-@)"),
];
const BUILT_IN: &[&str] = &["len", "str", "repr", "hash", "bool", "int", "float", "next"];
const SIGNS: &[(&str, &str)] = &[
    ("eq", "=="),
    ("ne", "!="),
    ("lt", "<"),
    ("le", "<="),
    ("gt", ">"),
    ("ge", ">="),
    ("add", "+"),
    ("sub", "-"),
    ("mul", "*"),
    ("truediv", "/"),
    ("floordiv", "//"),
    ("mod", "%"),
    ("and", "&"),
    ("or", "|"),
    ("xor", "^"),
];

pub struct Speller<'a> {
    /// The code for a name in a module.
    pub named: &'a dyn Fn(&str, &str) -> String,
    /// The code for the result of an earlier call.
    pub made: &'a dyn Fn(usize) -> String,
}

pub fn is_statement(call: &Call) -> bool {
    call.callee.starts_with("assign ")
        || [" __setitem__", " __delitem__"].iter().any(|end| call.callee.ends_with(end))
}

pub fn text(text: &str) -> String {
    let escape = |letter: char| match letter as u32 {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    quoted(text, if text.contains('"') && !text.contains('\'') { '\'' } else { '"' }, escape)
}

impl Speller<'_> {
    /// `name` is `module:name`.
    pub fn name(&self, name: &str) -> String {
        match name.split_once(':') {
            Some(("builtins", name)) => name.to_owned(),
            Some((module, name)) => (self.named)(module, name),
            None => name.to_owned(),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    pub fn value(&self, value: &Value) -> String {
        match (&value.form, value.kind.as_str()) {
            (Form::Boolean(own), _) => if *own { "True" } else { "False" }.into(),
            (Form::Integer(own), _) => own.to_string(),
            (Form::Float(own), _) => format!("{own:?}"),
            (Form::Text(own), "bytes") => format!("b{}", text(&own.replace(|letter| letter > '\u{ff}', "?"))),
            (Form::Text(own), _) => text(own),
            (Form::Named(name), _) => self.name(name),
            (Form::Items(items), "list") => format!("[{}]", self.list(items)),
            (Form::Items(items), "tuple") => {
                format!("({}{})", self.list(items), if items.len() == 1 { "," } else { "" })
            }
            (Form::Items(items), "set") if !items.is_empty() => format!("{{{}}}", self.list(items)),
            (Form::Items(items), kind) => format!("{kind}([{}])", self.list(items)).replace("([])", "()"),
            (Form::Pairs(items), _) => {
                let pair = |pair: &[Value]| format!("{}: {}", self.value(&pair[0]), self.value(&pair[1]));
                format!("{{{}}}", items.chunks_exact(2).map(pair).collect::<Vec<_>>().join(", "))
            }
            (Form::Made(number), _) => (self.made)(*number),
            _ => "None".into(),
        }
    }

    pub fn call(&self, call: &Call, signature: &Signature) -> Option<String> {
        let (form, target) = call.callee.split_once(' ')?;
        match form {
            "function" => return Some(format!("{}({})", self.name(target), self.arguments(call, signature))),
            "constant" => return Some(self.name(target)),
            _ => {}
        }
        let (name, receiver) = (target.rsplit(' ').next()?, self.value(call.arguments.first()?));
        let special = name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or_default();
        let find =
            |table: &[(&str, &'static str)]| table.iter().find(|own| own.0 == special).map(|own| own.1);
        let pattern = match (form, find(SYNTAX), find(SIGNS)) {
            ("attribute", ..) => format!("@.{name}"),
            ("assign", ..) => format!("@.{name} = #"),
            (_, Some(syntax), _) => syntax.to_owned(),
            (_, _, Some(sign)) => format!("(@ {sign} #)"),
            _ if BUILT_IN.contains(&special) => format!("{special}(@)"),
            _ if special == "await" => format!("{}(@)", self.name("asyncio:run")),
            _ if special == "copy" => format!("{}(@)", self.name("copy:copy")),
            _ if special == "call" => {
                return Some(format!("{receiver}({})", self.arguments(call, signature)));
            }
            _ => return Some(format!("{receiver}.{name}({})", self.arguments(call, signature))),
        };
        let mut operands = call.arguments[1..].iter();
        let fill = |letter| match letter {
            '@' => Some(receiver.clone()),
            '#' => operands.next().map(|operand| self.value(operand)),
            _ => Some(letter.into()),
        };
        pattern.chars().map(fill).collect()
    }

    /// By position until one is left out, and by name from then on.
    fn arguments(&self, call: &Call, signature: &Signature) -> String {
        let (mut parts, mut by_name) = (Vec::new(), false);
        for (parameter, value) in
            signature.parameters.iter().zip(&call.arguments).skip(signature.has_receiver().into())
        {
            match (parameter.name.as_str(), &value.form) {
                (_, Form::Omitted) => by_name = true,
                ("*", _) => parts.extend(value.items().iter().map(|item| self.value(item))),
                ("**", _) => parts.extend(value.items().chunks_exact(2).map(|pair| match &pair[0].form {
                    Form::Text(key) if is_name(key) => format!("{key}={}", self.value(&pair[1])),
                    _ => format!("**{{{}: {}}}", self.value(&pair[0]), self.value(&pair[1])),
                })),
                (name, _) if by_name || name.ends_with('=') => {
                    parts.push(format!("{}={}", name.trim_end_matches('='), self.value(value)))
                }
                _ => parts.push(self.value(value)),
            }
        }
        parts.join(", ")
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
