//! Reads an expression, finds its variables and checks its types.
//!
//! ```text
//! xs_3[i_4 + 1, 0] * 2 < sqrt32(y) && !done_7
//! ```

use ir::prim::{BinKind, ConvKind, UnKind};
use ir::{BinOp, Builtin, PrimType, Scalar, UnOp};

use super::Expression;
use crate::debug::{Refusal, Stops};
use crate::step::ScalarOp;

const MOST_PARTS: usize = 200;

/// From the loosest to the tightest.
const INFIX: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["|", "^", "&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

struct Parser<'a> {
    rest: &'a str,
    stops: &'a Stops,
    scope: Option<usize>,
    /// The operations and brackets so far, which bound the depth of the tree.
    size: usize,
}

enum Term<'a> {
    Typed(Expression),
    /// A number without a suffix, which takes the type of what it meets.
    Number {
        digits: &'a str,
        sign: i8,
    },
}

impl Term<'_> {
    /// False for an integer that this type would wrap.
    fn fits(&self, ty: PrimType) -> bool {
        let &Term::Number { digits, sign } = self else { return true };
        digits
            .parse::<i64>()
            .map(|it| it * i64::from(sign))
            .ok()
            .is_none_or(|it| Scalar::int(ty, it).to_i64() == it)
    }
}

type Parsed<T> = Result<T, Refusal>;

impl Expression {
    pub(in crate::debug) fn parse(text: &str, stops: &Stops, scope: Option<usize>) -> Parsed<Expression> {
        let mut parser = Parser { rest: text.trim_start(), stops, scope, size: 0 };
        let term = parser.infix(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator"));
        }
        match term {
            Term::Typed(expression) => Ok(expression),
            number => parser.cast(parser.type_of(&number)?, number),
        }
    }

    pub(in crate::debug) fn condition(text: &str, stops: &Stops, scope: Option<usize>) -> Parsed<Expression> {
        let expression = Term::Typed(Expression::parse(text, stops, scope)?);
        Parser { rest: "", stops, scope, size: 0 }.cast(PrimType::Bool, expression)
    }
}

impl<'a> Parser<'a> {
    fn infix(&mut self, level: usize) -> Parsed<Term<'a>> {
        let Some(signs) = INFIX.get(level) else { return self.prefix() };
        let mut left = self.infix(level + 1)?;
        while let Some(sign) = self.next_sign().filter(|sign| signs.contains(sign)) {
            self.take(sign);
            self.grow()?;
            let right = self.infix(level + 1)?;
            left = Term::Typed(self.binary(sign, left, right)?);
        }
        Ok(left)
    }

    fn next_sign(&self) -> Option<&'static str> {
        INFIX
            .iter()
            .copied()
            .flatten()
            .copied()
            .filter(|sign| self.rest.starts_with(sign))
            .max_by_key(|sign| sign.len())
    }

    fn prefix(&mut self) -> Parsed<Term<'a>> {
        self.grow()?;
        if let Some(variable) = self.variable()? {
            return Ok(Term::Typed(variable));
        }
        if self.take("(") {
            let inside = self.infix(0)?;
            return if self.take(")") { Ok(inside) } else { Err(self.expected("`)`")) };
        }
        let is_not = self.take("!");
        if !is_not && !self.take("-") {
            return self.word();
        }
        match self.prefix()? {
            Term::Number { digits, sign } if !is_not => Ok(Term::Number { digits, sign: -sign }),
            operand => {
                let ty = if is_not { PrimType::Bool } else { self.type_of(&operand)? };
                Ok(Term::Typed(Expression::Operation(
                    ScalarOp::Unary(UnKind::Neg.at(ty)),
                    vec![self.cast(ty, operand)?],
                )))
            }
        }
    }

    /// Names may hold signs, as `+_rhs_12` does, so the longest one in scope wins. A tag may be left out, or the start of a name.
    fn variable(&mut self) -> Parsed<Option<Expression>> {
        let ends_word = |len: usize| !self.rest[len..].starts_with(is_word_char);
        let spelling = |name: ir::Name| {
            let after_base = self.rest.strip_prefix(name.base.as_str())?;
            let after_tag = after_base.strip_prefix(&format!("_{}", name.tag.0));
            let is_plain =
                name.base.as_str().starts_with(char::is_alphabetic) && !after_base.starts_with('(');
            let rest = after_tag.or(is_plain.then_some(after_base))?;
            Some(self.rest.len() - rest.len()).filter(|&len| ends_word(len))
        };
        let by_name =
            self.stops.binders(self.scope).filter_map(|(link, it)| Some((spelling(it.name)?, link))).max();
        let by_tag = || {
            let word = self.next_word();
            let tag = ir::Tag(word.rsplit_once('_')?.1.parse().ok()?);
            let mut binders = self.stops.binders(self.scope);
            binders
                .find(|(_, it)| it.name.tag == tag && it.name.to_string().ends_with(word))
                .map(|(link, _)| (word.len(), link))
        };
        let Some((len, link)) = by_name.or_else(by_tag) else { return Ok(None) };
        self.rest = self.rest[len..].trim_start();
        let mut indices = Vec::new();
        while self.take("[") {
            for index in self.list("]")? {
                indices.push(self.index(index)?);
            }
        }
        let binder = self.stops.binder(link);
        if indices.len() > binder.ty.rank() {
            return Err(Refusal(format!(
                "`{}` has rank {}, so it takes no more indices",
                binder.name,
                binder.ty.rank()
            )));
        }
        Ok(Some(Expression::Variable(link, indices)))
    }

    fn index(&self, index: Term<'a>) -> Parsed<Expression> {
        if self.type_of(&index)?.is_int() {
            self.cast(PrimType::I64, index)
        } else {
            Err(Refusal("an index must be an integer".to_owned()))
        }
    }

    /// A constant, or an operation under its name in the IR.
    fn word(&mut self) -> Parsed<Term<'a>> {
        let word = self.next_word();
        if word.is_empty() {
            return Err(self.expected("a value"));
        }
        self.take(word);
        if let Some(value) = Scalar::from_literal(word) {
            return Ok(Term::Typed(Expression::Constant(value)));
        }
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(Term::Number { digits: word, sign: 1 });
        }
        let (op, types) = match (BinOp::from_name(word), UnOp::from_name(word), Builtin::from_name(word)) {
            _ if !self.take("(") => {
                return Err(Refusal(format!("there is no scalar or array `{word}` here")));
            }
            (Some(op), ..) => (ScalarOp::Binary(op), vec![op.ty; 2]),
            (_, Some(op), _) => (ScalarOp::Unary(op), vec![op.ty]),
            (.., Some(op)) => (ScalarOp::Builtin(op), op.param_types()),
            _ => return Err(Refusal(format!("`{word}` is no scalar operation"))),
        };
        let arguments = self.list(")")?;
        if arguments.len() != types.len() {
            return Err(Refusal(format!("`{word}` takes {}, and got {}", types.len(), arguments.len())));
        }
        let operands = types.into_iter().zip(arguments).map(|(ty, argument)| self.cast(ty, argument));
        Ok(Term::Typed(Expression::Operation(op, operands.collect::<Parsed<_>>()?)))
    }

    fn next_word(&self) -> &'a str {
        let is_number = self.rest.starts_with(|c: char| c.is_ascii_digit());
        let is_exponent_sign =
            |at: usize, c: char| is_number && "+-".contains(c) && self.rest[..at].ends_with(['e', 'E']);
        let end = self.rest.char_indices().find(|&(at, c)| !is_word_char(c) && !is_exponent_sign(at, c));
        &self.rest[..end.map_or(self.rest.len(), |(at, _)| at)]
    }

    fn list(&mut self, closer: &str) -> Parsed<Vec<Term<'a>>> {
        let mut terms = vec![self.infix(0)?];
        while self.take(",") {
            terms.push(self.infix(0)?);
        }
        if self.take(closer) { Ok(terms) } else { Err(self.expected(&format!("`{closer}`"))) }
    }

    fn binary(&self, sign: &str, left: Term<'a>, right: Term<'a>) -> Parsed<Expression> {
        use BinKind::*;
        let types = [self.type_of(&left)?, self.type_of(&right)?];
        let rank = |(term, ty): &(&Term<'_>, PrimType)| {
            (ty.is_float(), matches!(term, Term::Typed(_)), ty.bit_width())
        };
        let (_, ty) =
            [(&left, types[0]), (&right, types[1])].into_iter().max_by_key(rank).expect("there are two");
        let ty = if ty.is_int() && !(left.fits(ty) && right.fits(ty)) { PrimType::I64 } else { ty };
        let kinds: &[BinKind] = match sign {
            "+" => &[Add, FAdd],
            "-" => &[Sub, FSub],
            "*" => &[Mul, FMul],
            "/" => &[SDiv, FDiv],
            "%" => &[SMod, FMod],
            "<" | ">" => &[SLt, FLt],
            "<=" | ">=" => &[SLe, FLe],
            "&" => &[And],
            "|" => &[Or],
            "^" => &[Xor],
            "<<" => &[Shl],
            ">>" => &[AShr],
            "&&" => &[LogAnd],
            "||" => &[LogOr],
            _ => &[Eq],
        };
        let op = BinOp::all().find(|op| op.ty == ty && kinds.contains(&op.kind));
        let op = op.ok_or_else(|| Refusal(format!("`{sign}` does not apply to {ty}")))?;
        let mut operands = vec![self.cast(ty, left)?, self.cast(ty, right)?];
        if matches!(sign, ">" | ">=") {
            operands.reverse();
        }
        let result = Expression::Operation(ScalarOp::Binary(op), operands);
        Ok(if sign == "!=" {
            Expression::Operation(ScalarOp::Unary(UnKind::Neg.at(PrimType::Bool)), vec![result])
        } else {
            result
        })
    }

    fn type_of(&self, term: &Term<'_>) -> Parsed<PrimType> {
        match term {
            Term::Number { digits, .. } => {
                Ok(if digits.parse::<i64>().is_ok() { PrimType::I64 } else { PrimType::F64 })
            }
            Term::Typed(Expression::Variable(link, indices))
                if indices.len() < self.stops.binder(*link).ty.rank() =>
            {
                Err(Refusal(format!(
                    "`{}` needs an index for each dimension here",
                    self.stops.binder(*link).name
                )))
            }
            Term::Typed(expression) => Ok(expression.element(self.stops)),
        }
    }

    /// Integers are taken as signed. They widen, and become floats, as needed.
    fn cast(&self, to: PrimType, term: Term<'_>) -> Parsed<Expression> {
        let from = self.type_of(&term)?;
        let mismatch = || Refusal(format!("expected {to}, found {from}"));
        match term {
            Term::Number { digits, sign } => {
                let integer = digits
                    .parse::<i64>()
                    .ok()
                    .filter(|_| to.is_int())
                    .map(|it| Scalar::int(to, it * i64::from(sign)));
                let value: f64 = digits.parse().map_err(|_| Refusal(format!("`{digits}` is no number")))?;
                let float = || to.is_float().then(|| Scalar::float(to, f64::from(sign) * value));
                integer.or_else(float).map(Expression::Constant).ok_or_else(mismatch)
            }
            Term::Typed(expression) if from == to => Ok(expression),
            Term::Typed(expression) => {
                let conversion = [ConvKind::SExt, ConvKind::SiToFp, ConvKind::FpConv]
                    .into_iter()
                    .find_map(|kind| kind.between(from, to));
                Ok(Expression::Operation(
                    ScalarOp::Convert(conversion.ok_or_else(mismatch)?),
                    vec![expression],
                ))
            }
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn grow(&mut self) -> Parsed<()> {
        self.size += 1;
        if self.size > MOST_PARTS { Err(Refusal("the expression is too long".to_owned())) } else { Ok(()) }
    }

    fn expected(&self, what: &str) -> Refusal {
        Refusal(match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest:.20}`"),
        })
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || "_'.".contains(c)
}
