//! Making new scripts from known ones: another argument, another call, or one call fewer.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use mutandis_core::evidence::call::Call;
use mutandis_core::evidence::catalogue::{Catalogue, Parameter, Signature};
use mutandis_core::evidence::value::{Form, Value};

use super::script::{self, Script};
use super::stock::Stock;

const DEEPEST_OBJECT: usize = 3;
const RECIPES_PER_KIND: usize = 60;
const OBSERVERS_PER_OBJECT: usize = 12;

pub struct Varier {
    pub rng: Rng,
    pub stock: Stock,
    /// The catalogue's indices of the mutant's own function, and of all that its file declares.
    pub own: Vec<usize>,
    pub near: Vec<usize>,
    /// By kind: scripts that leave an object as a test had it, each with that object's number.
    recipes: BTreeMap<String, Vec<(Script, usize)>>,
    /// By kind: the signatures that take one first, among so many signatures.
    takers: HashMap<String, (usize, Vec<usize>)>,
}

impl Varier {
    pub fn new(stock: Stock) -> Self {
        let (own, near, recipes, takers) = Default::default();
        Self { rng: Rng::with_seed(1), stock, own, near, recipes, takers }
    }

    /// Learns from a script of the tests' own, in which every call has succeeded.
    pub fn learn(&mut self, script: &[Call], catalogue: &Catalogue) {
        script.iter().for_each(|call| self.stock.learn(call, catalogue));
        for (number, call) in script.iter().enumerate() {
            let Some(kind) = &call.made else { continue };
            let recipes = self.recipes.entry(kind.clone()).or_default();
            // A last call that takes the object draws in all that was done to it.
            let marker = Call { arguments: vec![Value::new(kind, Form::Made(number))], ..call.clone() };
            let mut recipe = script::slice(&[script, &[marker]].concat(), script.len());
            let object = recipe.pop().and_then(|marker| marker.needs().next());
            let Some(new) = object.filter(|_| recipe.len() <= 12).map(|object| (recipe, object)) else {
                continue;
            };
            match recipes.len() {
                _ if recipes.contains(&new) => {}
                RECIPES_PER_KIND => recipes[self.rng.usize(..RECIPES_PER_KIND)] = new,
                _ => recipes.push(new),
            }
        }
    }

    fn takers(&mut self, kind: &str, catalogue: &Catalogue) -> Vec<usize> {
        let (seen, takers) = self.takers.entry(kind.to_owned()).or_default();
        let takes =
            |own: &Signature| own.parameters.first().is_some_and(|first| catalogue.fits(kind, &first.kind));
        let is_method = |own: &Signature| own.has_receiver() || own.parameters[0].kind == kind;
        let new = catalogue.signatures.iter().enumerate().skip(*seen);
        takers.extend(new.filter(|(_, own)| takes(own) && is_method(own)).map(|(index, _)| index));
        *seen = catalogue.signatures.len();
        takers.clone()
    }

    /// An object for `parameter`: one that `script` has, or else one that calls are added to make.
    fn object(
        &mut self,
        script: &mut Script,
        parameter: &Parameter,
        catalogue: &Catalogue,
        depth: usize,
    ) -> Option<Value> {
        let fits = |kind: &str| parameter.kind.is_empty() || catalogue.fits(kind, &parameter.kind);
        let made = |script: &Script, at: usize| Some(Value::new(script[at].made.as_ref()?, Form::Made(at)));
        let present: Vec<Value> =
            (0..script.len()).filter_map(|at| made(script, at)).filter(|own| fits(&own.kind)).collect();
        if !present.is_empty() && self.rng.u8(0..3) > 0 {
            return self.rng.choice(present);
        }
        // An object is often compared with another of its kind.
        let is_twin = !present.is_empty() && self.rng.bool();
        let suits =
            |kind: &str| if is_twin { present.iter().any(|own| own.kind == kind) } else { fits(kind) };
        let known: Vec<_> = self.recipes.iter().filter(|(kind, _)| suits(kind)).map(|(_, all)| all).collect();
        let is_known = self.rng.u8(0..4) > 0;
        if let Some((recipe, object)) =
            self.rng.choice(known).filter(|_| is_known).and_then(|all| self.rng.choice(all))
        {
            let at = script.len() + object;
            script::append(script, recipe);
            return made(script, at);
        }
        let is_maker = |own: &&Signature| !own.has_receiver() && !own.result.is_empty() && fits(&own.result);
        let maker = self.rng.choice(catalogue.signatures.iter().filter(is_maker).collect::<Vec<_>>())?;
        self.add_call(script, maker, None, catalogue, depth.checked_sub(1)?)?;
        script.last_mut()?.made = Some(maker.result.clone());
        made(script, script.len() - 1)
    }

    fn argument(
        &mut self,
        script: &mut Script,
        parameter: &Parameter,
        catalogue: &Catalogue,
        depth: usize,
    ) -> Option<Value> {
        let is_plain = |value: &&Value| !matches!(value.form, Form::Null | Form::Omitted);
        let plain: Vec<&Value> = parameter.examples.iter().filter(is_plain).collect();
        let default = parameter.examples.iter().find(|own| own.form == Form::Omitted);
        let passed = self.stock.passed(&mut self.rng, &parameter.name);
        let passed =
            passed.filter(|own| parameter.kind.is_empty() || catalogue.fits(&own.kind, &parameter.kind));
        let value = match self.rng.u8(0..20) {
            0..8 if default.is_some() => return default.cloned(),
            8 if !parameter.examples.is_empty() => return self.rng.choice(&parameter.examples).cloned(),
            0..15 if passed.is_some() => passed,
            _ if !plain.is_empty() && self.rng.u8(0..6) > 0 => self.rng.choice(plain).cloned(),
            _ => self.object(script, parameter, catalogue, depth),
        };
        let value = value.or_else(|| self.rng.choice(&parameter.examples).cloned())?;
        Some(if self.rng.bool() {
            value
        } else {
            self.stock.near(&mut self.rng, &value, &parameter.examples)
        })
    }

    fn add_call(
        &mut self,
        script: &mut Script,
        signature: &Signature,
        first: Option<Value>,
        catalogue: &Catalogue,
        depth: usize,
    ) -> Option<()> {
        let mut arguments: Vec<Value> = first.into_iter().collect();
        for parameter in &signature.parameters[arguments.len()..] {
            arguments.push(self.argument(script, parameter, catalogue, depth)?);
        }
        script.push(Call { callee: signature.callee.clone(), arguments, made: None });
        Some(())
    }

    /// Adds a call of the mutant's own function, or of another in its file.
    pub fn aimed(&mut self, mut script: Script, catalogue: &Catalogue) -> Option<Script> {
        let choices = if self.own.is_empty() || self.rng.u8(0..3) == 0 { &self.near } else { &self.own };
        let signature = &catalogue.signatures[*self.rng.choice(choices)?];
        self.add_call(&mut script, signature, None, catalogue, DEEPEST_OBJECT).map(|()| script)
    }

    /// Adds any call on one of the script's objects.
    fn extend(&mut self, script: &mut Script, catalogue: &Catalogue) -> Option<()> {
        let objects: Vec<_> =
            script.iter().enumerate().filter_map(|(at, call)| Some((at, call.made.clone()?))).collect();
        let (at, kind) = if self.rng.bool() { objects.last().cloned() } else { self.rng.choice(objects) }?;
        let takers = self.takers(&kind, catalogue);
        let signature = &catalogue.signatures[self.rng.choice(takers)?];
        self.add_call(script, signature, Some(Value::new(&kind, Form::Made(at))), catalogue, DEEPEST_OBJECT)
    }

    pub fn varied(&mut self, old: &[Call], catalogue: &Catalogue) -> Option<Script> {
        let at = self.rng.usize(..old.len());
        let mut head = old[..at].to_vec();
        match self.rng.u8(0..20) {
            0..13 => self.with_another_argument(old, catalogue),
            13..15 => self.extend(&mut head, catalogue).map(|()| script::rejoined(head, old, at)),
            15..17 => {
                let mut longer = old.to_vec();
                self.extend(&mut longer, catalogue).map(|()| longer)
            }
            17 => self.aimed(old.to_vec(), catalogue),
            18 => Some(script::rejoined(old[..=at].to_vec(), old, at)),
            _ => Some(script::keeping(old, |number| number != at)).filter(|own| !own.is_empty()),
        }
    }

    fn with_another_argument(&mut self, old: &[Call], catalogue: &Catalogue) -> Option<Script> {
        let places =
            old.iter().enumerate().flat_map(|(at, call)| (0..call.arguments.len()).map(move |own| (at, own)));
        let is_object = |&(at, own): &(usize, usize)| matches!(old[at].arguments[own].form, Form::Made(_));
        let takes_objects = self.rng.u8(0..5) == 0;
        let places: Vec<_> = places.filter(|place| takes_objects || !is_object(place)).collect();
        let is_last: Vec<_> = places.iter().copied().filter(|place| place.0 + 1 == old.len()).collect();
        let is_at_the_end = !is_last.is_empty() && self.rng.u8(0..3) == 0;
        let (at, position) = self.rng.choice(if is_at_the_end { is_last } else { places })?;

        let (value, mut head) = (&old[at].arguments[position], old[..at].to_vec());
        let parameter = &catalogue.get(&old[at].callee)?.parameters[position];
        let new = match self.stock.near(&mut self.rng, value, &parameter.examples) {
            near if near != *value && self.rng.u8(0..5) > 0 => near,
            _ => self.argument(&mut head, parameter, catalogue, DEEPEST_OBJECT)?,
        };
        let moved = head.len();
        let mut script = script::rejoined(head, old, at);
        script[moved].arguments[position] = new;
        Some(script)
    }

    /// `script`, and then calls that ask its latest objects for their state. `about` is a call's number.
    pub fn observed(&mut self, script: &[Call], about: usize, catalogue: &Catalogue) -> Script {
        let mut objects: Vec<usize> =
            [about, script.len() - 1].into_iter().chain(script[about].needs()).collect();
        objects.dedup();
        let mut observed = script.to_vec();
        for at in objects.into_iter().take(4) {
            let Some(kind) = &script[at].made else { continue };
            let mut takers = self.takers(kind, catalogue);
            // A hash says nothing that a reader could check.
            takers.retain(|index| {
                self.own.contains(index) || !catalogue.signatures[*index].name.contains("hash")
            });
            self.rng.shuffle(&mut takers);
            let (bare, others): (Vec<_>, Vec<_>) =
                takers.into_iter().partition(|&own| catalogue.signatures[own].parameters.len() == 1);
            for index in bare.into_iter().take(OBSERVERS_PER_OBJECT).chain(others.into_iter().take(2)) {
                self.add_call(
                    &mut observed,
                    &catalogue.signatures[index],
                    Some(Value::new(kind, Form::Made(at))),
                    catalogue,
                    1,
                );
            }
        }
        observed
    }
}
