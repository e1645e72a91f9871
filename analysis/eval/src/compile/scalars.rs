//! Scalar operations, asserts, tuning parameters and `trace`.

use ir::prim::BinKind;
use ir::*;

use super::Compiler;
use crate::Options;
use crate::step::{self, Action, ScalarOp, Slot};

impl Compiler<'_> {
    pub(super) fn scalar(&mut self, exp: &Exp, to: usize) {
        let (op, operands) = match *exp {
            Exp::Un(op, x) => (ScalarOp::Unary(op), self.words(&[x])),
            Exp::Conv(op, x) => (ScalarOp::Convert(op), self.words(&[x])),
            Exp::Bin(op, x, y) => (ScalarOp::Binary(op), self.words(&[x, y])),
            Exp::Assert(ref assert) => return self.assert(assert),
            Exp::UserParam(name, default) => {
                let value = self.setting(TuningParam::user(name)).map_or(default, Operand::i64);
                return self.assign_operand(Slot::Word(to), value);
            }
            _ => unreachable!("only scalar operations come here"),
        };
        self.compute(op, to, &operands);
    }

    pub(super) fn compute(&mut self, op: ScalarOp, to: usize, operands: &[usize]) {
        let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        self.emit(Action::Scalar { op, to, operands });
    }

    /// Yields the slot of the result.
    pub(super) fn binary(&mut self, op: BinOp, x: usize, y: usize) -> usize {
        let to = self.new_word();
        self.compute(ScalarOp::Binary(op), to, &[x, y]);
        to
    }

    /// The same for indices and sizes.
    pub(super) fn arithmetic(&mut self, kind: BinKind, x: usize, y: usize) -> usize {
        self.binary(kind.at(PrimType::I64), x, y)
    }

    fn assert(&mut self, assert: &Assert) {
        let part = |part: &MessagePart| match part {
            MessagePart::Text(text) => step::MessagePart::Text(text.clone()),
            MessagePart::Value(value, ty) => step::MessagePart::Value(self.word(*value), *ty),
        };
        let message = assert.message.iter().map(part).collect();
        let condition = self.word(assert.condition);
        self.emit(Action::Assert { condition, message });
    }

    pub(super) fn trace(&mut self, label: &Text, value: Operand, result: &Binding) {
        let to = self.variable(result.name);
        self.assign_operand(to, value);
        let Some(element) = result.ty.element().filter(|_| !self.order.is_trial()) else { return };
        let (label, ty) = (label.clone(), ValueType { element, unsigned: false, rank: result.ty.rank() });
        self.other(move |m| {
            let value = m.packed(to, ty, "what `trace` prints")?;
            m.tell(|monitor, _| monitor.trace(&format!("{label}: {value}")));
            Ok(())
        });
    }

    pub(super) fn size_op(&mut self, op: &SizeOp, to: usize) {
        let param = TuningParam::of_size(op, self.tuning_owner);
        let setting = param.and_then(|param| self.setting(param));
        let tuned = |default: i64| Operand::i64(setting.unwrap_or(default));
        match op {
            SizeOp::Get(_, class) => self.assign_operand(Slot::Word(to), tuned(class.default_value())),
            SizeOp::GetMax(class) => self.assign_operand(Slot::Word(to), Operand::i64(class.max_value())),
            SizeOp::Compare(_, class, size) => {
                let threshold = setting.unwrap_or(class.default_value());
                param.into_iter().for_each(|param| self.count_comparison(param, threshold, *size));
                self.scalar(&Exp::Bin(BinKind::SLe.at(PrimType::I64), Operand::i64(threshold), *size), to);
            }
            SizeOp::NumBlocks { width, block_size, .. } => {
                let most = tuned(SizeClass::DEFAULT_GRID_SIZE);
                let [width, block_size, most, one] =
                    [*width, *block_size, most, Operand::i64(1)].map(|operand| self.word(operand));
                let needed = self.arithmetic(BinKind::SDivUp, width, block_size);
                let capped = self.arithmetic(BinKind::SMin, needed, most);
                self.compute(ScalarOp::Binary(BinKind::SMax.at(PrimType::I64)), to, &[capped, one]);
            }
        }
    }

    /// The last one counts.
    fn setting(&self, param: TuningParam) -> Option<i64> {
        let settings = || self.settings.options.params.iter().rev();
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
