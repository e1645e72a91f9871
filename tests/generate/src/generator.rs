//! What is in scope, what may be consumed, and the choice of the next statement.

use std::ops::RangeInclusive;

use fastrand::Rng;
use ir::*;

use crate::ARBITRARY;
use crate::focus::{Focus, Kind};

pub(crate) struct Generator {
    pub(crate) rng: Rng,
    pub(crate) builder: Builder,
    /// The name of the entry point, which is also in the names of the functions and types.
    pub(crate) entry: String,
    pub(crate) helpers: Vec<Symbol>,
    /// The variables in scope that statements may pick, oldest first.
    pub(crate) pool: Vec<Name>,
    /// Those of the pool that are small and never negative, with the largest value of each.
    pub(crate) sizes: Vec<(Name, i64)>,
    /// Loop indices in scope, each with its bound.
    pub(crate) indices: Vec<(Name, Operand)>,
    /// The certificates in scope.
    pub(crate) certs: Vec<Name>,
    /// The few types that this program mostly uses, so that its values meet.
    pub(crate) palette: Vec<PrimType>,
    /// The arrays whose memory each variable may share, itself included.
    roots: TagMap<Vec<Tag>>,
    /// For each root that may be consumed, the number of loops and lambdas around it.
    owned: TagMap<usize>,
    pub(crate) consumed: TagSet,
    repetitions: usize,
    pub(crate) depth: usize,
    /// The first variable of each statement so far, and its expression.
    pub(crate) history: Vec<(Name, Exp)>,
    /// The kinds of statement that this program has, each as often as it is likely.
    menu: Vec<Kind>,
    pub(crate) focus: Focus,
    /// See [`crate::smooth_sample`].
    pub(crate) is_smooth: bool,
}

const MAX_DEPTH: usize = 3;

impl Generator {
    pub(crate) fn new(seed: u64, entry: String, first_tag: Tag) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let dialect =
            Dialect::default().for_release(if seed % 2 == 1 { Release::V0_25_32 } else { Release::LATEST });
        let focus = Focus::choose(&mut rng);
        let menu = focus.menu(&mut rng);
        let mut any = || PrimType::ALL[rng.usize(..PrimType::Unit as usize)];
        let (main, other) = (any(), any());
        Generator {
            rng,
            builder: Builder::empty(TagSupply::starting_at(first_tag), dialect),
            entry,
            helpers: Vec::new(),
            pool: Vec::new(),
            sizes: Vec::new(),
            indices: Vec::new(),
            certs: Vec::new(),
            palette: vec![main, main, main, other, PrimType::I64],
            roots: TagMap::default(),
            owned: TagMap::default(),
            consumed: TagSet::default(),
            repetitions: 0,
            depth: 0,
            history: Vec::new(),
            menu,
            focus,
            is_smooth: false,
        }
    }

    pub(crate) fn smooth(self) -> Generator {
        let palette = [[PrimType::F64; 5].as_slice(), &[PrimType::I64]].concat();
        Generator { palette, is_smooth: true, ..self }
    }

    pub(crate) fn statements(&mut self, count: RangeInclusive<usize>) {
        for _ in 0..self.rng.usize(count) {
            let (emit, has_bodies) = self.menu[self.rng.usize(..self.menu.len())];
            if has_bodies && self.rng.usize(..MAX_DEPTH) < self.depth {
                self.arithmetic();
            } else {
                emit(self);
            }
        }
    }

    pub(crate) fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    pub(crate) fn choose<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub(crate) fn several<T>(
        &mut self,
        count: RangeInclusive<usize>,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.rng.usize(count)).map(|_| make(self)).collect()
    }

    pub(crate) fn prim_type(&mut self) -> PrimType {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    /// Whether the next choice should be one that lets an array become scalars.
    pub(crate) fn stays_small(&mut self) -> bool {
        self.focus == Focus::SmallArrays && !self.one_in(12)
    }

    pub(crate) fn size(&mut self) -> Operand {
        if self.stays_small() {
            return Operand::i64(self.choose(&[1, 2, 2, 2, 3]));
        }
        if self.sizes.is_empty() || self.one_in(2) {
            return Operand::i64(self.choose(&[0, 1, 2, 2, 2, 3, 3, 4]));
        }
        self.sizes[self.rng.usize(..self.sizes.len())].0.into()
    }

    pub(crate) fn array_type(&mut self) -> Type {
        let rank = self.choose(&[1, 1, 1, 1, 2, 2, 2, 3]);
        Type::array(self.prim_type(), self.several(rank..=rank, Self::size))
    }

    /// Mostly the type of something in scope.
    pub(crate) fn any_type(&mut self) -> Type {
        match self.pick(|_| true) {
            Some(name) if !self.one_in(3) => self.builder.type_of(name).plain(),
            _ if self.one_in(3) => self.array_type(),
            _ => Type::prim(self.prim_type()),
        }
    }

    /// A live variable, more likely a recent one.
    pub(crate) fn pick(&mut self, fits: impl Fn(&Type) -> bool) -> Option<Name> {
        let mut found = self.live();
        found.retain(|&name| fits(&self.builder.type_of(name)));
        let recent = found.iter().rev().copied().find(|_| self.one_in(2));
        recent.or_else(|| self.rng.choice(found))
    }

    pub(crate) fn live(&self) -> Vec<Name> {
        self.pool.iter().copied().filter(|&name| self.is_live(name)).collect()
    }

    pub(crate) fn is_live(&self, name: Name) -> bool {
        !self.roots_of([name.into()]).iter().any(|root| self.consumed.contains(root))
    }

    /// A value of this type. Getting it consumes nothing.
    pub(crate) fn value(&mut self, ty: &Type) -> Operand {
        match ty.as_prim() {
            Some(PrimType::Unit) => Scalar::UNIT.into(),
            Some(ty) => self.scalar(ty),
            None => self.array_of_type(ty).into(),
        }
    }

    pub(crate) fn values(&mut self, types: &[Type]) -> Vec<Operand> {
        types.iter().map(|ty| self.value(ty)).collect()
    }

    /// Binds values that later statements may pick, and that may share memory with `roots`.
    pub(crate) fn offer_all(&mut self, exp: Exp, roots: &[Tag]) -> Vec<Name> {
        let names = self.builder.bind_all(ARBITRARY, exp.clone()).expect("every operand is in scope");
        self.history.push((names[0], exp));
        names.iter().for_each(|&name| self.admit(name, roots, true));
        names
    }

    pub(crate) fn offer(&mut self, exp: Exp) -> Name {
        self.offer_all(exp, &[])[0]
    }

    pub(crate) fn offer_view(&mut self, array: Name, exp: Exp) -> Name {
        self.offer_all(exp, &self.roots_of([array.into()]))[0]
    }

    /// Binds a value that only the caller uses.
    pub(crate) fn private(&mut self, base: &str, exp: Exp) -> Name {
        self.builder.bind(base, exp).expect("every operand is in scope")
    }

    pub(crate) fn param(&mut self, ty: Type) -> Binding {
        let binding = self.builder.binding("p", ty);
        self.admit(binding.name, &[], binding.ty.unique);
        binding
    }

    pub(crate) fn admit(&mut self, name: Name, roots: &[Tag], is_owned: bool) {
        self.pool.push(name);
        if self.builder.type_of(name).is_array() {
            self.roots.insert(name.tag, [roots, &[name.tag]].concat());
            self.owned.extend(is_owned.then_some((name.tag, self.repetitions)));
        }
    }

    pub(crate) fn roots_of(&self, values: impl IntoIterator<Item = Operand>) -> Vec<Tag> {
        let roots = values.into_iter().filter_map(|value| self.roots.get(&value.as_var()?.tag));
        let mut roots: Vec<Tag> = roots.flatten().copied().collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// Memory that belongs to no variable yet.
    pub(crate) fn shared_root(&mut self) -> Tag {
        let root = self.builder.tags.fresh("root").tag;
        self.owned.insert(root, self.repetitions);
        root
    }

    pub(crate) fn own(&mut self, param: Name) {
        self.owned.insert(param.tag, self.repetitions);
    }

    pub(crate) fn disown_all(&mut self) {
        self.owned.clear();
    }

    /// Gives up the array, or a copy if it is not ours or shares memory with what is `still_needed`.
    pub(crate) fn consume(&mut self, array: Name, still_needed: &[Operand]) -> Name {
        let needed = self.roots_of(still_needed.iter().copied());
        let roots = self.roots_of([array.into()]);
        let is_ours = |root: &Tag| self.owned.get(root).is_some_and(|&level| level >= self.repetitions);
        if !roots.iter().all(|root| is_ours(root) && !needed.contains(root)) {
            return self.private("copy", Exp::copy(array));
        }
        self.consumed.extend(roots);
        array
    }

    /// Values for parameters of these types, of which the unique ones are consumed.
    pub(crate) fn arguments(&mut self, types: &[Type]) -> Vec<Operand> {
        let mut args = Vec::new();
        for ty in types {
            let value = self.value(&ty.plain());
            args.push(
                value.as_var().filter(|_| ty.unique).map_or(value, |it| self.consume(it, &args).into()),
            );
        }
        args
    }

    /// A body of what `fill` emits and returns. Its variables leave scope afterwards.
    pub(crate) fn body(&mut self, fill: impl FnOnce(&mut Self) -> Vec<Operand>) -> Body {
        let (pool, sizes, indices) = (self.pool.len(), self.sizes.len(), self.indices.len());
        let (certs, outer) = (self.certs.len(), self.builder.open());
        self.depth += 1;
        let results = fill(self);
        self.depth -= 1;
        self.pool.truncate(pool);
        self.sizes.truncate(sizes);
        self.indices.truncate(indices);
        let mut body = Body::new(self.builder.close(outer), results);
        for result in &mut body.results {
            result.certs.extend(self.rng.choice(&self.certs).copied().filter(|_| self.one_in(6)));
        }
        self.certs.truncate(certs);
        body
    }

    /// The body of a loop or lambda, which sees `params` and consumes nothing from outside.
    pub(crate) fn repeated_body(
        &mut self,
        params: &[Binding],
        fill: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Body {
        self.repetitions += 1;
        let body = self.body(|this| {
            params.iter().for_each(|param| this.admit(param.name, &[], param.ty.unique));
            fill(this)
        });
        self.repetitions -= 1;
        body
    }

    pub(crate) fn bindings(&mut self, types: &[Type]) -> Vec<Binding> {
        types.iter().map(|ty| self.builder.binding("p", ty.clone())).collect()
    }

    pub(crate) fn lambda(&self, params: Vec<Binding>, body: Body) -> Lambda {
        Lambda::new(params, body.values().map(|value| self.builder.type_of(value).plain()).collect(), body)
    }
}
