//! SOACs, kernels, and the other operations that only some representations have.

use ir::prim::BinKind;
use ir::{
    Binding, Body, Histogram, Kernel, KernelKind, Lambda, Op, Operand, Operator, PrimType, SizeClass, SizeOp,
    Soac, SoacKind,
};
use rustc_hash::FxHashSet;

use super::accumulate::Accumulator;
use super::nest::{Inputs, Nest, NestResults};
use super::view::View;
use super::{Lowering, Value};
use crate::code::{self, Expr, Home, Index, Kind, Order};

impl Lowering<'_> {
    pub(super) fn op(&mut self, op: &Op, pattern: &[Binding]) -> Vec<Value> {
        match op {
            Op::Soac(soac) => self.soac(soac, pattern),
            Op::Kernel(kernel) => self.kernel(kernel, pattern),
            Op::Par { parallel, .. } if self.threads => self.kernel(parallel, pattern),
            Op::Par { sequential, .. } => self.kernel(sequential, pattern),
            Op::Gpu { body, .. } => self.single_thread(body, pattern),
            Op::Size(size) => vec![self.size(size, &pattern[0])],
            Op::Alloc { .. } => vec![Value::Mem],
            Op::EnsureDirect(array) => vec![Value::Mem, self.value(*array)],
            Op::Derivative(_) | Op::WithVjp { .. } => unreachable!("`reachable` refuses derivatives"),
        }
    }

    fn soac(&mut self, soac: &Soac, pattern: &[Binding]) -> Vec<Value> {
        let nest = Nest::of_soac(soac);
        match &soac.kind {
            SoacKind::Screma { scans, reductions, post } => {
                let (mut kept, positions) = (pattern.to_vec(), soac.reduced_results());
                let reduced: Vec<Binding> = kept.drain(positions.clone()).collect();
                let nest =
                    Nest { scans, reductions, post: effective(post), reduced: &reduced, kept: &kept, ..nest };
                let NestResults { reduced, mut kept, .. } = self.nest(&nest);
                kept.splice(positions.start..positions.start, reduced);
                kept
            }
            SoacKind::Hist(histograms) => {
                let writes = self.histograms(histograms);
                self.nest(&Nest { writes, ..nest }).written
            }
            SoacKind::Scatter(dests) => {
                let writes = dests
                    .iter()
                    .map(|dest| (self.accumulator(&dest.shape, &[dest.array], None), dest.writes))
                    .collect();
                self.nest(&Nest { writes, ..nest }).written
            }
            SoacKind::Stream { inits } => self.stream(soac, inits, pattern),
            SoacKind::FlatMap => self.flat_map(soac, pattern),
        }
    }

    fn kernel(&mut self, kernel: &Kernel, pattern: &[Binding]) -> Vec<Value> {
        let inputs = Inputs::Indices { indices: &kernel.indices, flat: &kernel.flat_index };
        let nest = Nest { level: Some(kernel.level.kind), ..Nest::new(&kernel.sizes, inputs, &kernel.body) };
        let nest = match &kernel.kind {
            KernelKind::Map => Nest { kept: pattern, ..nest },
            KernelKind::Reduce(reductions) => {
                let (reduced, kept) = pattern.split_at(Operator::total_arity(reductions));
                Nest { reductions, reduced, kept, ..nest }
            }
            KernelKind::Scan(scans, post) => Nest { scans, post: effective(post), kept: pattern, ..nest },
            KernelKind::Hist(histograms) => Nest { writes: self.histograms(histograms), ..nest },
        };
        let NestResults { reduced, written, kept } = self.nest(&nest);
        [reduced, written, kept].concat()
    }

    fn single_thread(&mut self, body: &Body, pattern: &[Binding]) -> Vec<Value> {
        let once = [Operand::i64(1)];
        let nest = Nest::new(&once, Inputs::Rows { params: &[], arrays: &[] }, body);
        self.nest(&Nest { kept: pattern, ..nest }).kept
    }

    fn histograms(&mut self, histograms: &[Histogram]) -> Vec<(Accumulator, usize)> {
        let target = |Histogram { shape, dests, operator, .. }: &Histogram| {
            (self.accumulator(shape, dests, Some(operator)), 1)
        };
        histograms.iter().map(target).collect()
    }

    /// Takes all of the input as one chunk.
    fn stream(&mut self, soac: &Soac, inits: &[Operand], pattern: &[Binding]) -> Vec<Value> {
        let Lambda { params, body, .. } = &soac.lambda;
        self.enter(body);
        self.bind_arguments(
            params,
            [vec![self.value(soac.width)], self.values(inits), self.values(&soac.arrays)].concat(),
        );
        let mut results = self.run(body);
        // The results of a stream alias nothing, though those of its lambda may.
        let mut seen = FxHashSet::default();
        for (result, binding) in results.iter_mut().zip(pattern) {
            let Some(view) = result.as_view() else { continue };
            let Some(memory) = view.memory() else { continue };
            if !(memory.home() == Some(Home::Heap) && self.owns(memory) && seen.insert(memory)) {
                *result = Value::Array(self.copy_for(binding.name, view));
            }
        }
        self.leave_with_results();
        results
    }

    fn flat_map(&mut self, soac: &Soac, pattern: &[Binding]) -> Vec<Value> {
        let [total, sizes, flags, offsets, values @ ..] = pattern else {
            unreachable!("`flatmap` has four results or more")
        };
        let is_joined = |binding: &Binding| binding.ty.shape().first() == Some(&total.name.into());
        let so_far = self.out.start(self.out.supply.var(total.name, PrimType::I64).mutable(), 0.into());
        let total_value = Value::Scalar(so_far.into());
        let (end, width) = (total_value.to_index(), [self.index(soac.width)]);
        let (sizes, offsets) = (self.allocate_binding(sizes), self.allocate_binding(offsets));
        let mut allocate = |binding: &Binding| {
            let Some(array) = binding.ty.as_array() else { return Value::Mem };
            if !is_joined(binding) {
                return Value::Array(self.allocate_binding(binding));
            }
            let shape = [vec![end.clone()], self.indices(&array.shape[1..])].concat();
            Value::Array(self.allocate_on_heap(binding.name, array.element, shape))
        };
        let flags = allocate(flags).to_view();
        let mut outputs: Vec<Value> = values.iter().map(allocate).collect();
        self.for_each_index(&width, Order::Sequential, |this, at| {
            let params = soac.lambda.params.iter().zip(&soac.arrays);
            let rows = params.map(|(param, &array)| this.row(param.name, this.value(array), at)).collect();
            let results = this.apply(&soac.lambda, rows);
            let size = results[0].to_index();
            this.copy(&sizes.at(at), &results[0].to_view());
            this.copy(&offsets.at(at), &total_value.to_view());
            let segment = this.extend(&flags, &size);
            this.for_each_index(&segment.shape, Order::INDEPENDENT, |this, at| {
                let position = this.out.index("at", &at[0]);
                let is_first = this.out.binary(BinKind::Eq, position, 0);
                this.out.push(Kind::Store(segment.at(at).place(), is_first));
            });
            for ((binding, output), result) in values.iter().zip(&mut outputs).zip(&results[1..]) {
                match output {
                    Value::Array(array) => {
                        let place = if is_joined(binding) { this.extend(array, &size) } else { array.at(at) };
                        this.copy(&place, &result.to_view());
                    }
                    _ => *output = result.clone(),
                }
            }
            let next = this.out.binary(BinKind::Add, so_far, results[0].atom());
            this.out.push(Kind::Assign(so_far, next));
        });
        [total_value].into_iter().chain([sizes, flags, offsets].map(Value::Array)).chain(outputs).collect()
    }

    /// Makes room for more rows at the end of an array that has a block to itself, and gives those rows.
    fn extend(&mut self, array: &View, rows: &Index) -> View {
        let mut shape = array.shape.clone();
        shape[0] = shape[0].clone() + rows.clone();
        self.out.push(Kind::Grow(array.place().pointer, shape));
        array.rows(array.shape[0].clone(), rows.clone())
    }

    fn size(&mut self, op: &SizeOp, binding: &Binding) -> Value {
        let mut tuned = |default: i64| {
            let param = ir::TuningParam::of_size(op, self.params.owner).expect("only a maximum is not tuned");
            let number = self.params.number(param, default);
            self.param(number)
        };
        let (ty, value) = match op {
            SizeOp::GetMax(class) => return Value::Scalar(class.max_value().into()),
            SizeOp::Get(_, class) => (PrimType::I64, Expr::Atom(tuned(class.default_value()))),
            SizeOp::Compare(_, class, x) => {
                let args = vec![tuned(class.default_value()), self.atom(*x)];
                (PrimType::Bool, Expr::Op(code::Op::Binary(BinKind::SLe.at(PrimType::I64)), args))
            }
            SizeOp::NumBlocks { width, block_size, .. } => {
                let most = tuned(SizeClass::DEFAULT_GRID_SIZE);
                (
                    PrimType::I64,
                    Expr::Op(code::Op::BlockCount, vec![self.atom(*width), self.atom(*block_size), most]),
                )
            }
        };
        self.define(binding.name, ty, value)
    }
}

/// A final lambda that does nothing would only hide where the results come from.
fn effective(post: &Option<Lambda>) -> Option<&Lambda> {
    post.as_ref().filter(|post| !(post.is_identity() && post.body.stms.is_empty()))
}
