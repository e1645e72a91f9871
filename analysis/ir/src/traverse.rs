//! The one place that spells out the shape of the IR in order to reach its children.
//!
//! A [`Walker`] visits the immediate children of something, and a [`Mapper`] rebuilds them in place.
//! Both go in the order of scope: a binder comes before all that can mention it. Each kind of child has
//! a hook, which may keep state and may fail. The default hooks change nothing and stop at nested
//! bodies, so a traversal recurses only if its `body` hook does.
//!
//! One macro writes both, so they cannot disagree. Its matches have no wildcard arm, so a new construct
//! does not compile until it is added here.

use std::slice;
use std::sync::Arc;

use crate::*;

/// What a nested body sees beyond the scope of its statement, and how it is run.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub kind: BodyKind,
    binders: [&'a [Binding]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Function,
    Branch,
    Loop,
    Lambda,
    Kernel,
}

impl<'a> Scope<'a> {
    pub fn new(kind: BodyKind, binders: &'a [Binding]) -> Scope<'a> {
        Scope { kind, binders: [binders, &[]] }
    }

    pub fn binders(self) -> impl Iterator<Item = &'a Binding> {
        self.binders.into_iter().flatten()
    }
}

macro_rules! traversal {
    ($(#[$doc:meta])* $Visitor:ident, $Node:ident, $children:ident, $unshare:path, $one:path $(, $mut:tt)?) => {
        $(#[$doc])*
        pub trait $Visitor: Sized {
            type Error;

            /// A use of a variable.
            fn variable(&mut self, _name: &$($mut)? Name) -> Result<(), Self::Error> {
                Ok(())
            }

            fn operand(&mut self, operand: &$($mut)? Operand) -> Result<(), Self::Error> {
                match operand {
                    Operand::Var(name) => self.variable(name),
                    Operand::Const(..) | Operand::Ext(..) | Operand::Missing => Ok(()),
                }
            }

            /// The certificates of a statement or result.
            fn certs(&mut self, certs: &$($mut)? Vec<Name>) -> Result<(), Self::Error> {
                certs.into_iter().try_for_each(|cert| self.variable(cert))
            }

            fn ty(&mut self, ty: &$($mut)? Type) -> Result<(), Self::Error> {
                ty.$children(self)
            }

            /// A pattern, parameters or indices. They are bound together: each type may mention them all.
            fn binders(&mut self, binders: &$($mut)? [Binding]) -> Result<(), Self::Error> {
                binders.$children(self)
            }

            fn lambda(&mut self, lambda: &$($mut)? Lambda) -> Result<(), Self::Error> {
                lambda.$children(self)
            }

            fn op(&mut self, op: &$($mut)? Op) -> Result<(), Self::Error> {
                op.$children(self)
            }

            fn body(&mut self, _scope: Scope<'_>, _body: &$($mut)? Body) -> Result<(), Self::Error> {
                Ok(())
            }

            /// A statement of a body whose children are being traversed.
            fn stm(&mut self, stm: &$($mut)? Arc<Stm>) -> Result<(), Self::Error> {
                $unshare(stm).$children(self)
            }
        }

        /// Anything that holds names.
        pub trait $Node {
            fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error>;
        }

        const _: () = {
            fn operands<V: $Visitor>(v: &mut V, operands: &$($mut)? [Operand]) -> Result<(), V::Error> {
                operands.into_iter().try_for_each(|operand| v.operand(operand))
            }

            fn variables<V: $Visitor>(v: &mut V, names: &$($mut)? [Name]) -> Result<(), V::Error> {
                names.into_iter().try_for_each(|name| v.variable(name))
            }

            fn types<V: $Visitor>(v: &mut V, types: &$($mut)? [Type]) -> Result<(), V::Error> {
                types.into_iter().try_for_each(|ty| v.ty(ty))
            }

            impl<T: $Node> $Node for [T] {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    self.into_iter().try_for_each(|item| item.$children(v))
                }
            }

            impl $Node for Operand {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    v.operand(self)
                }
            }

            impl $Node for Name {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    v.variable(self)
                }
            }

            impl $Node for Arc<Stm> {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    v.stm(self)
                }
            }

            impl $Node for Type {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    match &$($mut)? self.kind {
                        TypeKind::Prim(_) | TypeKind::Missing => Ok(()),
                        TypeKind::Mem(space) => space.$children(v),
                        TypeKind::Acc(acc) => {
                            let AccType { cert, shape, elements } = $unshare(acc);
                            v.variable(cert)?;
                            operands(v, shape)?;
                            types(v, elements)
                        }
                        TypeKind::Array(array) => {
                            let ArrayType { element: _, shape, memory } = $unshare(array);
                            operands(v, shape)?;
                            memory.into_iter().try_for_each(|memory| memory.$children(v))
                        }
                    }
                }
            }

            impl $Node for Space {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    match self {
                        Space::Default | Space::Named(_) => Ok(()),
                        Space::Scalar(array) => operands(v, &$($mut)? $unshare(array).shape),
                    }
                }
            }

            impl $Node for Memory {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Memory { block, space, index: IndexFunction { offset, strides, shape, part: _ } } = self;
                    v.operand(block)?;
                    space.$children(v)?;
                    offset.$children(v)?;
                    strides.$children(v)?;
                    shape.$children(v)
                }
            }

            impl $Node for IndexExp {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    match self {
                        IndexExp::Leaf(operand) => v.operand(operand),
                        IndexExp::Un(_, x, _) | IndexExp::Conv(_, x, _) => x.$children(v),
                        IndexExp::Bin(_, both, _) => both.$children(v),
                    }
                }
            }

            impl $Node for Binding {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    (&$($mut)? self.aliases).into_iter().try_for_each(|names| variables(v, names))?;
                    v.ty(&$($mut)? self.ty)
                }
            }

            impl $Node for ReturnType {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    v.ty(&$($mut)? self.ty)
                }
            }

            impl $Node for Slice {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    (&$($mut)? self.dims).into_iter().try_for_each(|dim| match dim {
                        DimIndex::Fix(index) => v.operand(index),
                        DimIndex::Range { start, count, stride } => {
                            [start, count, stride].into_iter().try_for_each(|operand| v.operand(operand))
                        }
                    })
                }
            }

            impl $Node for FlatSlice {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let FlatSlice { offset, dims } = self;
                    v.operand(offset)?;
                    dims.into_iter().try_for_each(|dim| operands(v, dim))
                }
            }

            impl $Node for Program {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Program { name_source: _, types: _, consts, pasted_results, functions, dialect: _ } = self;
                    consts.$children(v)?;
                    pasted_results.into_iter().try_for_each(|(_, body)| body.$children(v))?;
                    functions.into_iter().try_for_each(|function| $unshare(function).$children(v))
                }
            }

            impl $Node for Function {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Signature { name: _, name_part: _, params, returns } = $unshare(&$($mut)? self.signature);
                    v.binders(params)?;
                    returns.$children(v)?;
                    v.body(Scope::new(BodyKind::Function, params), &$($mut)? self.body)
                }
            }

            impl $Node for Body {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    self.stms.$children(v)?;
                    self.results.$children(v)
                }
            }

            impl $Node for BodyResult {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let BodyResult { certs, value, kind } = self;
                    v.certs(certs)?;
                    v.operand(value)?;
                    match kind {
                        ResultKind::Plain | ResultKind::Returns(_) => Ok(()),
                        ResultKind::Tile(dims) => dims.into_iter().try_for_each(|dim| operands(v, dim)),
                        ResultKind::RegisterTile(dims) => dims.into_iter().try_for_each(|dim| operands(v, dim)),
                        ResultKind::Write(writes) => writes.into_iter().try_for_each(|(slice, value)| {
                            slice.$children(v)?;
                            v.operand(value)
                        }),
                    }
                }
            }

            impl $Node for Stm {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    v.certs(&$($mut)? self.certs)?;
                    self.exp.$children(v)?;
                    v.binders(&$($mut)? self.pattern)
                }
            }

            impl $Node for Lambda {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Lambda { params, params_part: _, returns, returns_part: _, body } = self;
                    v.binders(params)?;
                    types(v, returns)?;
                    v.body(Scope::new(BodyKind::Lambda, params), body)
                }
            }

            impl $Node for Exp {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    match self {
                        Exp::Missing => Ok(()),
                        Exp::Operand(x) | Exp::Un(_, x) | Exp::Conv(_, x) => v.operand(x),
                        Exp::Opaque(x) | Exp::Trace(_, x) | Exp::UserParam(_, x) => v.operand(x),
                        Exp::Bin(_, x, y) => [x, y].into_iter().try_for_each(|operand| v.operand(operand)),
                        Exp::Assert(assert) => {
                            v.operand(&$($mut)? assert.condition)?;
                            (&$($mut)? assert.message).into_iter().try_for_each(|part| match part {
                                MessagePart::Text(_) => Ok(()),
                                MessagePart::Value(value, _) => v.operand(value),
                            })
                        }
                        Exp::Array { elements, row } => {
                            operands(v, elements)?;
                            v.ty(row)
                        }
                        Exp::Iota { count, start, step, ty: _ } => {
                            [count, start, step].into_iter().try_for_each(|operand| v.operand(operand))
                        }
                        Exp::Replicate(shape, value) => {
                            operands(v, shape)?;
                            v.operand(value)
                        }
                        Exp::Scratch(_, shape) => operands(v, shape),
                        Exp::Index(array, slice) => {
                            v.variable(array)?;
                            slice.$children(v)
                        }
                        Exp::Update { array, slice, value, safe: _ } => {
                            v.variable(array)?;
                            slice.$children(v)?;
                            v.operand(value)
                        }
                        Exp::FlatIndex(array, slice) => {
                            v.variable(array)?;
                            slice.$children(v)
                        }
                        Exp::FlatUpdate { array, slice, value } => {
                            v.variable(array)?;
                            slice.$children(v)?;
                            v.operand(value)
                        }
                        Exp::Reshape(array, Reshape { kind, shape, shape_part: _ }) => {
                            v.variable(array)?;
                            match kind {
                                ReshapeKind::Arbitrary | ReshapeKind::Coerce => {}
                                ReshapeKind::Splices(splices) => {
                                    splices.into_iter().try_for_each(|splice| operands(v, &$($mut)? splice.shape))?;
                                }
                            }
                            operands(v, shape)
                        }
                        Exp::Rearrange(array, _) | Exp::Manifest(array, _) => v.variable(array),
                        Exp::Concat { dimension: _, size, arrays } => {
                            v.operand(size)?;
                            variables(v, arrays)
                        }
                        Exp::UpdateAcc { acc, indices, values, safe: _ } => {
                            v.variable(acc)?;
                            operands(v, indices)?;
                            operands(v, values)
                        }
                        Exp::Apply(apply) => {
                            (&$($mut)? apply.args).into_iter().try_for_each(|arg| v.operand(&$($mut)? arg.value))?;
                            apply.returns.$children(v)
                        }
                        Exp::Match(match_) => {
                            let Match { scrutinees, cases, default, returns, returns_part: _, sort: _ } = &$($mut)? **match_;
                            operands(v, scrutinees)?;
                            for body in cases.into_iter().map(|case| &$($mut)? case.body).chain([default]) {
                                v.body(Scope::new(BodyKind::Branch, &[]), body)?;
                            }
                            types(v, returns)
                        }
                        Exp::Loop(loop_) => {
                            let Loop { params, inits, inits_part: _, form, body } = &$($mut)? **loop_;
                            operands(v, inits)?;
                            v.binders(params)?;
                            let index: &[Binding] = match form {
                                LoopForm::For { index, bound } => {
                                    v.operand(bound)?;
                                    v.binders($one(index))?;
                                    slice::from_ref(index)
                                }
                                LoopForm::While(condition) => {
                                    v.operand(condition)?;
                                    &[]
                                }
                            };
                            v.body(Scope { kind: BodyKind::Loop, binders: [params, index] }, body)
                        }
                        Exp::WithAcc(with_acc) => {
                            for AccInput { shape, arrays, operator } in &$($mut)? with_acc.inputs {
                                operands(v, shape)?;
                                variables(v, arrays)?;
                                operator.into_iter().try_for_each(|operator| operator.$children(v))?;
                            }
                            v.lambda(&$($mut)? with_acc.lambda)
                        }
                        Exp::Op(op) => v.op(op),
                    }
                }
            }

            impl $Node for Op {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    match self {
                        Op::Soac(soac) => soac.$children(v),
                        Op::Derivative(Derivative { reverse: _, shape, args, seeds, lambda }) => {
                            shape.into_iter().try_for_each(|shape| operands(v, shape))?;
                            operands(v, args)?;
                            operands(v, seeds)?;
                            v.lambda(lambda)
                        }
                        Op::WithVjp { args, lambda, adjoint } => {
                            operands(v, args)?;
                            v.lambda(lambda)?;
                            v.lambda(adjoint)
                        }
                        Op::Kernel(kernel) => kernel.$children(v),
                        Op::Par { parallel, sequential } => {
                            parallel.$children(v)?;
                            sequential.$children(v)
                        }
                        Op::Gpu { returns, body } => {
                            types(v, returns)?;
                            v.body(Scope::new(BodyKind::Kernel, &[]), body)
                        }
                        Op::Size(SizeOp::Get(..) | SizeOp::GetMax(_)) => Ok(()),
                        Op::Size(SizeOp::Compare(_, _, x)) => v.operand(x),
                        Op::Size(SizeOp::NumBlocks { width, max: _, block_size }) => {
                            v.operand(width)?;
                            v.operand(block_size)
                        }
                        Op::Alloc { bytes, space } => {
                            v.operand(bytes)?;
                            space.$children(v)
                        }
                        Op::EnsureDirect(array) => v.variable(array),
                    }
                }
            }

            impl $Node for Soac {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Soac { width, arrays, lambda, kind } = self;
                    v.operand(width)?;
                    variables(v, arrays)?;
                    v.lambda(lambda)?;
                    match kind {
                        SoacKind::Screma { scans, reductions, post } => {
                            scans.$children(v)?;
                            reductions.$children(v)?;
                            post.into_iter().try_for_each(|post| v.lambda(post))
                        }
                        SoacKind::Hist(histograms) => histograms.$children(v),
                        SoacKind::Scatter(dests) => dests.into_iter().try_for_each(|ScatterDest { shape, writes: _, array }| {
                            operands(v, shape)?;
                            v.variable(array)
                        }),
                        SoacKind::Stream { inits } => operands(v, inits),
                        SoacKind::FlatMap => Ok(()),
                    }
                }
            }

            impl $Node for Operator {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Operator { lambda, neutral, neutral_part: _, commutative: _, shape } = self;
                    operands(v, neutral)?;
                    operands(v, shape)?;
                    v.lambda(lambda)
                }
            }

            impl $Node for Histogram {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Histogram { shape, race_factor, dests, operator } = self;
                    operands(v, shape)?;
                    v.operand(race_factor)?;
                    variables(v, dests)?;
                    operator.$children(v)
                }
            }

            impl $Node for Kernel {
                fn $children<V: $Visitor>(&$($mut)? self, v: &mut V) -> Result<(), V::Error> {
                    let Kernel { level, indices, sizes, flat_index, returns, returns_part: _, body, kind } = self;
                    (&$($mut)? level.grid).into_iter().try_for_each(|grid| operands(v, grid))?;
                    operands(v, sizes)?;
                    v.binders(indices)?;
                    v.binders($one(flat_index))?;
                    types(v, returns)?;
                    v.body(Scope { kind: BodyKind::Kernel, binders: [indices, slice::from_ref(flat_index)] }, body)?;
                    match kind {
                        KernelKind::Map => Ok(()),
                        KernelKind::Reduce(operators) => operators.$children(v),
                        KernelKind::Scan(operators, post) => {
                            operators.$children(v)?;
                            post.into_iter().try_for_each(|post| v.lambda(post))
                        }
                        KernelKind::Hist(histograms) => histograms.$children(v),
                    }
                }
            }
        };
    };
}

traversal! {
    /// Visits children. See the [module](self).
    Walker, Walk, walk, Arc::as_ref, slice::from_ref
}

traversal! {
    /// Rebuilds children in place, copying only what is shared. See the [module](self).
    Mapper, Rebuild, rebuild, Arc::make_mut, slice::from_mut, mut
}

/// Calls `f` on each body that is nested directly in `node`.
pub fn for_each_body(node: &(impl Walk + ?Sized), f: impl FnMut(Scope<'_>, &Body)) {
    struct Bodies<F>(F);
    impl<F: FnMut(Scope<'_>, &Body)> Walker for Bodies<F> {
        type Error = std::convert::Infallible;

        fn body(&mut self, scope: Scope<'_>, body: &Body) -> Result<(), Self::Error> {
            self.0(scope, body);
            Ok(())
        }

        fn ty(&mut self, _: &Type) -> Result<(), Self::Error> {
            Ok(())
        }
    }
    let Ok(()) = node.walk(&mut Bodies(f));
}

/// Lets `f` rebuild each body that is nested directly in `node`.
pub fn map_bodies(node: &mut (impl Rebuild + ?Sized), f: impl FnMut(Scope<'_>, &mut Body)) {
    struct Bodies<F>(F);
    impl<F: FnMut(Scope<'_>, &mut Body)> Mapper for Bodies<F> {
        type Error = std::convert::Infallible;

        fn body(&mut self, scope: Scope<'_>, body: &mut Body) -> Result<(), Self::Error> {
            self.0(scope, body);
            Ok(())
        }

        fn ty(&mut self, _: &mut Type) -> Result<(), Self::Error> {
            Ok(())
        }
    }
    let Ok(()) = node.rebuild(&mut Bodies(f));
}
