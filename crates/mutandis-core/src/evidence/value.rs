//! Arguments and results, in a form that every language shares.
//!
//! On the wire a value is three fields: its form, its kind and its text. A collection's text is the
//! number of values that follow it.

pub type Fields<'a> = std::slice::Iter<'a, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// Its type, in the back end's words.
    pub kind: String,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Null,
    Boolean(bool),
    Integer(i128),
    /// Always finite.
    Float(f64),
    Character(char),
    Text(String),
    /// Something that code can name, such as an enum's constant.
    Named(String),
    Items(Vec<Value>),
    /// Keys and values in turn.
    Pairs(Vec<Value>),
    /// What the call with this number returned.
    Made(usize),
    /// An argument that is left to its default.
    Omitted,
    /// No literal stands for it.
    Object,
}

impl Value {
    pub fn new(kind: &str, form: Form) -> Self {
        Self { kind: kind.to_owned(), form }
    }

    pub fn read(fields: &mut Fields) -> Option<Self> {
        let (form, kind, text) = (fields.next()?, fields.next()?, fields.next()?);
        let form = match form.as_str() {
            "null" => Form::Null,
            "boolean" => Form::Boolean(text.parse().ok()?),
            "integer" => text.parse().map_or(Form::Object, Form::Integer),
            "float" => {
                text.parse().ok().filter(|own: &f64| own.is_finite()).map_or(Form::Object, Form::Float)
            }
            "character" => text.chars().next().map_or(Form::Object, Form::Character),
            "text" => Form::Text(text.clone()),
            "named" => Form::Named(text.clone()),
            "items" => Form::Items(Self::read_some(text, fields)?),
            "pairs" => Form::Pairs(Self::read_some(text, fields)?),
            "made" => Form::Made(text.parse().ok()?),
            "omitted" => Form::Omitted,
            _ => Form::Object,
        };
        let value = Self::new(kind, form);
        let is_literal = value.items().iter().all(|item| item.form != Form::Object);
        Some(if is_literal { value } else { Self::new(kind, Form::Object) })
    }

    pub(super) fn read_some(count: &str, fields: &mut Fields) -> Option<Vec<Self>> {
        (0..count.parse().ok()?).map(|_: usize| Self::read(fields)).collect()
    }

    pub fn write(&self, fields: &mut Vec<String>) {
        let (form, text) = match &self.form {
            Form::Null => ("null", String::new()),
            Form::Boolean(own) => ("boolean", own.to_string()),
            Form::Integer(own) => ("integer", own.to_string()),
            Form::Float(own) => ("float", format!("{own:?}")),
            Form::Character(own) => ("character", own.to_string()),
            Form::Text(own) => ("text", own.clone()),
            Form::Named(own) => ("named", own.clone()),
            Form::Items(own) => ("items", own.len().to_string()),
            Form::Pairs(own) => ("pairs", own.len().to_string()),
            Form::Made(own) => ("made", own.to_string()),
            Form::Omitted => ("omitted", String::new()),
            Form::Object => ("object", String::new()),
        };
        fields.extend([form.to_owned(), self.kind.clone(), text]);
        self.items().iter().for_each(|item| item.write(fields));
    }

    pub fn items(&self) -> &[Self] {
        if let Form::Items(items) | Form::Pairs(items) = &self.form { items } else { &[] }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        if let Form::Items(items) | Form::Pairs(items) = &mut self.form { items } else { &mut [] }
    }

    /// This value, and all within it.
    pub fn parts(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.items().iter().flat_map(Self::parts)).collect()
    }

    /// Whether an assertion that expects this value might accept `other`.
    pub fn accepts(&self, other: &Self) -> bool {
        let all = |own: &[Self], other: &[Self]| own.iter().zip(other).all(|(own, other)| own.accepts(other));
        match (&self.form, &other.form) {
            (Form::Object, other) => *other != Form::Null,
            (&Form::Integer(whole), &Form::Float(real)) | (&Form::Float(real), &Form::Integer(whole)) => {
                whole as f64 == real
            }
            (Form::Items(own), Form::Items(other)) => own.len() == other.len() && all(own, other),
            (Form::Pairs(own), Form::Pairs(other)) => {
                own.len() == other.len()
                    && own.chunks(2).all(|pair| other.chunks(2).any(|like| all(pair, like)))
            }
            (own, other) => own == other,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Form::Null),
            any::<i128>().prop_map(Form::Integer),
            (-1e30..1e30).prop_map(Form::Float),
            any::<char>().prop_map(Form::Character),
            ".{0,4}".prop_map(Form::Text),
            (0..9_usize).prop_map(Form::Made),
        ];
        leaf.prop_map(|form| Value::new("leaf", form)).prop_recursive(3, 12, 3, |inner| {
            prop::collection::vec(inner, 0..3).prop_map(|items| Value::new("list", Form::Items(items)))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_value_survives_the_wire_and_accepts_itself(value in value()) {
            let mut fields = Vec::new();
            value.write(&mut fields);
            prop_assert!(value.accepts(&value));
            prop_assert_eq!(Value::read(&mut fields.iter()), Some(value));
        }
    }

    #[test]
    fn the_order_of_a_map_and_the_type_of_a_number_make_no_difference() {
        let [one, two] = [1, 2].map(|own| Value::new("int", Form::Integer(own)));
        let map = |entries: [&Value; 4]| Value::new("map", Form::Pairs(entries.map(Value::clone).to_vec()));
        assert!(map([&one, &two, &two, &one]).accepts(&map([&two, &one, &one, &two])));
        assert!(!map([&one, &two, &two, &one]).accepts(&map([&one, &one, &two, &two])));
        assert!(one.accepts(&Value::new("float", Form::Float(1.0))));
    }
}
