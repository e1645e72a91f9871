//! Branches and loops.

use ir::prim::BinKind;
use ir::*;

use crate::arrays::MAX_SIZE;
use crate::generator::Generator;

/// The size that the first result gives.
pub(crate) const FIRST_RESULT: Operand = Operand::Ext(0, Part::WHOLE);

impl Generator {
    pub(crate) fn branch(&mut self) {
        let scrutinees = if self.one_in(3) {
            self.several(1..=2, |this| if this.one_in(3) { this.condition() } else { this.small_integer() })
        } else {
            vec![self.condition()]
        };
        self.match_on(scrutinees, None);
    }

    /// A chain of matches, each on a tag that the one before returns.
    pub(crate) fn match_on_match(&mut self) {
        let mut scrutinee = self.condition();
        for _ in 0..self.rng.usize(1..=3) {
            let tag = self.choose(&[PrimType::I8, PrimType::Bool]);
            scrutinee = self.match_on(vec![scrutinee], Some(tag)).into();
            self.statements(0..=1);
        }
        self.match_on(vec![scrutinee], None);
    }

    fn small_integer(&mut self) -> Operand {
        if self.one_in(2) { self.size() } else { self.scalar(PrimType::I64) }
    }

    fn tag(&mut self, ty: PrimType) -> Scalar {
        if ty.is_int() { Scalar::int(ty, self.rng.i64(0..3)) } else { Scalar::bool(self.rng.bool()) }
    }

    /// Returns the last result, which is mostly a constant in each arm if there is a `tag`.
    fn match_on(&mut self, scrutinees: Vec<Operand>, tag: Option<PrimType>) -> Name {
        let types: Vec<PrimType> =
            scrutinees.iter().filter_map(|&it| self.builder.type_of(it).as_prim()).collect();
        let patterns = if types == [PrimType::Bool] {
            vec![vec![Some(Scalar::bool(true))]]
        } else {
            self.several(1..=3, |this| {
                types.iter().map(|&ty| (!this.one_in(6)).then(|| this.tag(ty))).collect()
            })
        };
        let existential = self.one_in(4).then(|| self.prim_type());
        let plain = self.several(1..=3, Self::any_type);
        let before = self.consumed.clone();
        let mut after = before.clone();
        let mut arm = |this: &mut Self| {
            let body = this.body(|this| {
                this.statements(0..=3);
                let mut results = existential.map_or(Vec::new(), |element| this.sized_vector(element));
                results.extend(this.values(&plain));
                results
                    .extend(tag.map(|ty| if this.one_in(8) { this.scalar(ty) } else { this.tag(ty).into() }));
                results
            });
            after.extend(std::mem::replace(&mut this.consumed, before.clone()));
            body
        };
        let cases =
            patterns.into_iter().map(|values| Case { values, values_part: Part::WHOLE, body: arm(self) });
        let (mut cases, mut default): (Vec<Case>, _) = (cases.collect(), arm(self));
        self.consumed = after;
        cases
            .iter_mut()
            .map(|case| &mut case.body)
            .chain([&mut default])
            .for_each(|arm| self.copy_contested_results(arm));
        let sized =
            existential.into_iter().flat_map(|element| [Type::I64, Type::array(element, vec![FIRST_RESULT])]);
        let returns = sized.chain(plain).chain(tag.map(Type::prim)).collect();
        let match_ =
            Match { scrutinees, cases, default, returns, returns_part: Part::WHOLE, sort: MatchSort::Normal };
        let mut roots = self.roots_of(match_.bodies().flat_map(Body::values));
        roots.retain(|root| !self.consumed.contains(root));
        let names = self.offer_all(Exp::Match(Box::new(match_)), &roots);
        self.sizes.extend(existential.map(|_| (names[0], MAX_SIZE)));
        names[names.len() - 1]
    }

    /// The compiler lets one arm return what another consumes only if it sees that the two are related, as it does in
    /// [`Generator::update_in_one_arm`].
    fn copy_contested_results(&mut self, arm: &mut Body) {
        let outer = self.builder.open();
        for result in &mut arm.results {
            if let Some(array) = result.value.as_var().filter(|&name| !self.is_live(name)) {
                result.value = self.private("copy", Exp::copy(array)).into();
            }
        }
        arm.stms.extend(self.builder.close(outer));
    }

    /// One arm consumes an array, and the other returns it or a view of it.
    pub(crate) fn update_in_one_arm(&mut self) {
        let Some(vector) = self.pick(|ty| ty.rank() == 1) else { return };
        let ty = self.builder.type_of(vector).plain();
        let (condition, value) = (self.condition(), self.value(&ty.peel(1)));
        let array = self.consume(vector, &[]);
        let update =
            Exp::Update { array, slice: Slice::at(&[Operand::i64(0)], ty.shape()), value, safe: true };
        let view = Exp::Index(array, Slice::at(&[], ty.shape()));
        let updated = self.body(|this| vec![this.private("updated", update).into()]);
        let kept =
            self.body(|this| vec![if this.one_in(2) { array } else { this.private("view", view) }.into()]);
        let (then, otherwise) = if self.one_in(2) { (updated, kept) } else { (kept, updated) };
        self.offer(Exp::Match(Box::new(Match::if_then_else(condition, then, otherwise, vec![ty]))));
    }

    /// Each result is one of the arrays that are there already.
    pub(crate) fn choose_arrays(&mut self) {
        let Some(array) = self.pick(Type::is_array) else { return };
        let types = vec![self.builder.type_of(array).plain(); self.rng.usize(1..=2)];
        let (condition, [then, otherwise]) = (self.condition(), [(); 2].map(|()| self.values(&types)));
        let roots = self.roots_of(then.iter().chain(&otherwise).copied());
        let [then, otherwise] = [then, otherwise].map(|values| Body::new(Vec::new(), values));
        self.offer_all(Exp::Match(Box::new(Match::if_then_else(condition, then, otherwise, types))), &roots);
    }

    /// A size, and a vector of that size.
    pub(crate) fn sized_vector(&mut self, element: PrimType) -> Vec<Operand> {
        let vector = self.pick(|ty| ty.rank() == 1 && ty.element() == Some(element)).unwrap_or_else(|| {
            let size = self.size();
            self.fresh_array(&Type::array(element, vec![size]))
        });
        vec![self.builder.type_of(vector).shape()[0], vector.into()]
    }

    pub(crate) fn loop_(&mut self) {
        let types = self.several(1..=3, |this| {
            let ty = this.any_type();
            Type { unique: ty.is_array() && this.one_in(2), ..ty }
        });
        let (mut params, mut inits) = (self.bindings(&types), self.arguments(&types));
        let existential = self.one_in(6).then(|| self.prim_type());
        if let Some(element) = existential {
            let size = self.builder.binding("size", Type::I64);
            let vector = self.builder.binding("p", Type::array(element, vec![size.name.into()]));
            params.extend([size, vector]);
            inits.extend(self.sized_vector(element));
        }
        let bound = self.pick(Type::is_array).map(|array| self.builder.type_of(array).shape()[0]);
        let bound = match self.rng.usize(..8) {
            0 => self.i64_op(BinKind::Sub, bound.unwrap_or(Operand::i64(0)), Operand::i64(2)),
            1..4 => self.size(),
            _ => bound.unwrap_or(Operand::i64(1)),
        };
        let index = self.builder.binding("i", Type::I64);
        let goes_on = self.one_in(4).then(|| self.builder.binding("goes_on", Type::BOOL));
        if let Some(goes_on) = &goes_on {
            params.extend([index.clone(), goes_on.clone()]);
            inits.extend([Operand::i64(0), self.i64_op(BinKind::SLt, Operand::i64(0), bound)]);
        }
        let body = self.repeated_body(&params, |this| {
            this.pool.push(index.name);
            this.indices.push((index.name, bound));
            this.statements(1..=4);
            let mut results = this.next_values(&params[..types.len()]);
            results.extend(existential.map_or(Vec::new(), |element| this.sized_vector(element)));
            this.part_from_unique(&params, &mut results);
            if goes_on.is_some() {
                let next = this.i64_op(BinKind::Add, index.name.into(), Operand::i64(1));
                let (is_below, wants_more) = (this.i64_op(BinKind::SLt, next, bound), this.condition());
                results.extend([
                    next,
                    this.builder.binary(BinKind::LogAnd.at(PrimType::Bool), is_below, wants_more),
                ]);
            }
            results
        });
        let mut roots = self.roots_of(inits.iter().copied().chain(body.values()));
        roots.retain(|root| {
            !self.consumed.contains(root) && params.iter().all(|param| param.name.tag != *root)
        });
        // Results may share memory with each other through the parameters.
        roots.push(self.shared_root());
        let form = goes_on.map_or(LoopForm::For { index, bound }, |it| LoopForm::While(it.name.into()));
        self.offer_all(
            Exp::Loop(Box::new(Loop { params, inits, inits_part: Part::WHOLE, form, body })),
            &roots,
        );
    }

    /// A shared result that aliased a unique parameter would alias its consumed initial value.
    fn part_from_unique(&mut self, params: &[Binding], results: &mut [Operand]) {
        let is_unique = |root: &Tag| params.iter().any(|param| param.ty.unique && param.name.tag == *root);
        for (_, result) in params.iter().zip(results).filter(|(param, _)| !param.ty.unique) {
            if let Some(array) = result.as_var().filter(|_| self.roots_of([*result]).iter().any(is_unique)) {
                *result = self.private("copy", Exp::copy(array)).into();
            }
        }
    }

    /// Some parameters stay as they are.
    fn next_values(&mut self, params: &[Binding]) -> Vec<Operand> {
        let mut results = Vec::new();
        for Binding { name, ty, .. } in params {
            let value =
                if self.is_live(*name) && self.one_in(5) { (*name).into() } else { self.value(&ty.plain()) };
            let given_up = value.as_var().filter(|_| ty.unique).map(|array| self.consume(array, &results));
            results.push(given_up.map_or(value, Operand::from));
        }
        results
    }
}
