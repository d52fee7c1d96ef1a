//! The values that a search draws on: those near the site, and those that the tests passed.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use mutandis_core::evidence::call::Call;
use mutandis_core::evidence::catalogue::Catalogue;
use mutandis_core::evidence::value::{Form, Value};
use mutandis_core::{Mutant, SourceFile, pattern};
use regex::Regex;

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""((?:\\.|[^"\\\n]){0,40})"|'((?:\\.|[^'\\\n]){1,40})'"#;
    pattern(&format!(r"{quoted}|\b0[xX]([0-9a-fA-F_]+)|\b(\d[\d_]*(?:\.\d+)?)"))
});
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\(?:[ux]([0-9a-fA-F]{2,4})|(.))"));

/// A literal this many lines from the site, or fewer, is drawn more often for each.
const DISTANCES: [usize; 4] = [0, 3, 15, usize::MAX];
const LETTERS: &str = "aZ09 -+._,:=/\\\"'\n\t{}[]()<>é";
const PER_PARAMETER: usize = 200;

#[derive(Default)]
pub struct Stock {
    /// In rings, from the nearest to the site.
    numbers: Vec<Vec<f64>>,
    texts: Vec<Vec<String>>,
    /// By the name of a parameter.
    passed: HashMap<String, Vec<Value>>,
}

fn unescaped(text: &str) -> String {
    let plain = |found: &regex::Captures| match (found.get(1), found.get(2).map_or("", |own| own.as_str())) {
        (Some(code), _) => {
            u32::from_str_radix(code.as_str(), 16).into_iter().filter_map(char::from_u32).collect()
        }
        (_, letter) => "ntrbf0".find(letter).map_or(letter, |at| &"\n\t\r\x08\x0c\0"[at..=at]).to_owned(),
    };
    ESCAPE.replace_all(text, plain).into_owned()
}

impl Stock {
    pub fn new(source: &SourceFile, mutant: &Mutant, inputs: &[String]) -> Self {
        let mut stock = Self::default();
        stock.add_ring(&format!("{} {}", mutant.replacement, inputs.join("\n")));
        for distance in DISTANCES {
            let near =
                source.text.lines().zip(1_usize..).filter(|(_, line)| line.abs_diff(mutant.line) <= distance);
            stock.add_ring(&near.map(|(text, _)| text).collect::<Vec<_>>().join("\n"));
        }
        stock.numbers.push(vec![0.0, 1.0, 2.0, -1.0, 3.0, 10.0, 100.0]);
        stock.texts.push(LETTERS.chars().map(String::from).collect());
        stock
    }

    fn add_ring(&mut self, code: &str) {
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for found in LITERAL.captures_iter(code) {
            let part = |group| found.get(group).map(|own| own.as_str());
            texts.extend(part(1).or(part(2)).map(unescaped));
            numbers.extend(
                part(3)
                    .and_then(|own| u64::from_str_radix(&own.replace('_', ""), 16).ok())
                    .map(|own| own as f64),
            );
            numbers.extend(part(4).and_then(|own| own.replace('_', "").parse::<f64>().ok()));
        }
        self.numbers.extend((!numbers.is_empty()).then_some(numbers));
        self.texts.extend((!texts.is_empty()).then_some(texts));
    }

    pub fn learn(&mut self, call: &Call, catalogue: &Catalogue) {
        let parameters = catalogue.get(&call.callee).into_iter().flat_map(|own| &own.parameters);
        for (parameter, value) in parameters.zip(&call.arguments) {
            if value.parts().iter().all(|part| !matches!(part.form, Form::Made(_) | Form::Omitted)) {
                let known = self.passed.entry(parameter.name.clone()).or_default();
                known.extend((known.len() < PER_PARAMETER && !known.contains(value)).then(|| value.clone()));
            }
        }
    }

    pub fn passed(&self, rng: &mut Rng, parameter: &str) -> Option<Value> {
        rng.choice(self.passed.get(parameter).filter(|_| !parameter.is_empty())?).cloned()
    }

    fn number(&self, rng: &mut Rng) -> f64 {
        rng.choice(&self.numbers).and_then(|ring| rng.choice(ring)).copied().unwrap_or(0.0)
    }

    fn text(&self, rng: &mut Rng) -> String {
        match rng.u8(0..10) {
            0 => self.integer_near(rng, 0).to_string(),
            1 => char::from_u32(self.integer_near(rng, 0) as u32).map_or(String::new(), String::from),
            _ => rng.choice(&self.texts).and_then(|ring| rng.choice(ring)).cloned().unwrap_or_default(),
        }
    }

    fn integer_near(&self, rng: &mut Rng, old: i128) -> i128 {
        let step = rng.i128(-1..=1);
        match rng.u8(0..40) {
            0..10 => old.saturating_add(if rng.bool() { 1 } else { -1 }),
            10..28 => (self.number(rng) as i128).saturating_add(step),
            28..30 => (-self.number(rng) as i128).saturating_add(step),
            30..32 => old.saturating_neg(),
            32..34 => old / 2,
            34..36 => old.saturating_mul(2),
            36 => (1 << [7, 8, 15, 16, 31, 63][rng.usize(..6)]) * if rng.bool() { 1 } else { -1 } + step,
            _ => rng.i128(-3..20),
        }
    }

    fn text_near(&self, rng: &mut Rng, old: &str) -> String {
        let mut letters: Vec<char> = old.chars().collect();
        let (length, new) = (letters.len(), self.text(rng));
        let at = rng.usize(0..=length);
        let end = (at + [1, 1, 2, 4, 12][rng.usize(..5)]).min(length);
        let (range, new) = match rng.u8(0..16) {
            0..2 => (0..length, new),
            2..4 => (0..0, new),
            4..6 => (length..length, new),
            6..8 => (at..at, new),
            8..10 => (at..end, new),
            10 => (at..end, String::new()),
            11 => (if rng.bool() { at..length } else { 0..at }, String::new()),
            12 => (at..at, letters[at..end].iter().collect()),
            13 => (0..length, if rng.bool() { old.to_uppercase() } else { old.to_lowercase() }),
            14 => {
                // A word or a number gives way to another.
                let is_word = |letter: &&char| letter.is_alphanumeric();
                let start = at - letters[..at].iter().rev().take_while(is_word).count();
                (start..at + letters[at..].iter().take_while(is_word).count(), new)
            }
            _ => {
                let wanted = self.integer_near(rng, length as i128).clamp(0, 300) as usize;
                (wanted.min(length)..length, "a".repeat(wanted.saturating_sub(length)))
            }
        };
        letters.splice(range, new.chars());
        letters.into_iter().collect()
    }

    /// A value of the same kind that is a small step away. `examples` may have items for a collection.
    pub fn near(&self, rng: &mut Rng, old: &Value, examples: &[Value]) -> Value {
        let form = match &old.form {
            Form::Boolean(own) => Form::Boolean(!own),
            &Form::Integer(own) => Form::Integer(self.integer_near(rng, own)),
            &Form::Float(own) => Form::Float(match rng.u8(0..4) {
                0 => self.number(rng),
                1 => own / 2.0 + 0.5,
                _ => self.integer_near(rng, own as i128) as f64,
            }),
            &Form::Character(own) => Form::Character(self.text(rng).chars().next().unwrap_or(own)),
            Form::Text(own) => Form::Text(self.text_near(rng, own)),
            Form::Items(own) => Form::Items(self.items_near(rng, own, 1, examples)),
            Form::Pairs(own) => Form::Pairs(self.items_near(rng, own, 2, examples)),
            other => other.clone(),
        };
        Value::new(&old.kind, form)
    }

    fn items_near(&self, rng: &mut Rng, old: &[Value], width: usize, examples: &[Value]) -> Vec<Value> {
        if old.len() < width {
            let filled: Vec<_> = examples.iter().map(Value::items).filter(|own| own.len() == width).collect();
            return rng.choice(&filled).map_or(Vec::new(), |own| own.to_vec());
        }
        let mut items = old.to_vec();
        let at = rng.usize(..old.len() / width) * width;
        match rng.u8(0..8) {
            0 => drop(items.drain(at..at + width)),
            1 => items.clear(),
            2 => items.extend_from_within(at..at + width),
            3 => {
                items.extend_from_within(at..at + width);
                items[old.len()] = self.near(rng, &old[at], &[]);
            }
            4 => items.rotate_left(width),
            _ => {
                let at = at + rng.usize(..width);
                items[at] = self.near(rng, &old[at], &[]);
            }
        }
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::mutant;

    #[test]
    fn a_number_moves_to_either_side_of_a_limit_in_the_code() {
        let stock = Stock::new(&SourceFile::new("A", "goods >= 5_000"), &mutant(1, "f"), &[]);
        let mut rng = Rng::with_seed(1);
        let near: Vec<_> = (0..200).map(|_| stock.integer_near(&mut rng, 40)).collect();
        assert!([39, 41, 4999, 5000, 5001].iter().all(|wanted| near.contains(wanted)));
    }

    #[test]
    fn any_number_of_steps_keeps_a_maps_entries_whole() {
        let stock =
            Stock::new(&SourceFile::new("A", "f('\\u00e9\\n', 0xFFFFFFFFFFFFFFFF)"), &mutant(1, "f"), &[]);
        assert_eq!(stock.texts[0], ["é\n"]);
        let entry = vec![Value::new("", Form::Text("é".into())), Value::new("", Form::Integer(1))];
        let example = [Value::new("", Form::Pairs(entry))];
        let (mut rng, mut map) = (Rng::with_seed(1), example[0].clone());
        for _ in 0..5000 {
            map = stock.near(&mut rng, &map, &example);
            let is_whole = |entry: &[Value]| {
                matches!((&entry[0].form, &entry[1].form), (Form::Text(_), Form::Integer(_)))
            };
            assert!(map.items().chunks(2).all(is_whole));
        }
    }
}
