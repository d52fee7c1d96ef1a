//! Rewriting a test's class file, so that it tells the recorder of the calls that it makes.
//!
//! Each such call goes to a new static method of the same class, which makes it. An `invokestatic` fits
//! where any call stood, so no code moves. The result passes no verifier, and the test JVMs run none.

use std::collections::HashMap;

const RECORDER: &str = "mutandis/replay/Recorder";
const VIRTUAL: u8 = 0xb6;
const SPECIAL: u8 = 0xb7;
const STATIC: u8 = 0xb8;
const INTERFACE: u8 = 0xb9;
const DUP: u8 = 0x59;
const SIPUSH: u8 = 0x11;
const IS_INTERFACE: usize = 0x0200;
const PRIVATE_STATIC_SYNTHETIC: [u8; 2] = [0x10, 0x0a];

struct Class<'b> {
    bytes: &'b [u8],
    /// Where each constant starts.
    constants: Vec<usize>,
    added: Vec<u8>,
    count: usize,
}

struct Member<'b> {
    owner: &'b str,
    name: &'b str,
    descriptor: &'b str,
}

fn two(number: usize) -> [u8; 2] {
    (number as u16).to_be_bytes()
}

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..at + length)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

/// The length of the instruction at `at`.
fn length(code: &[u8], at: usize) -> Option<usize> {
    let table = (at + 4) & !3;
    let signed = |at| number(code, at, 4).map(|own| i64::from(own as u32 as i32));
    Some(match code[at] {
        0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 2,
        0x11 | 0x13 | 0x14 | 0x84 | 0x99..=0xa8 | 0xb2..=0xb8 | 0xbb | 0xbd | 0xc0 | 0xc1 | 0xc6 | 0xc7 => 3,
        0xc5 => 4,
        0xb9 | 0xba | 0xc8 | 0xc9 => 5,
        0xc4 => {
            if *code.get(at + 1)? == 0x84 {
                6
            } else {
                4
            }
        }
        0xaa => table - at + 12 + 4 * usize::try_from(signed(table + 8)? - signed(table + 4)? + 1).ok()?,
        0xab => table - at + 8 + 8 * number(code, table + 4, 4)?,
        _ => 1,
    })
}

/// The first letter of each parameter's type, with `L` for every reference.
fn parameters(descriptor: &str) -> Vec<u8> {
    let (mut letters, mut all) = (descriptor.bytes().skip(1), Vec::new());
    while let Some(first) = letters.next().filter(|&letter| letter != b')') {
        let element = if first == b'[' { letters.find(|&letter| letter != b'[') } else { Some(first) };
        letters
            .by_ref()
            .take(if element == Some(b'L') { usize::MAX } else { 0 })
            .find(|&letter| letter == b';');
        all.push(if first == b'[' { b'L' } else { first });
    }
    all
}

/// How far the loads and returns of this type are from those of `int`.
fn family(letter: u8) -> u8 {
    b"JFDL[".iter().position(|&own| own == letter).map_or(0, |at| (at as u8 + 1).min(4))
}

impl<'b> Class<'b> {
    /// With the offset after the constants.
    fn read(bytes: &'b [u8]) -> Option<(Self, usize)> {
        let (count, mut constants, mut at) = (number(bytes, 8, 2)?, vec![0], 10);
        while constants.len() < count {
            let tag = *bytes.get(at)?;
            constants.extend(std::iter::repeat_n(at, if matches!(tag, 5 | 6) { 2 } else { 1 }));
            at += match tag {
                1 => 3 + number(bytes, at + 1, 2)?,
                7 | 8 | 16 | 19 | 20 => 3,
                15 => 4,
                5 | 6 => 9,
                _ => 5,
            };
        }
        Some((Self { bytes, constants, added: Vec::new(), count }, at))
    }

    /// Where the constant starts whose index is at `at`.
    fn follow(&self, at: usize) -> Option<usize> {
        self.constants.get(number(self.bytes, at, 2)?).copied()
    }

    fn text(&self, at: usize) -> Option<&'b str> {
        let start = self.follow(at)?;
        str::from_utf8(self.bytes.get(start + 3..start + 3 + number(self.bytes, start + 1, 2)?)?).ok()
    }

    fn member(&self, at: usize) -> Option<Member<'b>> {
        let start = self.follow(at)?;
        let (class, name) = (self.follow(start + 1)?, self.follow(start + 3)?);
        Some(Member {
            owner: self.text(class + 1)?,
            name: self.text(name + 1)?,
            descriptor: self.text(name + 3)?,
        })
    }

    fn add(&mut self, tag: u8, parts: &[&[u8]]) -> [u8; 2] {
        self.added.extend([&[tag][..], &parts.concat()].concat());
        self.count += 1;
        two(self.count - 1)
    }

    fn add_text(&mut self, text: &str) -> [u8; 2] {
        self.add(1, &[&two(text.len()), text.as_bytes()])
    }

    fn add_class(&mut self, name: &str) -> [u8; 2] {
        let name = self.add_text(name);
        self.add(7, &[&name])
    }

    /// An `invokestatic`.
    fn call(&mut self, class: [u8; 2], name: &str, descriptor: &str) -> Vec<u8> {
        let (name, descriptor) = (self.add_text(name), self.add_text(descriptor));
        let both = self.add(12, &[&name, &descriptor]);
        [&[STATIC][..], &self.add(10, &[&class, &both])].concat()
    }

    fn boxing(&mut self, letter: u8) -> Vec<u8> {
        let boxes = ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];
        let Some(at) = b"ZBCSIJFD".iter().position(|&own| own == letter) else { return Vec::new() };
        let name = format!("java/lang/{}", boxes[at]);
        let class = self.add_class(&name);
        self.call(class, "valueOf", &format!("({})L{name};", char::from(letter)))
    }

    /// The method that stands in for the instruction `call`, and the instruction that calls it.
    fn bridge(&mut self, this: [u8; 2], name: &str, call: &[u8], member: &Member) -> (Vec<u8>, Vec<u8>) {
        let receiver = if call[0] == STATIC { String::new() } else { format!("L{};", member.owner) };
        let descriptor = format!("({receiver}{}", &member.descriptor[1..]);
        let (letters, mut slots) = (parameters(&descriptor), 0);
        let load = |&letter: &u8| {
            let slot = slots;
            slots += if matches!(letter, b'J' | b'D') { 2 } else { 1 };
            [0x15 + family(letter), slot as u8]
        };
        let loads: Vec<[u8; 2]> = letters.iter().map(load).collect();
        // An object that is still to be constructed is no argument.
        let hidden = usize::from(call[0] == SPECIAL);

        let id = self.add_text(&format!(
            "{}#{}#{}",
            member.owner.replace('/', "."),
            member.name,
            member.descriptor
        ));
        let (id, object, recorder) =
            (self.add(8, &[&id]), self.add_class("java/lang/Object"), self.add_class(RECORDER));
        let mut code = [&[0x13][..], &id, &[SIPUSH], &two(letters.len() - hidden), &[0xbd], &object].concat();
        for (index, (&letter, load)) in letters.iter().zip(&loads).skip(hidden).enumerate() {
            code.extend([&[DUP, SIPUSH][..], &two(index), load, &self.boxing(letter), &[0x53]].concat());
        }
        code.extend(self.call(recorder, "before", "(Ljava/lang/String;[Ljava/lang/Object;)I"));
        code.extend([&loads.concat(), call].concat());
        let after = self.call(recorder, "after", "(ILjava/lang/Object;)V");
        code.extend(match descriptor.as_bytes()[descriptor.find(')').map_or(0, |end| end + 1)] {
            _ if hidden == 1 => [&loads[0][..], &after, &[0xb1]].concat(),
            b'V' => vec![0xb1],
            b'L' | b'[' => [&[0x5a][..], &after, &[0xb0]].concat(),
            letter => vec![0xac + family(letter)],
        });

        let size = |bytes: &[u8]| (bytes.len() as u32).to_be_bytes();
        let body = [&two(slots + 8)[..], &two(slots), &size(&code), &code, &[0; 4]].concat();
        let head = [
            PRIVATE_STATIC_SYNTHETIC,
            self.add_text(name),
            self.add_text(&descriptor),
            two(1),
            self.add_text("Code"),
        ];
        let mut instruction = self.call(this, name, &descriptor);
        instruction.resize(call.len(), 0);
        ([&head.concat()[..], &size(&body), &body].concat(), instruction)
    }

    /// Passes over the fields or the methods at `at`. Gives the offset after them, and where their code is.
    fn members(&self, mut at: usize) -> Option<(usize, Vec<std::ops::Range<usize>>)> {
        let (count, mut codes) = (number(self.bytes, at, 2)?, Vec::new());
        at += 2;
        for _ in 0..count {
            let attributes = number(self.bytes, at + 6, 2)?;
            at += 8;
            for _ in 0..attributes {
                if self.text(at) == Some("Code") {
                    codes.push(at + 14..at + 14 + number(self.bytes, at + 10, 4)?);
                }
                at += 6 + number(self.bytes, at + 2, 4)?;
            }
        }
        Some((at, codes))
    }
}

/// `is_recorded` takes a class, a method's name, and whether the call has a receiver that exists already.
/// Absent for an interface, and for what is no class file or has no room.
pub fn rewrite(bytes: &[u8], is_recorded: &dyn Fn(&str, &str, bool) -> bool) -> Option<Vec<u8>> {
    let (mut class, head) = Class::read(bytes)?;
    number(bytes, head, 2).filter(|flags| flags & IS_INTERFACE == 0)?;
    let (this, base) = (two(number(bytes, head + 2, 2)?), class.text(class.follow(head + 4)? + 1)?);
    let (methods, _) = class.members(head + 8 + 2 * number(bytes, head + 6, 2)?)?;
    let (end, codes) = class.members(methods)?;

    let (mut new, mut bridges, mut calls) = (bytes.to_vec(), Vec::new(), HashMap::new());
    for range in codes {
        let (code, mut at) = (bytes.get(range.clone())?, 0);
        while at < code.len() {
            let (call, place) = (code.get(at..at + length(code, at)?)?, range.start + at);
            at += call.len();
            let Some(member) =
                (VIRTUAL..=INTERFACE).contains(&call[0]).then(|| class.member(place + 1)).flatten()
            else {
                continue;
            };
            let is_inherited = call[0] == SPECIAL && (member.name != "<init>" || member.owner == base);
            if !is_inherited && is_recorded(member.owner, member.name, matches!(call[0], VIRTUAL | INTERFACE))
            {
                let name = format!("mutandis${}", calls.len());
                let instruction = calls.entry(call).or_insert_with(|| {
                    let (method, instruction) = class.bridge(this, &name, call, &member);
                    bridges.extend(method);
                    instruction
                });
                new[place..place + call.len()].copy_from_slice(instruction);
            }
        }
    }
    let count = two(number(bytes, methods, 2)? + calls.len());
    let constants = u16::try_from(class.count).ok()?.to_be_bytes();
    let parts = [
        &new[..8],
        &constants,
        &new[10..head],
        &class.added,
        &new[head..methods],
        &count,
        new.get(methods + 2..end)?,
        &bridges,
        &new[end..],
    ];
    Some(parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_and_classes_are_one_parameter_each() {
        assert_eq!(parameters("(J[[ILa/List;[La/B;Z)La/C;"), b"JLLLZ");
    }

    #[test]
    fn a_switch_is_as_long_as_its_padding_and_its_table() {
        let table = [&[0, 0xaa, 0, 0][..], &[0; 4], &(-1_i32).to_be_bytes(), &1_i32.to_be_bytes()].concat();
        assert_eq!(length(&table, 1), Some(3 + 12 + 3 * 4));
        assert_eq!(length(&[0xab, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2], 0), Some(4 + 8 + 2 * 8));
    }
}
