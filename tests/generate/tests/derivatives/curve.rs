//! Makes a generated program a function from one `f64` to another, so that derivatives of any order are single numbers.

use std::sync::Arc;

use eval::Value;
use fastrand::Rng;
use futhark_ir_generate::Sample;
use ir::prim::{BinKind, BuiltinKind, ConvKind};
use ir::*;

const F64: Type = Type::prim(PrimType::F64);

/// The entry point `curve` moves the sample's inputs along a line, and gives a weighted sum of its results. An `f` before
/// that name is its derivative by forward mode, and an `r` by reverse mode, up to the second order. Only the inputs whose
/// type `moves` leave their place.
pub(crate) fn program(sample: &Sample, inputs: &[Value], moves: fn(PrimType) -> bool) -> Program {
    let mut program = sample.program.clone();
    let main = program.functions.last().expect("the entry point comes last").signature.clone();
    let mut curve = Curve { builder: Builder::new(&program), rng: Rng::with_seed(0), moves };
    let mut functions = vec![curve.entry("curve", |curve, t| {
        let args = curve.arguments(&main.params, inputs, t);
        let call = curve.builder.call(main.name, &args).unwrap();
        let results = curve.builder.bind_all("result", call).unwrap();
        results.into_iter().fold(number(0.0), |sum, result| curve.add_elements(sum, result.into()))
    })];
    for name in ["fcurve", "rcurve", "ffcurve", "frcurve", "rfcurve", "rrcurve"] {
        functions.push(curve.entry(name, |curve, t| curve.derivative(&name[1..], name.starts_with('r'), t)));
    }
    program.functions.extend(functions);
    program.name_source.iter_mut().for_each(|source| source.next = curve.builder.tags.next_tag());
    program
}

struct Curve {
    builder: Builder,
    rng: Rng,
    moves: fn(PrimType) -> bool,
}

impl Curve {
    fn entry(&mut self, name: &str, result: impl FnOnce(&mut Self, Operand) -> Operand) -> Arc<Function> {
        let t = self.builder.binding("t", F64);
        let body = self.body(|this| result(this, t.name.into()));
        let signature = Signature {
            name: name.into(),
            name_part: Part::WHOLE,
            params: vec![t],
            returns: vec![F64.into()],
        };
        let signature = Arc::new(signature);
        self.builder.declare_function(signature.clone());
        let kind = EntryTypeKind::Value(ValueType { element: PrimType::F64, unsigned: false, rank: 0 });
        let ty = EntryType { kind, unique: false, part: Part::WHOLE };
        let entry = EntryPoint {
            name: name.into(),
            part: Part::WHOLE,
            params: vec![Field { name: "t".into(), ty: ty.clone() }],
            results: vec![ty],
            results_in_braces: !self.builder.dialect.has(Form::SingleEntryResult),
            doc: None,
        };
        Arc::new(Function {
            id: OwnerId::NONE,
            attrs: Vec::new(),
            entry: Some(entry),
            signature,
            body,
            broken: false,
        })
    }

    fn derivative(&mut self, function: &str, reverse: bool, t: Operand) -> Operand {
        let param = self.builder.binding("t", F64);
        let body =
            self.body(|this| this.bind(this.builder.call(function.into(), &[param.name.into()]).unwrap()));
        let shape = self.builder.dialect.has(Form::DerivativeShape).then(Vec::new);
        let lambda = Lambda::new(vec![param], vec![F64], body);
        let derivative = Derivative { reverse, shape, args: vec![t], seeds: vec![number(1.0)], lambda };
        self.builder.bind_all("derivative", Op::Derivative(derivative).into()).unwrap()[1].into()
    }

    /// The sizes come first among the parameters, and have no input. Nor has a `unit`.
    fn arguments(&mut self, params: &[Binding], inputs: &[Value], t: Operand) -> Vec<Operand> {
        let mut args = Substitution::default();
        for (param, input) in
            params.iter().rev().filter(|param| param.ty != Type::UNIT).zip(inputs.iter().rev())
        {
            let shape: Vec<Operand> = input.shape.iter().map(|&size| Operand::i64(size as i64)).collect();
            args.extend(
                param.ty.shape().iter().zip(&shape).filter_map(|(it, &size)| Some((it.as_var()?.tag, size))),
            );
            let ty = input.ty.element;
            let elements = input.elements.iter().map(|&bits| self.moved(Scalar::from_bits(ty, bits), t));
            let mut elements: Vec<Operand> = elements.collect();
            if !shape.is_empty() {
                let flat = self.builder.bind("flat", Exp::Array { elements, row: Type::prim(ty) }).unwrap();
                elements = vec![self.bind(self.builder.reshape(flat, shape, false))];
            }
            args.insert(param.name.tag, elements[0]);
        }
        params.iter().map(|param| args.get(&param.name.tag).copied().unwrap_or(Scalar::UNIT.into())).collect()
    }

    fn moved(&mut self, start: Scalar, t: Operand) -> Operand {
        let ty = start.ty();
        if !(self.moves)(ty) {
            return start.into();
        }
        let speed = number(0.5 + self.rng.f64());
        let distance = self.float(BinKind::FMul, t, speed);
        let distance = self.convert(distance, ty);
        let mut sums =
            BinOp::all().filter(|op| matches!(op.kind, BinKind::Add | BinKind::FAdd | BinKind::LogOr));
        self.builder.binary(sums.find(|op| op.ty == ty).unwrap(), start.into(), distance)
    }

    /// Each position has another weight, so that an element in the wrong place shows.
    fn add_elements(&mut self, sum: Operand, value: Operand) -> Operand {
        let weight = number(self.rng.f64());
        self.add_weighted(sum, value, weight)
    }

    fn add_weighted(&mut self, sum: Operand, value: Operand, phase: Operand) -> Operand {
        let ty = self.builder.type_of(value);
        let Some((array, &bound)) = value.as_var().zip(ty.shape().first()) else {
            if ty == Type::UNIT {
                return sum;
            }
            let (value, weight) = (self.convert(value, PrimType::F64), self.cosine(phase));
            let term = self.float(BinKind::FMul, value, weight);
            return self.float(BinKind::FAdd, sum, term);
        };
        let (so_far, index) = (self.builder.binding("sum", F64), self.builder.binding("i", Type::I64));
        let body = self.body(|this| {
            let row = this.bind(Exp::Index(array, Slice::at(&[index.name.into()], ty.shape())));
            let (outer, inner) = (
                this.float(BinKind::FMul, phase, number(7.0)),
                this.convert(index.name.into(), PrimType::F64),
            );
            let phase = this.float(BinKind::FAdd, outer, inner);
            this.add_weighted(so_far.name.into(), row, phase)
        });
        let form = LoopForm::For { index, bound };
        self.bind(Exp::Loop(Box::new(Loop {
            params: vec![so_far],
            inits: vec![sum],
            inits_part: Part::WHOLE,
            form,
            body,
        })))
    }

    fn cosine(&mut self, value: Operand) -> Operand {
        self.bind(Exp::Apply(Box::new(Apply {
            function: BuiltinKind::Cos.at(PrimType::F64).to_string().into(),
            function_part: Part::WHOLE,
            args: vec![Argument { value, starred: false }],
            args_part: Part::WHOLE,
            returns: vec![F64.into()],
            returns_part: Part::WHOLE,
            safe: true,
        })))
    }

    /// To or from `f64`.
    fn convert(&mut self, value: Operand, to: PrimType) -> Operand {
        use ConvKind::*;
        let from = self.builder.type_of(value).as_prim().unwrap();
        let op = [FpConv, SiToFp, FpToSi, BToF, FToB].into_iter().find_map(|kind| kind.between(from, to));
        self.bind(Exp::Conv(op.unwrap(), value))
    }

    fn float(&mut self, kind: BinKind, x: Operand, y: Operand) -> Operand {
        self.builder.binary(kind.at(PrimType::F64), x, y)
    }

    fn bind(&mut self, exp: Exp) -> Operand {
        self.builder.bind("x", exp).unwrap().into()
    }

    fn body(&mut self, result: impl FnOnce(&mut Self) -> Operand) -> Body {
        let outer = self.builder.open();
        let result = result(self);
        Body::new(self.builder.close(outer), [result])
    }
}

fn number(value: f64) -> Operand {
    Scalar::float(PrimType::F64, value).into()
}
