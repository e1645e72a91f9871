//! Operations on scalars, and asserts.

use ir::prim::{BinKind, BuiltinKind, ConvKind};
use ir::*;

use crate::generator::Generator;

impl Generator {
    pub(crate) fn constant(&mut self, ty: PrimType) -> Scalar {
        if ty.is_float() && self.is_smooth {
            return Scalar::float(ty, (0.5 + self.rng.f64()) * self.choose(&[1.0, -1.0]));
        }
        if ty.is_float() {
            let edges = [0.0, -0.0, 1.0, -1.0, 2.0, 0.1, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 6e4];
            let value = if self.one_in(3) { f64::from(self.rng.i8(..)) / 4.0 } else { self.choose(&edges) };
            return Scalar::float(ty, value);
        }
        if !ty.is_int() {
            return Scalar::bool(self.rng.bool());
        }
        let lowest = i64::MIN >> (64 - ty.bit_width());
        let edges = [0, 0, 1, 1, -1, -1, 2, 2, 3, 4, ty.bit_width().into(), lowest, !lowest];
        Scalar::int(ty, if self.one_in(4) { self.rng.i8(..).into() } else { self.choose(&edges) })
    }

    pub(crate) fn scalar(&mut self, ty: PrimType) -> Operand {
        match self.pick(|found| found.as_prim() == Some(ty)) {
            _ if self.one_in(5) => self.constant(ty).into(),
            Some(name) => name.into(),
            None => self.converted(ty),
        }
    }

    pub(crate) fn condition(&mut self) -> Operand {
        if !self.one_in(3) {
            self.comparison();
        }
        self.scalar(PrimType::Bool)
    }

    pub(crate) fn arithmetic(&mut self) {
        use BinKind::*;
        let ty = if self.one_in(8) { PrimType::Bool } else { self.prim_type() };
        if self.one_in(6) {
            let ops: Vec<UnOp> = UnOp::all().filter(|op| op.ty == ty).collect();
            let exp = Exp::Un(self.choose(&ops), self.scalar(ty));
            self.offer(exp);
            return;
        }
        let only_common = ty.is_int() && self.one_in(2);
        let is_smooth = self.is_smooth;
        self.binary(ty, |kind| match kind {
            FPow | FMod if is_smooth => false,
            Add | Sub | Mul => true,
            // These promise not to overflow.
            AddNw | SubNw | MulNw => false,
            _ => !only_common && !kind.is_comparison() && !kind.needs_nonzero_divisor(),
        });
    }

    pub(crate) fn comparison(&mut self) {
        let ty = self.prim_type();
        self.binary(ty, BinKind::is_comparison);
    }

    fn binary(&mut self, ty: PrimType, allows: impl Fn(BinKind) -> bool) {
        let ops: Vec<BinOp> = BinOp::all().filter(|op| op.ty == ty && allows(op.kind)).collect();
        let x = self.scalar(ty);
        // `a - (a + b)` and its like need an operand of an operand.
        let inner = self.history.iter().find_map(|(name, exp)| match exp {
            Exp::Bin(op, a, b) if x == (*name).into() && op.ty == ty => Some([*a, *b]),
            _ => None,
        });
        let is_visible = |it: &Operand| it.as_var().is_none_or(|name| self.pool.contains(&name));
        let inner = inner.filter(|both| both.iter().all(is_visible));
        let y = match (self.rng.usize(..8), inner) {
            (0, _) => x,
            (1 | 2, _) => self.constant(ty).into(),
            (3 | 4, Some(both)) => self.choose(&both),
            _ => self.scalar(ty),
        };
        let (op, (x, y)) = (self.choose(&ops), self.choose(&[(x, y), (y, x)]));
        self.offer(Exp::Bin(op, x, y));
    }

    pub(crate) fn conversion(&mut self) {
        let ty = self.prim_type();
        self.converted(ty);
    }

    fn converted(&mut self, to: PrimType) -> Operand {
        let Some(source) = self.pick(Type::is_prim) else { return self.constant(to).into() };
        let from = self.builder.type_of(source).as_prim().expect("it is a scalar");
        if self.is_smooth && from.is_float() && !to.is_float() {
            return self.constant(to).into();
        }
        // The bits of a NaN are not defined.
        let is_wild = |kind| {
            kind == ConvKind::FpToBits
                || (self.is_smooth && matches!(kind, ConvKind::BitsToFp | ConvKind::UiToFp))
        };
        let kinds = ConvKind::ALL.into_iter().filter(|&kind| !is_wild(kind));
        let ops: Vec<ConvOp> = kinds.filter_map(|kind| kind.between(from, to)).collect();
        match self.rng.choice(ops) {
            Some(op) => self.offer(Exp::Conv(op, source.into())).into(),
            None => source.into(),
        }
    }

    pub(crate) fn builtin(&mut self) {
        use BuiltinKind::{Clz, Cond, Floor, IsInf, IsNan, Mad, Popc, SMulHi, Sin, Sqrt};
        let ty = self.prim_type();
        let kinds =
            [if self.is_smooth { Sin } else { Sqrt }, Floor, IsNan, IsInf, Mad, Clz, Popc, SMulHi, Cond];
        let builtins: Vec<Builtin> =
            Builtin::all().filter(|builtin| builtin.ty == ty && kinds.contains(&builtin.kind)).collect();
        let builtin = self.choose(&builtins);
        let args = builtin.param_types().into_iter();
        let args = args.map(|ty| Argument { value: self.scalar(ty), starred: false }).collect();
        self.offer(Exp::Apply(Box::new(Apply {
            function: builtin.to_string().into(),
            function_part: Part::WHOLE,
            args,
            args_part: Part::WHOLE,
            returns: vec![Type::prim(builtin.result_type()).into()],
            returns_part: Part::WHOLE,
            safe: true,
        })));
    }

    pub(crate) fn division(&mut self) {
        let ty = Some(self.prim_type()).filter(|ty| ty.is_int()).unwrap_or(PrimType::I64);
        let ops: Vec<BinOp> =
            BinOp::all().filter(|op| op.ty == ty && op.kind.needs_nonzero_divisor()).collect();
        let (op, x, y) = (self.choose(&ops), self.scalar(ty), self.scalar(ty));
        let is_zero = self.builder.binary(BinKind::Eq.at(ty), y, Scalar::zero(ty).into());
        let is_safe = self.builder.not(is_zero);
        self.protected(is_safe, &Type::prim(ty), Exp::Bin(op, x, y), &[]);
    }

    /// Binds `exp`, which is defined only if `is_safe`, under a certificate or in a branch.
    pub(crate) fn protected(&mut self, is_safe: Operand, ty: &Type, exp: Exp, roots: &[Tag]) {
        if self.one_in(5) && is_safe != Scalar::bool(false).into() {
            let cert = self.assert(is_safe, "unsafe");
            let pattern = vec![self.builder.binding(crate::ARBITRARY, ty.clone())];
            self.admit(pattern[0].name, roots, true);
            return self.builder.emit(Stm { certs: vec![cert], ..Stm::new(pattern, exp) });
        }
        let then = self.body(|this| vec![this.private("guarded", exp).into()]);
        let otherwise = self.body(|this| vec![this.value(ty)]);
        let roots = [roots, &self.roots_of(otherwise.values())].concat();
        let branch = Match::if_then_else(is_safe, then, otherwise, vec![ty.clone()]);
        self.offer_all(Exp::Match(Box::new(branch)), &roots);
    }

    pub(crate) fn assert(&mut self, condition: Operand, message: &str) -> Name {
        let message = vec![MessagePart::Text(message.into())];
        let cert = self.builder.check(message, |_| condition).expect("checks are on");
        self.certs.push(cert);
        cert
    }

    /// A statement that is certified by an assert that sometimes fails.
    pub(crate) fn certified(&mut self) {
        if let Some(cert) = self.rng.choice(&self.certs).copied().filter(|_| self.one_in(2)) {
            self.certify_next(cert);
            return;
        }
        let mut condition = self.condition();
        for _ in 0..self.rng.usize(1..=3) {
            self.comparison();
            let other = self.scalar(PrimType::Bool);
            condition = self.builder.binary(BinKind::LogOr.at(PrimType::Bool), condition, other);
        }
        let cert = self.assert(condition, "failed");
        self.certify_next(cert);
    }

    /// Returns what the certified statement binds.
    pub(crate) fn certify_next(&mut self, cert: Name) -> Vec<Name> {
        let outer = self.builder.open();
        self.statements(1..=1);
        let mut stms = self.builder.close(outer);
        let last =
            stms.pop().map(|last| Stm { certs: [&last.certs[..], &[cert]].concat(), ..Stm::clone(&last) });
        let names = last.iter().flat_map(|last| &last.pattern).map(|binding| binding.name).collect();
        stms.into_iter().chain(last.map(Into::into)).for_each(|stm| self.builder.emit(stm));
        names
    }

    /// An earlier statement once more, or an `opaque`.
    pub(crate) fn repetition(&mut self) {
        let Some(name) = self.pick(|_| true) else { return };
        let earlier = self.history.iter().find(|(bound, _)| *bound == name).map(|(_, exp)| exp.clone());
        let Some(mut exp) = earlier.filter(|_| !self.one_in(6)) else {
            let exp = self.choose(&[Exp::Opaque(name.into()), Exp::Operand(name.into())]);
            self.offer_view(name, exp);
            return;
        };
        let used = free_names(&exp);
        let live = self.live();
        if used.iter().all(|used| live.contains(used) || self.builder.type_of(*used).is_prim()) {
            exp.rename(&mut self.builder.tags);
            let pattern = self.builder.pattern_for(crate::ARBITRARY, &exp).expect("it was bound before");
            self.builder.emit(Stm::new(pattern.clone(), exp));
            if let [only] = &pattern[..] {
                let mut roots = self.roots_of([name.into()]);
                roots.retain(|&root| root != name.tag);
                self.admit(only.name, &roots, true);
            }
        }
    }
}
