//! Edits of one statement.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use ir::traverse::{for_each_body, map_bodies};
use ir::*;
use itertools::Itertools;

/// How many of the latest variables are looked at as stand-ins, and how many choices of those are tried.
const NEARBY: usize = 40;
const STAND_INS: usize = 3;

/// A statement of the program that is being edited. `None` is the function of a constant.
#[derive(Clone)]
pub(super) struct Site {
    function: Option<Symbol>,
    pub(super) stm: Arc<Stm>,
}

#[derive(Hash)]
pub(super) enum Change {
    /// Each variable becomes its stand-in, or else this number.
    Replace(Vec<Option<Operand>>, u8),
    /// Just this variable does, and the statement stays.
    ReplaceOne(usize, Option<Operand>),
    /// The body at this position takes the place of the statement, and runs once.
    Unwrap(usize),
    Inline,
    /// Inside the statement, a number takes the place of this parameter or index.
    FixBinder(Tag, PrimType),
    /// The same for the result at the second position, in the body at the first.
    FixResult(usize, usize, PrimType),
    DropCertificates,
}

impl Hash for Site {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.function, self.stm.pattern.first().map(|binding| binding.name.tag)).hash(state);
    }
}

/// In the order of the text.
pub(super) fn changes(program: &Program) -> Vec<(Site, Vec<Change>)> {
    let mut lister =
        Lister { function: None, visible: Vec::new(), types: TagMap::default(), all: Vec::new() };
    lister.statements(&program.consts);
    for function in &program.functions {
        lister.function = Some(function.name());
        lister.body(&function.signature.params, &function.body);
    }
    lister.all
}

struct Lister {
    function: Option<Symbol>,
    visible: Vec<Name>,
    types: TagMap<Type>,
    all: Vec<(Site, Vec<Change>)>,
}

impl Lister {
    fn body<'b>(&mut self, binders: impl IntoIterator<Item = &'b Binding>, body: &Body) {
        let outer = self.visible.len();
        binders.into_iter().for_each(|binding| self.declare(binding));
        self.statements(&body.stms);
        self.visible.truncate(outer);
    }

    fn declare(&mut self, binding: &Binding) {
        self.visible.push(binding.name);
        self.types.insert(binding.name.tag, binding.ty.plain());
    }

    fn statements(&mut self, stms: &[Arc<Stm>]) {
        for stm in stms {
            let (site, position) = (Site { function: self.function, stm: stm.clone() }, self.all.len());
            self.all.push((site, self.replacements(stm)));
            let mut index = 0;
            for_each_body(&stm.exp, |scope, body| {
                self.body(scope.binders(), body);
                let scalars =
                    scope.binders().filter_map(|it| Some(Change::FixBinder(it.name.tag, it.ty.as_prim()?)));
                let type_of = |value: Operand| self.types.get(&value.as_var()?.tag)?.as_prim();
                let results = body
                    .values()
                    .enumerate()
                    .filter_map(|(at, it)| Some(Change::FixResult(index, at, type_of(it)?)));
                let own = [Change::Unwrap(index)].into_iter().chain(results).chain(scalars).collect_vec();
                self.all[position].1.extend(own);
                index += 1;
            });
            self.all[position].1.extend(matches!(stm.exp, Exp::Apply(_)).then_some(Change::Inline));
            self.all[position].1.push(Change::DropCertificates);
            stm.pattern.iter().for_each(|binding| self.declare(binding));
        }
    }

    /// Its own operands make the best stand-ins, since what is computed from those stays in use.
    fn replacements(&self, stm: &Stm) -> Vec<Change> {
        let nearby = self.visible.iter().rev().take(NEARBY).copied();
        let candidates = free_names(&stm.exp).into_iter().chain(nearby).unique().collect_vec();
        let stand_ins = |binding: &Binding| {
            let ty = binding.ty.plain();
            // A size that the statement itself gives fits any.
            let is_own = |size: Operand| stm.pattern.iter().any(|it| size == it.name.into());
            let ty = if ty.is_array() {
                ty.map_sizes(&|size| if is_own(size) { Operand::Missing } else { size })
            } else {
                ty
            };
            let fits = |name: &&Name| self.types.get(&name.tag).is_some_and(|it| it.agrees_with(&ty));
            candidates.iter().filter(fits).take(STAND_INS + stm.pattern.len()).copied().collect_vec()
        };
        let all = stm.pattern.iter().map(stand_ins).collect_vec();
        let mut changes = vec![Change::Replace(vec![None; all.len()], 0)];
        for skipped in 0..STAND_INS {
            let (mut chosen, mut sizes): (Vec<Option<Operand>>, _) = (Vec::new(), Substitution::default());
            for (binding, own) in stm.pattern.iter().zip(&all) {
                let is_free = |name: &&Name| !chosen.contains(&Some((**name).into()));
                let choice = own.iter().filter(is_free).nth(skipped).or(own.first());
                let shapes = choice
                    .iter()
                    .flat_map(|name| binding.ty.shape().iter().zip(self.types[&name.tag].shape()));
                sizes.extend(shapes.filter_map(|(own, &other)| Some((own.as_var()?.tag, other))));
                chosen.push(choice.map(|&name| name.into()));
            }
            stm.pattern
                .iter()
                .zip(&mut chosen)
                .for_each(|(it, choice)| *choice = sizes.get(&it.name.tag).copied().or(*choice));
            changes.push(Change::Replace(chosen, 1));
        }
        changes.push(Change::Replace(vec![None; all.len()], 1));
        for (index, own) in all.iter().enumerate().filter(|_| all.len() > 1) {
            changes
                .extend([None, own.first().map(|&name| name.into())].map(|it| Change::ReplaceOne(index, it)));
        }
        changes
    }
}

pub(super) fn apply(program: &mut Program, site: &Site, change: &Change) -> Option<()> {
    let (mut builder, mut substitution) = (Builder::new(program), Substitution::default());
    let (mut stm, mut stms) = ((*site.stm).clone(), Vec::new());
    let mut replace = |binding: &Binding, stand_in: Option<Operand>, value: u8, stms: &mut Vec<Arc<Stm>>| {
        let mut stand_in = stand_in.or_else(|| Some(number(binding.ty.element()?, value)))?;
        if binding.ty.is_array() && stand_in.as_var().is_none() {
            let array = Binding { name: builder.tags.fresh(binding.name.base), ..binding.clone() };
            stms.push(
                Stm::new(vec![array.clone()], Exp::Replicate(binding.ty.shape().to_vec(), stand_in)).into(),
            );
            stand_in = array.name.into();
        }
        substitution.insert(binding.name.tag, stand_in);
        Some(())
    };
    match *change {
        Change::Replace(ref stand_ins, value) => stm
            .pattern
            .iter()
            .zip(stand_ins)
            .try_for_each(|(binding, &it)| replace(binding, it, value, &mut stms))?,
        Change::ReplaceOne(index, stand_in) => {
            stms.push(site.stm.clone());
            replace(&stm.pattern[index], stand_in, 0, &mut stms)?;
        }
        Change::Unwrap(index) => (stms, substitution) = unwrapped(&stm, index)?,
        Change::Inline => {
            let Exp::Apply(apply) = &stm.exp else { return None };
            let mut callee = (**program.function(apply.function)?).clone();
            callee.rename(&mut builder.tags);
            let params = callee.signature.params.iter().map(|param| param.name.tag);
            callee.body.substitute(&params.zip(apply.args.iter().map(|arg| arg.value)).collect());
            substitution = stm.pattern.iter().map(|it| it.name.tag).zip(callee.body.values()).collect();
            stms = callee.body.stms;
        }
        Change::FixBinder(tag, ty) => {
            map_bodies(&mut stm.exp, |_, body| {
                body.substitute(&[(tag, number(ty, 0))].into_iter().collect())
            });
            stms.push(stm.into());
        }
        Change::FixResult(index, result, ty) => {
            let mut positions = 0..;
            map_bodies(&mut stm.exp, |_, body| {
                if positions.next() == Some(index) {
                    body.results[result].value = number(ty, 0);
                }
            });
            stms.push(stm.into());
        }
        Change::DropCertificates => {
            map_bodies(&mut stm.exp, |_, body| {
                body.results.iter_mut().for_each(|result| result.certs.clear())
            });
            stms.push(Stm { certs: Vec::new(), attrs: Vec::new(), ..stm }.into());
        }
    }
    let Some(name) = site.function else {
        splice(&mut program.consts, &site.stm, &stms);
        program.substitute(&substitution);
        return Some(());
    };
    let body = &mut Arc::make_mut(program.functions.iter_mut().find(|it| it.name() == name)?).body;
    splice(&mut body.stms, &site.stm, &stms);
    body.substitute(&substitution);
    Some(())
}

/// Replaces by ones the statements at these positions in the text that yield only scalars, unless those are sizes.
pub(super) fn blank(program: &mut Program, positions: Range<usize>) {
    fn go(stms: &mut Vec<Arc<Stm>>, is_chosen: &mut dyn FnMut(&Stm) -> bool, ones: &mut Substitution) {
        stms.retain_mut(|stm| {
            if is_chosen(stm) {
                let one = |it: &Binding| Some((it.name.tag, number(it.ty.as_prim()?, 1)));
                ones.extend(stm.pattern.iter().filter_map(one));
                return false;
            }
            map_bodies(&mut Arc::make_mut(stm).exp, |_, body| go(&mut body.stms, is_chosen, ones));
            true
        });
    }
    let (mut sizes, mut next) = (TagSet::default(), count_statements(&program.consts[..]));
    for_each_binder(program, |binding| for_each_name(&binding.ty, |size| _ = sizes.insert(size.tag)));
    let mut is_chosen = |stm: &Stm| {
        let is_free = |binding: &Binding| binding.ty.is_prim() && !sizes.contains(&binding.name.tag);
        let is_chosen = positions.contains(&next) && stm.pattern.iter().all(is_free);
        next += 1 + if is_chosen { count_statements(&stm.exp) } else { 0 };
        is_chosen
    };
    for function in program.functions.iter_mut().map(Arc::make_mut) {
        let mut ones = Substitution::default();
        go(&mut function.body.stms, &mut is_chosen, &mut ones);
        function.body.substitute(&ones);
    }
}

fn number(ty: PrimType, value: u8) -> Operand {
    Scalar::from_bits(ty, super::input::number(ty, value.into())).into()
}

/// One branch, the first iteration of a loop, or the lambda of a SOAC or the body of a kernel at the first index.
fn unwrapped(stm: &Stm, index: usize) -> Option<(Vec<Arc<Stm>>, Substitution)> {
    let (mut bodies, mut stms) = (Vec::new(), Vec::new());
    for_each_body(&stm.exp, |scope, body| {
        bodies.push((scope.binders().cloned().collect_vec(), body.clone()))
    });
    let (binders, mut body) = bodies.into_iter().nth(index)?;
    let tags = |bindings: &[Binding]| bindings.iter().map(|binding| binding.name.tag).collect_vec();
    let zero = |binding: &Binding| Some((binding.name.tag, Scalar::zero(binding.ty.as_prim()?).into()));
    let mut arguments: Substitution = binders.iter().filter_map(zero).collect();
    match (&stm.exp, stm.exp.as_soac()) {
        (Exp::Loop(loop_), _) => {
            arguments.extend(tags(&loop_.params).into_iter().zip(loop_.inits.iter().copied()))
        }
        (_, Some(soac)) if soac.lambda.params != binders => return None,
        (_, Some(Soac { width, arrays, kind: SoacKind::Stream { inits }, .. })) => {
            let values =
                [*width].into_iter().chain(inits.iter().copied()).chain(arrays.iter().map(|&it| it.into()));
            arguments.extend(tags(&binders).into_iter().zip(values));
        }
        (_, Some(soac)) => {
            arguments.clear();
            for (param, &array) in binders.iter().zip(&soac.arrays) {
                if param.ty.is_acc() {
                    arguments.insert(param.name.tag, array.into());
                    continue;
                }
                let whole =
                    |&count| DimIndex::Range { start: Operand::i64(0), count, stride: Operand::i64(1) };
                let dims =
                    [DimIndex::Fix(Operand::i64(0))].into_iter().chain(param.ty.shape().iter().map(whole));
                let row = Exp::Index(array, Slice { dims: dims.collect(), part: Part::WHOLE });
                stms.push(Stm::new(vec![Binding::new(param.name, param.ty.plain())], row).into());
            }
        }
        _ => {}
    }
    body.substitute(&arguments);
    let (mut results, mut ranks) = (Substitution::default(), TagMap::default());
    for_each_binder(&stm.exp, |binding| _ = ranks.insert(binding.name.tag, binding.ty.rank()));
    let is_parallel = matches!(&stm.exp, Exp::Op(_));
    stms.append(&mut body.stms);
    for (binding, value) in stm.pattern.iter().zip(body.values()) {
        let rank = value.as_var().map_or(Some(0), |name| ranks.get(&name.tag).copied());
        match rank.map_or(1, |rank| binding.ty.rank().saturating_sub(rank)).min(binding.ty.rank()) {
            outer @ 1.. if is_parallel => {
                let repeated = Exp::Replicate(binding.ty.shape()[..outer].to_vec(), value);
                stms.push(Stm::new(vec![binding.clone()], repeated).into());
            }
            _ => _ = results.insert(binding.name.tag, value),
        }
    }
    Some((stms, results))
}

/// Tells whether the statement was found, at any depth.
fn splice(stms: &mut Vec<Arc<Stm>>, old: &Arc<Stm>, new: &[Arc<Stm>]) -> bool {
    if let Some(position) = stms.iter().position(|stm| Arc::ptr_eq(stm, old)) {
        stms.splice(position..=position, new.iter().cloned());
        return true;
    }
    stms.iter_mut().filter(|stm| stm.exp.has_bodies()).any(|stm| {
        let mut is_found = false;
        map_bodies(&mut Arc::make_mut(stm).exp, |_, body| {
            is_found = is_found || splice(&mut body.stms, old, new)
        });
        is_found
    })
}
