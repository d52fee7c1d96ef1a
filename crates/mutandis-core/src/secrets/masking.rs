//! Finding known secrets in a text, and putting labels in their places.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use crate::pattern;
use crate::splice::splice;
use regex::{Captures, Regex};

use super::{SHORTEST, finding, forms};

/// Fewer letters that read as words or as a small number are more likely a part of a name or a message than of a secret.
const SHORTEST_IN_WORDS: usize = 12;

/// `«NAME»` for a whole secret, and `«NAME 3..9»` for some of its bytes.
pub static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"«([\w .-]+?)(?: (\d+)\.\.(\d+))?»"));
static WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([a-z]?([-_.:/ ]|[A-Z]?[a-z]{2,}|[A-Z]{4,})+[A-Za-z]?|\d{1,7})$"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A log or a message.
    Text,
    /// A test's name, which must stay apart from every other test's.
    Name,
    /// A value of the program's. Code takes secrets apart, so every stretch of one is hidden, in any case.
    Value,
}

struct Spelling {
    /// The variable or the setting that holds the secret.
    origin: String,
    label: String,
    text: String,
}

#[derive(Default)]
pub struct Secrets {
    spellings: Vec<Spelling>,
    /// For each shortest stretch, the spellings that have it, each with the offset.
    stretches: HashMap<[u8; SHORTEST], Vec<(usize, usize)>>,
}

impl Secrets {
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if finding::is_secret_variable(name, value) {
            self.add(name, name, value, true);
        }
        self.add_those_inside(name, value);
    }

    pub fn add_those_inside(&mut self, origin: &str, text: &str) {
        for (what, secret) in finding::inside(text) {
            self.add(origin, &format!("{origin} {what}"), secret, !finding::is_given_away(text, secret));
        }
    }

    /// A secret that is not searched for is still hidden where it is a URL's password.
    fn add(&mut self, origin: &str, name: &str, secret: &str, is_searched_for: bool) {
        let mut name = name.replace(|letter: char| !letter.is_alphanumeric() && !" .-".contains(letter), "_");
        while self.spellings.iter().any(|known| known.label == name) {
            name += " too";
        }
        let first = self.spellings.len();
        for (words, text) in forms::of(secret) {
            if self.spellings[first..].iter().any(|known| known.text == text) {
                continue;
            }
            let stretches = text.as_bytes().windows(SHORTEST).flat_map(<[u8; SHORTEST]>::try_from);
            for (offset, stretch) in
                stretches.enumerate().filter(|_| is_searched_for && secret.len() >= SHORTEST)
            {
                self.stretches.entry(stretch).or_default().push((self.spellings.len(), offset));
            }
            self.spellings.push(Spelling {
                origin: origin.to_owned(),
                label: format!("{name}{words}"),
                text,
            });
        }
    }

    pub fn are_in(&self, bytes: &[u8]) -> bool {
        let mut searched = self.stretches.values().flatten().filter(|&&(_, offset)| offset == 0);
        searched.any(|&(at, _)| memchr::memmem::find(bytes, self.spellings[at].text.as_bytes()).is_some())
    }

    /// Labels that are there already stay as they are.
    pub fn masked(&self, text: &str, style: Style) -> String {
        let passwords = finding::url_passwords(text).into_iter();
        let text =
            splice(text, passwords.map(|place| (place.clone(), self.password_label(&text[place], style))));
        if self.stretches.is_empty() {
            return text;
        }
        let searched = if style == Style::Value { text.to_ascii_lowercase() } else { text.clone() };
        let labels = LABEL.find_iter(&text).map(|label| label.range()).filter(|_| style != Style::Value);
        let (mut found, mut at) = (Vec::new(), 0);
        for label in labels.chain(std::iter::once(text.len()..text.len())) {
            while at < label.start {
                let stretch = self.stretch_at(&searched[..label.start], at, style);
                at = stretch.as_ref().map_or(at + 1, |(place, _)| place.end);
                found.extend(stretch);
            }
            at = label.end;
        }
        if style == Style::Value {
            // A secret that repeats itself is found in pieces.
            found.dedup_by(|(later, label), (earlier, same)| {
                (later.start == earlier.end && label == same).then(|| earlier.end = later.end).is_some()
            });
        }
        splice(&text, found)
    }

    fn password_label(&self, password: &str, style: Style) -> String {
        match (self.spellings.iter().find(|known| known.text == password), style) {
            (_, Style::Value) => "***".into(),
            (Some(known), _) => format!("«{}»", known.label),
            (None, Style::Name) => format!("«password {}»", &blake3::hash(password.as_bytes()).to_hex()[..4]),
            (None, Style::Text) => "«password»".into(),
        }
    }

    /// The longest stretch of a secret that starts at `at`, with its label.
    fn stretch_at(&self, text: &str, at: usize, style: Style) -> Option<(Range<usize>, String)> {
        let rest = text.get(at..)?;
        let extent = |&(index, offset): &(usize, usize)| {
            let spelling = &self.spellings[index];
            let shared = rest.bytes().zip(&spelling.text.as_bytes()[offset..]).take_while(|(a, b)| a == *b);
            (rest.floor_char_boundary(shared.count()), spelling, offset)
        };
        let candidates = self.stretches.get(rest.as_bytes().first_chunk()?)?.iter().rev().map(extent);
        let (length, spelling, offset) =
            candidates.max_by_key(|&(length, spelling, _)| (length, length == spelling.text.len()))?;
        let (place, is_whole) = (at..at + length, length == spelling.text.len());
        let label = match style {
            Style::Value => format!("${}", spelling.origin),
            _ if is_coincidence(text, &place, is_whole) => return None,
            _ if is_whole => format!("«{}»", spelling.label),
            _ => format!("«{} {offset}..{}»", spelling.label, offset + length),
        };
        Some((place, label))
    }

    /// Puts back the secrets that are known now. Other labels stay.
    pub fn revealed(&self, text: &str) -> String {
        let secret = |label: &Captures| {
            let whole = &self.spellings.iter().find(|known| known.label == label[1])?.text;
            let offset = |group| label.get(group)?.as_str().parse().ok();
            whole.get(offset(2).unwrap_or(0)..offset(3).unwrap_or(whole.len())).map(str::to_owned)
        };
        LABEL.replace_all(text, |label: &Captures| secret(label).unwrap_or(label[0].to_owned())).into_owned()
    }
}

/// Whether the text only shares a word with a secret, as `test_password_reset` does with `my_password_123`.
fn is_coincidence(text: &str, place: &Range<usize>, is_whole: bool) -> bool {
    let (before, stretch, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let is_cut = ["…", "..."].iter().any(|mark| before.ends_with(mark) || after.starts_with(mark));
    let is_of_a_name = |letter: char| letter.is_alphanumeric() || "_/".contains(letter);
    let stands_alone = !before.ends_with(is_of_a_name) && !after.starts_with(is_of_a_name);
    stretch.len() < SHORTEST_IN_WORDS && WORDS.is_match(stretch) && !is_cut && !(is_whole && stands_alone)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn knowing(variables: &[(&str, &str)]) -> Secrets {
        let mut secrets = Secrets::default();
        variables.iter().for_each(|(name, value)| secrets.add_variable(name, value));
        secrets
    }

    #[test]
    fn any_stretch_of_a_secret_is_hidden_in_a_value() {
        let masked =
            knowing(&[("KEY", "user:é-value-123456")]).masked("a = 'é-VALUE-12'; b = 'user'", Style::Value);
        assert_eq!(masked, "a = '$KEY'; b = 'user'");
    }

    #[test]
    fn escaped_and_encoded_secrets_are_hidden_and_can_be_put_back() {
        let secrets = knowing(&[("DB_PASSWORD", "p@ß/w\\0<d"), ("CACHE", "redis://:a%26b%3Fc%21d@host")]);
        let names = [
            ("t[p@ß/w\\0<d]", "t[«DB_PASSWORD»]"),
            ("t[p@\\xdf/w\\\\0<d]", "t[«DB_PASSWORD escaped»]"),
            ("t[p%40%C3%9F%2Fw%5C0%3Cd]", "t[«DB_PASSWORD in a form»]"),
            ("t[p@ß/w\\0&lt;d]", "t[«DB_PASSWORD in XML»]"),
            ("t[p@ß/w\\...]", "t[«DB_PASSWORD 0..7»...]"),
            ("Basic dTpwQMOfL3dcMDxk", "Basic dTp«DB_PASSWORD in base64 2»"),
            ("t[a&b?c!d]", "t[«CACHE password decoded»]"),
            ("t[redis://:a%26b%3Fc%21d@host]", "t[redis://:«CACHE password»@host]"),
        ];
        for (name, masked) in names {
            assert_eq!(secrets.masked(name, Style::Name), masked);
            assert_eq!(secrets.revealed(masked), name);
        }
    }

    #[test]
    fn plain_values_and_shared_words_garble_nothing() {
        let secrets = knowing(&[
            ("TOKEN_TTL", "3600000"),
            ("USE_KEY", "true"),
            ("SIGNING_KEY", "disabled"),
            ("GOOGLE_CREDENTIALS", "/usr/bin"),
            ("ADMIN_PASSWORD", "my_password_123"),
            ("PGPASSWORD", "sqlite"),
            ("DATABASE_URL", "postgres://postgres:postgres@db"),
        ]);
        let text = "/usr/bin test_sqlite.py::test_password_reset[3600000-true-disabled-postgres] http://a:80/b@c ftp://u:$PW@h";
        assert_eq!(secrets.masked(text, Style::Name), text);
        assert_eq!(
            secrets.masked("t[sqlite] postgres://postgres:postgres@db", Style::Name),
            "t[«PGPASSWORD»] postgres://postgres:«DATABASE_URL password»@db"
        );
    }

    #[test]
    fn the_password_of_any_url_is_hidden_and_two_names_stay_two() {
        let masked = |text, style| Secrets::default().masked(text, style);
        assert_eq!(
            masked(
                "amqp://u:a@b@h/x 'ftp://u:a/b@h' 'ftp://u:cu…' jdbc:pg://h/db?user=u&password=pw&ssl",
                Style::Text
            ),
            "amqp://u:«password»@h/x 'ftp://u:«password»@h' 'ftp://u:«password»…' jdbc:pg://h/db?user=u&password=«password»&ssl"
        );
        assert_ne!(masked("t[ftp://u:one@h]", Style::Name), masked("t[ftp://u:two@h]", Style::Name));
    }

    #[test]
    fn a_command_gives_up_its_secrets_and_keeps_its_other_options() {
        let command = "API_TOKEN='a1 b2 c3' check -Ddb.password=x9y8z7w6 --api-key q1w2e3r4 --sort-key=modified --token=$TOKEN";
        let mut secrets = Secrets::default();
        secrets.add_those_inside("c", command);
        assert_eq!(
            secrets.masked(command, Style::Text),
            "API_TOKEN='«c API_TOKEN»' check -Ddb.password=«c Ddb_password» --api-key «c api_key» --sort-key=modified --token=$TOKEN"
        );
    }

    proptest! {
        #[test]
        fn a_masked_name_has_no_secret_and_gives_the_name_back(
            secret in "[a-cé/ %]{3,9}[0-9]{3}",
            around in "[a-cé/ %0-9]{0,9}",
        ) {
            let (secrets, name) = (knowing(&[("TOKEN", &secret)]), format!("{around}{secret}{around}"));
            let masked = secrets.masked(&name, Style::Name);
            prop_assert!(!masked.contains(&secret));
            prop_assert_eq!(secrets.revealed(&masked), name);
            prop_assert_eq!(secrets.masked(&masked, Style::Name), masked);
        }
    }
}
