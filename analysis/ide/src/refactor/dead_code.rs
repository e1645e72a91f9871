//! Removes what no result depends on, from the function at the cursor, or else from the whole file. In the
//! whole file, the constants and functions that no entry point needs go as well. Comments go with their code.

use std::sync::Arc;

use db::resolve::tag_of;
use ir::traverse::Walk;
use ir::{Body, Exp, Function, Name, Rep, Stm, Symbol, TagSet, print};
use lower::Located;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::Node;

use super::patch::{Orphans, patch};
use super::{Refusal, Site};
use crate::{TextEdit, layout};

/// Dead code in a function ends in a variable that is never used, and the checker has found those.
pub(super) fn is_likely(site: &Site<'_>) -> bool {
    let has_unused = |function: Located<'_>| {
        let diagnostics = &db::faults(site.db, site.file).diagnostics;
        diagnostics.iter().any(|it| it.is_unused() && function.range().contains_range(it.range))
    };
    let has_code = !site.program().functions.is_empty() || !site.program().consts.is_empty();
    site.function_around(site.range).map_or(has_code, has_unused) && site.expect_sound(site.range).is_ok()
}

pub(super) fn remove(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    site.expect_sound(site.range)?;
    let rep = db::rep(site.db, site.file);
    let edits = match site.function_around(site.range).and_then(|item| Some((item, item.function()?))) {
        Some((item, function)) => patch_function(site, item, function, &swept(function, rep)),
        None => in_file(site, rep),
    };
    if edits.is_empty() { Err(Refusal::NotHere("there is no dead code here")) } else { Ok(edits) }
}

fn in_file(site: &Site<'_>, rep: Rep) -> Vec<TextEdit> {
    let (program, items) = (site.program(), site.lowered.root().children());
    let unsound = &db::faults(site.db, site.file).unsound_functions;
    let sound = program.functions.iter().filter(|function| !unsound.contains(&function.name()));
    let functions: FxHashMap<Symbol, Function> = sound.map(|it| (it.name(), swept(it, rep))).collect();

    let mut needs = Needs::default();
    let keeps_all = program.entry_points().next().is_none();
    for item in items.clone() {
        match item.function() {
            Some(function) if unsound.contains(&function.name()) => needs.add_text(item.syntax()),
            Some(function) if keeps_all || function.entry.is_some() => needs.calls.push(function.name()),
            _ => {}
        }
    }
    match &program.pasted_results {
        Some((_, ending)) => needs.add(ending),
        // Quoted statements go on elsewhere.
        None if program.functions.is_empty() => {
            needs.variables.extend(program.consts.iter().flat_map(|stm| &stm.pattern).map(|it| it.name.tag));
        }
        None => {}
    }
    let consts = needs.close(&functions, &program.consts, rep);

    let consts: FxHashMap<_, &Arc<Stm>> = consts.iter().map(|stm| (stm.id, stm)).collect();
    let edits = |item: Located<'_>| match (item.function(), item.stm()) {
        (Some(old), _) => match functions.get(&old.name()) {
            Some(new) if needs.functions.contains(&old.name()) => patch_function(site, item, old, new),
            Some(_) => vec![deletion(site, item)],
            None => Vec::new(),
        },
        (_, Some(old)) => match consts.get(&old.id) {
            Some(&new) if new == old => Vec::new(),
            Some(new) => {
                let [before, after] = [old, new].map(|stm| print::statement(stm, site.dialect()));
                patch(site.text, item.syntax(), before, after, Orphans::Dropped)
            }
            None => vec![deletion(site, item)],
        },
        _ => Vec::new(),
    };
    items.flat_map(edits).collect()
}

fn deletion(site: &Site<'_>, item: Located<'_>) -> TextEdit {
    layout::deletion(site.text, layout::with_own_comments(site.root, site.text, item.range()))
}

fn swept(function: &Function, rep: Rep) -> Function {
    let mut function = function.clone();
    simplify::remove_dead_code(&mut function.body, rep);
    function
}

fn patch_function(site: &Site<'_>, item: Located<'_>, old: &Function, new: &Function) -> Vec<TextEdit> {
    if old == new {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|function| print::function(function, site.dialect()));
    patch(site.text, item.syntax(), before, after, Orphans::Dropped)
}

/// What the code that stays mentions.
#[derive(Default)]
struct Needs {
    variables: TagSet,
    functions: FxHashSet<Symbol>,
    /// Functions whose own needs may not have been added yet.
    calls: Vec<Symbol>,
}

impl Needs {
    fn add(&mut self, node: &(impl Walk + ?Sized)) {
        self.variables.extend(ir::free_names(node).iter().map(|name| name.tag));
        ir::for_each_statement(node, |stm| match &stm.exp {
            Exp::Apply(apply) if !self.functions.contains(&apply.function) => self.calls.push(apply.function),
            _ => {}
        });
    }

    /// In code with errors, any word may be meant as a name.
    fn add_text(&mut self, node: Node<'_>) {
        self.variables.extend(node.tokens().filter_map(tag_of));
        let words = node.tokens().map(|token| token.text()).filter(|text| syntax::is_function_name(text));
        self.calls.extend(words.map(Symbol::new));
    }

    /// Functions need constants, and constants call functions. Returns the constants that are needed.
    fn close(
        &mut self,
        functions: &FxHashMap<Symbol, Function>,
        consts: &[Arc<Stm>],
        rep: Rep,
    ) -> Vec<Arc<Stm>> {
        loop {
            while let Some(name) = self.calls.pop() {
                if self.functions.insert(name)
                    && let Some(function) = functions.get(&name)
                {
                    self.add(function);
                }
            }
            let names = consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name);
            let used = names.filter(|name: &Name| self.variables.contains(&name.tag));
            let mut body = Body::new(consts.to_vec(), used.map(Into::into));
            simplify::remove_dead_code(&mut body, rep);
            self.add(&body.stms[..]);
            if self.calls.is_empty() {
                return body.stms;
            }
        }
    }
}
