//! Variables that can be assigned to, and the loops and branches that carry them.
//!
//! The IR binds each variable once. A *cell* that changes inside a loop becomes one more parameter of it, and one that
//! changes inside a branch becomes one more result. Outputs, accumulators, adjoints and tapes are all cells.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ir::prim::BinKind;
use ir::*;

use crate::code::{Code, Source};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cell(usize);

/// What a cell promises about the arrays that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holding {
    /// They may share memory with others, and are only read.
    Shared,
    /// Nothing else reaches them, so they may be updated in place.
    Owned,
    /// They are owned, and their shape may change.
    Resizable,
}

pub(crate) struct Cells {
    declarations: Vec<Declaration>,
    /// The bodies that are being emitted, the outermost first.
    frames: Vec<Frame>,
}

#[derive(Clone)]
struct Declaration {
    base: Symbol,
    ty: Type,
    holding: Holding,
    frame: usize,
}

/// `None` is a zero that has not been made yet.
type Values = BTreeMap<Cell, Option<Operand>>;

#[derive(Default)]
struct Frame {
    values: Values,
    /// Only a loop has these: each cell from outside that it uses, with its parameters.
    carried: Option<Vec<(Cell, Vec<Binding>)>>,
}

#[must_use]
pub(crate) struct OpenBody(OuterStatements, Source);

#[must_use]
pub(crate) struct OpenNest {
    pub(crate) indices: Vec<Operand>,
    loops: Vec<(OpenBody, LoopForm)>,
}

pub(crate) struct Branch {
    body: Body,
    changed: Values,
}

impl Default for Cells {
    fn default() -> Cells {
        Cells { declarations: Vec::new(), frames: vec![Frame::default()] }
    }
}

impl Code {
    /// It is zero until it is set, and lasts until the end of the current body.
    pub(crate) fn cell(&mut self, base: impl Into<Symbol>, ty: Type, holding: Holding) -> Cell {
        let Cells { declarations, frames } = &mut self.cells;
        let (cell, frame) = (Cell(declarations.len()), frames.len() - 1);
        declarations.push(Declaration { base: base.into(), ty, holding, frame });
        frames[frame].values.insert(cell, None);
        cell
    }

    pub(crate) fn cell_with(&mut self, base: impl Into<Symbol>, value: Operand, holding: Holding) -> Cell {
        let cell = self.cell(base, self.type_of(value), holding);
        self.set(cell, value);
        cell
    }

    /// An array that is yet to be filled.
    pub(crate) fn output(&mut self, base: impl Into<Symbol>, ty: &Type) -> Cell {
        let blank = self.scratch(ty);
        self.cell_with(base, blank, Holding::Owned)
    }

    /// `None` if it is known to be zero.
    pub(crate) fn peek(&mut self, cell: Cell) -> Option<Operand> {
        self.value_in(cell, self.cells.frames.len() - 1)
    }

    pub(crate) fn get(&mut self, cell: Cell) -> Operand {
        self.peek(cell).unwrap_or_else(|| self.zero(&self.declaration(cell).ty))
    }

    pub(crate) fn set(&mut self, cell: Cell, mut value: Operand) {
        let Declaration { ty, holding, .. } = self.declaration(cell);
        if holding != Holding::Resizable {
            value = self.coerce(value, ty.shape());
        }
        // The loops around need their parameters even if they never read the cell.
        self.peek(cell);
        self.cells.frames.last_mut().expect("the first frame stays").values.insert(cell, Some(value));
    }

    /// Overwrites an element or a row of the cell's array.
    pub(crate) fn write(&mut self, cell: Cell, indices: &[Operand], value: Operand) {
        let old = self.get(cell);
        let new = self.update(old, Slice::at(indices, &self.shape_of(old)), value);
        self.set(cell, new);
    }

    /// Overwrites the rows of a resizable cell from `start` on.
    pub(crate) fn append(&mut self, cell: Cell, start: Operand, rows: Operand) {
        let count = self.shape_of(rows)[0];
        let end = self.int(BinKind::Add, start, count);
        self.reserve(cell, end);
        let old = self.get(cell);
        let new = self.update(old, self.span(old, 0, start, count), rows);
        self.set(cell, new);
    }

    /// Lets a resizable cell hold at least so many rows. It doubles, so that growing takes linear time in all.
    pub(crate) fn reserve(&mut self, cell: Cell, rows: Operand) {
        let old = self.get(cell);
        let ty = self.type_of(old);
        let is_full = self.int(BinKind::SLt, ty.shape()[0], rows);
        let open = self.begin_branch();
        let capacity = self.int(BinKind::Mul, rows, Operand::i64(2));
        let larger = self.scratch(&ty.peel(1).array_of(&[capacity]));
        let larger = self.update(larger, self.span(larger, 0, Operand::i64(0), ty.shape()[0]), old);
        self.set(cell, larger);
        self.end_if(open, is_full);
    }

    pub(crate) fn begin_loop(&mut self) -> OpenBody {
        self.begin(Frame { values: Values::new(), carried: Some(Vec::new()) })
    }

    /// `loop_` has its own parameters and results, and gets the statements since [`Code::begin_loop`].
    pub(crate) fn end_loop(&mut self, open: OpenBody, mut pattern: Vec<Binding>, mut loop_: Loop) {
        let carried = self.cells.frames.last_mut().and_then(|frame| frame.carried.take());
        let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
        for (cell, params) in carried.expect("a loop is open") {
            match (self.get(cell), &params[..]) {
                (next, [param]) if param.ty.is_prim() && next == param.name.into() => {
                    unchanged.push((cell, param.name));
                }
                (next, _) => {
                    loop_.body.results.extend(self.with_sizes(cell, next).map(BodyResult::from));
                    loop_.params.extend(params);
                    changed.push(cell);
                }
            }
        }
        (loop_.body.stms, _) = self.end(open);
        let invariants = unchanged.into_iter().map(|(cell, param)| (param.tag, self.get(cell))).collect();
        loop_.body.substitute(&invariants);
        for &cell in &changed {
            let init = self.get(cell);
            loop_.inits.extend(self.with_sizes(cell, init));
        }
        let results = self.extend_pattern(&mut pattern, &changed);
        self.finish(pattern, Exp::Loop(Box::new(loop_)), results);
    }

    /// One loop for each size, which carry only cells.
    pub(crate) fn begin_nest(&mut self, shape: &[Operand]) -> OpenNest {
        let mut nest = OpenNest { indices: Vec::new(), loops: Vec::new() };
        for &bound in shape {
            let index = self.builder.binding("i", self.type_of(bound));
            nest.indices.push(index.name.into());
            nest.loops.push((self.begin_loop(), LoopForm::For { index, bound }));
        }
        nest
    }

    pub(crate) fn end_nest(&mut self, nest: OpenNest) {
        for (open, form) in nest.loops.into_iter().rev() {
            let (params, inits, body) = Default::default();
            self.end_loop(open, Vec::new(), Loop { params, inits, inits_part: Part::WHOLE, form, body });
        }
    }

    pub(crate) fn begin_branch(&mut self) -> OpenBody {
        self.begin(Frame::default())
    }

    pub(crate) fn end_branch(&mut self, open: OpenBody, results: Vec<BodyResult>) -> Branch {
        let (stms, mut changed) = self.end(open);
        changed.retain(|&cell, value| {
            self.declaration(cell).frame < self.cells.frames.len() && *value != self.peek(cell)
        });
        Branch { body: Body { stms, results, part: Part::WHOLE }, changed }
    }

    /// Ends a branch that only changes cells, and runs if the condition holds.
    pub(crate) fn end_if(&mut self, open: OpenBody, condition: Operand) {
        let then = self.end_branch(open, Vec::new());
        let otherwise = Branch { body: Body::default(), changed: Values::new() };
        let match_ = Match::if_then_else(condition, Body::default(), Body::default(), Vec::new());
        self.end_match(Vec::new(), match_, vec![then, otherwise]);
    }

    /// `match_` has the types of the branches' own results, and gets their bodies.
    pub(crate) fn end_match(&mut self, mut pattern: Vec<Binding>, mut match_: Match, branches: Vec<Branch>) {
        let changed: BTreeSet<Cell> = branches.iter().flat_map(|it| it.changed.keys().copied()).collect();
        let (changed, mut owners) = (Vec::from_iter(changed), TagMap::default());
        for (body, branch) in match_.bodies_mut().zip(branches) {
            *body = self.yielding(branch, &changed, &mut owners);
        }
        let own = pattern.len();
        let results = self.extend_pattern(&mut pattern, &changed);
        let position =
            |(binding, index): (&Binding, u32)| (binding.name.tag, Operand::Ext(index, Part::WHOLE));
        let mut types: Vec<Type> = pattern[own..].iter().map(|binding| binding.ty.clone()).collect();
        types.substitute(&pattern.iter().zip(0..).skip(own).map(position).collect());
        match_.returns.extend(types);
        self.finish(pattern, Exp::Match(Box::new(match_)), results);
    }

    /// The branch, which now returns the cells too. `owners` has the cell in which each array ends up in some branch.
    fn yielding(&mut self, branch: Branch, cells: &[Cell], owners: &mut TagMap<Cell>) -> Body {
        let Branch { mut body, changed } = branch;
        let aliasing = Aliasing::of_statements(&body.stms, &self.signatures);
        let open = self.begin_branch();
        for &cell in cells {
            let Declaration { ty, holding, .. } = self.declaration(cell);
            let value = changed.get(&cell).copied().unwrap_or_else(|| self.peek(cell));
            let mut value = value.unwrap_or_else(|| self.zero(&ty));
            // Results that are one array in different branches count as aliases, so neither could be updated.
            if let Some(name) = value.as_var().filter(|_| ty.is_array() && holding != Holding::Shared) {
                let sources = aliasing.sources(name.tag, |_| false);
                if sources.iter().any(|source| owners.get(source).is_some_and(|&owner| owner != cell)) {
                    value = self.copy(value);
                } else {
                    owners.extend(sources.into_iter().map(|source| (source, cell)));
                }
            }
            body.results.extend(self.with_sizes(cell, value).map(BodyResult::from));
        }
        body.stms.extend(self.end(open).0);
        body
    }

    fn begin(&mut self, frame: Frame) -> OpenBody {
        self.cells.frames.push(frame);
        OpenBody(self.open(), self.suspend_certs())
    }

    fn end(&mut self, OpenBody(outer, source): OpenBody) -> (Vec<Arc<Stm>>, Values) {
        self.leave(source);
        (self.close(outer), self.cells.frames.pop().expect("a body is open").values)
    }

    fn extend_pattern(&mut self, pattern: &mut Vec<Binding>, cells: &[Cell]) -> Vec<(Cell, Name)> {
        let extend = |&cell: &Cell| {
            pattern.extend(self.bindings(cell, false));
            (cell, pattern[pattern.len() - 1].name)
        };
        cells.iter().map(extend).collect()
    }

    fn finish(&mut self, pattern: Vec<Binding>, exp: Exp, results: Vec<(Cell, Name)>) {
        // The compiler cannot read a loop without parameters.
        if !pattern.is_empty() {
            self.define(pattern, exp);
        }
        results.into_iter().for_each(|(cell, result)| self.set(cell, result.into()));
    }

    fn value_in(&mut self, cell: Cell, frame: usize) -> Option<Operand> {
        if let Some(&value) = self.cells.frames[frame].values.get(&cell) {
            return value;
        }
        let outer = self.value_in(cell, frame - 1);
        if self.cells.frames[frame].carried.is_none() {
            return outer;
        }
        let params = self.bindings(cell, true);
        let value = params.last().map(|param| param.name.into());
        let Frame { values, carried } = &mut self.cells.frames[frame];
        values.insert(cell, value);
        carried.get_or_insert_default().push((cell, params));
        value
    }

    /// New variables for the sizes of the cell that may change, and then one for its value.
    fn bindings(&mut self, cell: Cell, are_params: bool) -> Vec<Binding> {
        let Declaration { base, mut ty, holding, .. } = self.declaration(cell);
        let mut bindings = Vec::new();
        if holding == Holding::Resizable {
            bindings.extend(ty.shape().iter().map(|_| self.builder.binding("size", Type::I64)));
            ty = ty.with_shape(bindings.iter().map(|size| size.name.into()).collect());
        }
        ty.unique = are_params && ty.is_array() && holding != Holding::Shared;
        bindings.push(self.builder.binding(base, ty));
        bindings
    }

    /// What [`Code::bindings`] are bound to.
    fn with_sizes(&self, cell: Cell, value: Operand) -> impl Iterator<Item = Operand> + use<> {
        let is_resizable = self.declaration(cell).holding == Holding::Resizable;
        if is_resizable { self.shape_of(value) } else { Vec::new() }.into_iter().chain([value])
    }

    fn declaration(&self, cell: Cell) -> Declaration {
        self.cells.declarations[cell.0].clone()
    }
}

/// The loop without its statements.
pub(crate) fn loop_header(loop_: &Loop) -> Loop {
    let Loop { params, inits, inits_part, form, body } = loop_;
    let body = Body { results: body.results.clone(), ..Body::default() };
    // The compiler drops initial values that have no parameter.
    let inits = inits[..params.len()].to_vec();
    Loop { params: params.clone(), inits, inits_part: *inits_part, form: form.clone(), body }
}

/// The match without its bodies.
pub(crate) fn match_header(match_: &Match) -> Match {
    let case = |case: &Case| Case { values: case.values.clone(), body: Body::default(), ..*case };
    Match {
        scrutinees: match_.scrutinees.clone(),
        cases: match_.cases.iter().map(case).collect(),
        default: Body::default(),
        returns: match_.returns.clone(),
        ..*match_
    }
}
