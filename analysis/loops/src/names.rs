//! Hands out identifiers. Each ends in `_` and a number, which no keyword or name of the runtime does.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Function, Label, Program, Var};
use crate::walk::{Role, for_each_var};

/// The start of an identifier that recalls `text`.
pub fn stem(text: &str) -> String {
    const LONGEST: usize = 32;
    let words: Vec<&str> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("_");
    stem.truncate(LONGEST);
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        stem.insert(0, 'v');
    }
    stem
}

/// Those of a program. They are as close to the names in the core IR as C allows, and differ within each function.
pub struct Names(FxHashMap<Var, Rc<str>>);

impl Names {
    pub fn new(program: &Program) -> Names {
        let mut names = Names(FxHashMap::default());
        let globals = names.add(program.globals.clone(), &FxHashSet::default());
        for Function { params, results, body, .. } in program.all_functions() {
            let mut locals = [&params[..], results].concat();
            for_each_var(body, &mut |var, role| locals.extend((role == Role::Binds).then_some(var)));
            names.add(locals, &globals);
        }
        names
    }

    pub fn of(&self, var: Var) -> &str {
        &self.0[&var]
    }

    /// Gives the new identifiers.
    fn add(&mut self, mut vars: Vec<Var>, outer: &FxHashSet<Rc<str>>) -> FxHashSet<Rc<str>> {
        let (mut taken, mut numbers) = (FxHashSet::default(), 1..);
        // The first variable of each name in the core IR gets that name.
        vars.sort_by_key(|&var| (var.label.tag.is_none(), var));
        for var in vars {
            let (Label { tag, .. }, stem) = (var.label, stem(var.label.base.as_str()));
            let own = tag.map(|tag| format!("{stem}_{}", tag.0));
            let prefix = own.clone().unwrap_or(stem);
            let others = numbers.by_ref().map(|number: u64| format!("{prefix}_{number}"));
            let mut wishes = own.into_iter().chain(others).map(Rc::<str>::from);
            let ident = wishes.find(|wish| !outer.contains(wish) && taken.insert(wish.clone()));
            self.0.insert(var, ident.expect("the numbers never run out"));
        }
        taken
    }
}
