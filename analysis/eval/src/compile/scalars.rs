//! Scalar operations, asserts, tuning parameters and `trace`.

use ir::prim::{BinKind, BuiltinKind};
use ir::*;
use itertools::Either::{self, Left, Right};

use super::Compiler;
use crate::array::Word;
use crate::failure::Halt;
use crate::machine::Slot;
use crate::{FailureKind, Options, entry};

/// Calls `$emit` with a closure that gives the operation as a constant, for the operations listed, so that
/// the step does not have to look at it each time.
macro_rules! specialise {
    ($op:expr, $emit:expr, $([$($kind:ident)*] at $types:tt)*) => {
        $($(specialise!(@kind $op, $emit, $kind, $types);)*)*
    };
    (@kind $op:expr, $emit:expr, $kind:ident, [$($ty:ident)*]) => {$(
        if $op == BinKind::$kind.at(PrimType::$ty) {
            return $emit(|| BinOp { kind: BinKind::$kind, ty: PrimType::$ty });
        }
    )*};
}

impl Compiler<'_> {
    pub(super) fn scalar(&mut self, exp: &Exp, to: usize) {
        match *exp {
            Exp::Un(op, x) => self.unary(op, to, x),
            Exp::Conv(op, x) => self.convert(op, to, x),
            Exp::Bin(op, x, y) => {
                let operands = [self.word(x), self.word(y)];
                self.binary(op, to, operands);
            }
            Exp::Assert(ref assert) => self.assert(assert),
            Exp::UserParam(name, default) => {
                let value = self.setting(TuningParam::user(name)).map_or(default, Operand::i64);
                self.assign_operand(Slot::Word(to), value);
            }
            _ => unreachable!("only scalar operations come here"),
        }
    }

    fn unary(&mut self, op: UnOp, to: usize, x: Operand) {
        let x = self.word(x);
        self.infallible(move |m| m.words[to] = Word { bits: op.apply(m.words[x].bits), ..m.words[x] });
    }

    fn convert(&mut self, op: ConvOp, to: usize, x: Operand) {
        let (x, place) = (self.word(x), self.place);
        self.infallible(move |m| {
            let x = m.words[x];
            let bits = op.apply(x.bits);
            m.words[to] = Word { bits, ..x };
            if let Some(reason) = op.why_undefined(x.bits).filter(|_| x.fault == 0) {
                m.note_machine_dependence(place, reason, Scalar::from_bits(op.to, bits), move || {
                    format!(
                        "{} {} {} to {}",
                        op.kind.name(),
                        op.from,
                        Scalar::from_bits(op.from, x.bits),
                        op.to
                    )
                });
            }
        });
    }

    /// Emits `i64` arithmetic for an index, and yields its slot.
    pub(super) fn arithmetic(&mut self, kind: BinKind, x: usize, y: usize) -> usize {
        let to = self.new_word();
        self.binary(kind.at(PrimType::I64), to, [x, y]);
        to
    }

    fn binary(&mut self, op: BinOp, to: usize, operands: [usize; 2]) {
        if matches!(op.kind, BinKind::LogAnd | BinKind::LogOr) {
            // A defined operand that decides the result makes the other irrelevant.
            let decisive = u64::from(op.kind == BinKind::LogOr);
            return self.infallible(move |m| {
                let [x, y] = operands.map(|slot| m.words[slot]);
                let decides = |word: Word| word.fault == 0 && word.bits == decisive;
                m.words[to] = if decides(x) || decides(y) {
                    Word::new(decisive)
                } else {
                    Word { bits: decisive ^ 1, fault: x.fault.max(y.fault) }
                };
            });
        }
        specialise!(
            op, |constant| self.binary_step(constant, to, operands),
            [Add AddNw Sub SubNw Mul MulNw SDiv SMod SQuot SRem SMin SMax And Or Xor Shl LShr AShr Eq SLt SLe] at [I32 I64]
            [FAdd FSub FMul FDiv FMin FMax Eq FLt FLe] at [F32 F64]
        );
        self.binary_step(move || op, to, operands);
    }

    fn binary_step(&mut self, op: impl Fn() -> BinOp + 'static, to: usize, [x, y]: [usize; 2]) {
        let place = self.place;
        self.step(move |m| {
            let (op, x, y) = (op(), m.words[x], m.words[y]);
            let fault = x.fault.max(y.fault);
            m.words[to] = match op.apply(x.bits, y.bits) {
                Some(bits) => {
                    if let Some(reason) = op.why_undefined(x.bits, y.bits).filter(|_| fault == 0) {
                        let [x, y, result] = [x.bits, y.bits, bits].map(|it| Scalar::from_bits(op.ty, it));
                        m.note_machine_dependence(place, reason, result, move || format!("{op}({x}, {y})"));
                    }
                    Word { bits, fault }
                }
                None if fault != 0 => Word::undefined(fault),
                None => m.fault(|_| {
                    Halt::fault(format!(
                        "division by zero: {op}({}, {})",
                        Scalar::from_bits(op.ty, x.bits),
                        Scalar::zero(op.ty)
                    ))
                })?,
            };
            Ok(())
        });
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, args: &[Slot], to: usize) {
        let slots = [0, 1, 2].map(|index| args.get(index).unwrap_or(&args[0]).index());
        let place = self.place;
        self.infallible(move |m| {
            let [x, y, z] = slots.map(|slot| m.words[slot]);
            m.words[to] = match builtin.kind {
                BuiltinKind::Cond if x.fault == 0 => {
                    if x.bits != 0 {
                        y
                    } else {
                        z
                    }
                }
                _ => Word {
                    bits: builtin.apply(x.bits, y.bits, z.bits),
                    fault: x.fault.max(y.fault).max(z.fault),
                },
            };
            if let Some(reason) =
                builtin.why_undefined(x.bits, y.bits, z.bits).filter(|_| m.words[to].fault == 0)
            {
                let result = Scalar::from_bits(builtin.result_type(), m.words[to].bits);
                m.note_machine_dependence(place, reason, result, move || {
                    let args = builtin.param_types().into_iter().zip([x, y, z]);
                    format!(
                        "{builtin}({})",
                        itertools::join(args.map(|(ty, it)| Scalar::from_bits(ty, it.bits)), ", ")
                    )
                });
            }
        });
    }

    fn assert(&mut self, assert: &Assert) {
        let condition = self.word(assert.condition);
        let mut part = |part: &MessagePart| match part {
            MessagePart::Text(text) => Left(text.clone()),
            MessagePart::Value(value, ty) => Right((self.word(*value), *ty)),
        };
        let parts: Vec<Either<Text, (usize, PrimType)>> = assert.message.iter().map(&mut part).collect();
        self.step(move |m| {
            if m.words[condition].needed_as("the condition of an assert")? != 0 {
                return Ok(());
            }
            let show = |part: &Either<Text, (usize, PrimType)>| match part {
                Left(text) => text.to_string(),
                Right((slot, ty)) => in_message(Scalar::from_bits(*ty, m.words[*slot].bits)),
            };
            Err(Halt::new(FailureKind::Assert, parts.iter().map(show).collect()))
        });
    }

    pub(super) fn trace(&mut self, label: &Text, value: Operand, to: Slot) {
        self.assign_operand(to, value);
        let ty = operand_type(&value, &|name| self.lookup(name).1.clone());
        let Some(element) = ty.element() else { return };
        let (label, ty) = (label.clone(), ValueType { element, unsigned: false, rank: ty.rank() });
        self.step(move |m| {
            let value = entry::value_of(m, to, ty, "what `trace` prints")?;
            m.trace(&format!("{label}: {value}"));
            Ok(())
        });
    }

    pub(super) fn size_op(&mut self, op: &SizeOp, to: usize) {
        let setting = TuningParam::of_size(op, self.tuning_owner).and_then(|param| self.setting(param));
        let tuned = |default: i64| Operand::i64(setting.unwrap_or(default));
        match op {
            SizeOp::Get(_, class) => self.assign_operand(Slot::Word(to), tuned(class.default_value())),
            SizeOp::GetMax(class) => self.assign_operand(Slot::Word(to), Operand::i64(class.max_value())),
            SizeOp::Compare(_, class, size) => {
                let threshold = tuned(class.default_value());
                self.scalar(&Exp::Bin(BinKind::SLe.at(PrimType::I64), threshold, *size), to);
            }
            SizeOp::NumBlocks { width, block_size, .. } => {
                let most = tuned(SizeClass::DEFAULT_GRID_SIZE);
                let [width, block_size, most, one] =
                    [*width, *block_size, most, Operand::i64(1)].map(|operand| self.word(operand));
                let needed = self.arithmetic(BinKind::SDivUp, width, block_size);
                let capped = self.arithmetic(BinKind::SMin, needed, most);
                self.binary(BinKind::SMax.at(PrimType::I64), to, [capped, one]);
            }
        }
    }

    /// The last one counts.
    fn setting(&self, param: TuningParam) -> Option<i64> {
        let settings = || self.options.params.iter().rev();
        let default = || settings().find(|(name, _)| param.has_default_called(name));
        settings().find(|(name, _)| param.is_called(name)).or_else(default).map(|(_, value)| *value)
    }
}

pub(super) fn check_params(program: &Program, options: &Options) -> Result<(), String> {
    if options.params.is_empty() {
        return Ok(());
    }
    let known = program.tuning_params();
    let is_known = |name: &str| known.iter().any(|param| param.is_set_by(name));
    let Some((unknown, _)) = options.params.iter().find(|(name, _)| !is_known(name)) else {
        return Ok(());
    };
    let known = if known.is_empty() { "none".to_owned() } else { itertools::join(known, ", ") };
    Err(format!("there is no tuning parameter `{unknown}`; the program has {known}"))
}

/// As compiled code shows a value in the message of an assert.
fn in_message(value: Scalar) -> String {
    match value.ty() {
        ty if ty.is_int() => value.to_i64().to_string(),
        ty if ty.is_float() => format!("{:.6}", value.to_f64()),
        _ => value.to_string(),
    }
}
