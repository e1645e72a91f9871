//! What one iteration of a nest computes.

use super::{Array, Nests};
use crate::NEEDED;

pub(super) const DEEPEST: usize = 3;

impl Nests {
    pub(super) fn value(&mut self) -> String {
        if self.scope.depth >= DEEPEST {
            return self.leaf();
        }
        self.scope.depth += 1;
        let has_arrays = !self.scope.arrays.is_empty();
        let value = match self.rng.usize(..if has_arrays { 13 } else { 7 }) {
            0 | 1 => self.branch(),
            2 => self.repeat_while(),
            3 => self.awkward_operation(),
            4..=6 | 12 => {
                let (operation, x, y) = (
                    self.rng.choice(["add", "sub", "mul", "min", "max"]).unwrap(),
                    self.value(),
                    self.value(),
                );
                self.arithmetic(operation, &x, &y)
            }
            7 | 8 => self.repeat_for(),
            9 | 10 => self.through_own_array(),
            _ => {
                let call = format!(
                    "apply {}({}, {}) : {{{}}}",
                    self.function.clone().unwrap(),
                    self.value(),
                    self.leaf(),
                    self.ty
                );
                self.scalar(call)
            }
        };
        self.scope.depth -= 1;
        self.scope.values.push(value.clone());
        value
    }

    pub(super) fn leaf(&mut self) -> String {
        let (earlier, array) =
            (self.rng.choice(self.scope.values.clone()), self.scope.arrays.len().checked_sub(1));
        match (earlier, array) {
            (Some(earlier), None) => earlier,
            (Some(earlier), _) if self.rng.usize(..3) == 0 => earlier,
            (_, last) => {
                let position =
                    if self.rng.bool() { last.unwrap() } else { self.rng.usize(..self.scope.arrays.len()) };
                self.element(self.scope.arrays[position].clone())
            }
        }
    }

    /// A number that depends on all indices.
    pub(super) fn noise(&mut self) -> String {
        let mut hash = format!("{}i64", self.rng.u32(..));
        for [index, _] in self.scope.indices.clone() {
            let sum = self.long(format!("add64({hash}, {index})"));
            let product = self.long(format!("mul64({sum}, 6364136223846793005i64)"));
            hash = self.long(format!("ashr64({product}, 29i64)"));
        }
        let small = if self.ty.is_int() { hash } else { self.long(format!("srem64({hash}, 100i64)")) };
        self.converted(&small)
    }

    fn element(&mut self, Array(array, shape): Array) -> String {
        let (indices, certificates): (Vec<String>, Vec<Option<String>>) =
            shape.iter().map(|size| self.index_below(size)).unzip();
        let certificates = certificates.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let certified = if certificates.is_empty() { String::new() } else { format!("#{{{certificates}}} ") };
        self.scalar(format!("{certified}{array}[{}]", indices.join(", ")))
    }

    /// With a certificate, if it may be out of bounds.
    fn index_below(&mut self, size: &str) -> (String, Option<String>) {
        let own = self.scope.indices.iter().rfind(|[_, bound]| bound == size).map(|[index, _]| index.clone());
        let Some(index) = own else {
            let any = self.any_integer();
            return (self.long(format!("smod64({any}, {size})")), None);
        };
        let (offset, last) = (self.rng.i64(-3..=3), self.long(format!("sub64({size}, 1i64)")));
        let moved = self.long(format!("add64({index}, {offset}i64)"));
        let index = match self.rng.usize(..16) {
            0 | 1 => self.long(format!("smod64({moved}, {size})")),
            2 | 3 => {
                let at_most = self.long(format!("smin64({last}, {moved})"));
                self.long(format!("smax64(0i64, {at_most})"))
            }
            4 => {
                let [short, limit] =
                    [&index, &last].map(|it| self.bind("i32", format!("sext i64 {it} to i32")));
                let (is_last, next) = (
                    self.test(format!("eq_i32({short}, {limit})")),
                    self.bind("i32", format!("add32({short}, 1i32)")),
                );
                let chosen =
                    self.bind("i32", format!("if {is_last} then {{{short}}} else {{{next}}} : {{i32}}"));
                self.long(format!("sext i32 {chosen} to i64"))
            }
            5 => self.long(format!("sub64({last}, {index})")),
            6 => {
                // Most such asserts hold. The others fail in several iterations, of which the first must be reported.
                let checked = if self.rng.usize(..8) == 0 { moved } else { index };
                let [low, high] = [format!("sle64(0i64, {checked})"), format!("slt64({checked}, {size})")]
                    .map(|it| self.test(it));
                let both = self.test(format!("logand({low}, {high})"));
                let message = format!("{{\"{NEEDED} at \", {checked} : i64}}");
                return (checked, Some(self.bind("unit", format!("assert({both}, {message})"))));
            }
            _ => index,
        };
        (index, None)
    }

    /// A small one deep in a nest, which would otherwise take too long to interpret.
    fn some_size(&mut self) -> String {
        let is_deep = self.scope.indices.len() >= DEEPEST;
        self.rng.choice(self.scope.sizes.clone()).filter(|_| !is_deep).unwrap_or("4i64".to_owned())
    }

    fn any_integer(&mut self) -> String {
        match (self.rng.choice(self.scope.values.clone()), self.rng.choice(self.scope.indices.clone())) {
            (Some(value), None) => self.truncated(&value),
            (Some(value), _) if self.rng.bool() => self.truncated(&value),
            (_, index) => index.map_or("1i64".to_owned(), |[index, _]| index),
        }
    }

    fn branch(&mut self) -> String {
        let condition = match self.rng.choice(self.scope.indices.clone()).filter(|_| self.rng.bool()) {
            Some([index, size]) => {
                let margin = self.rng.i64(0..3);
                let near_end = self.long(format!("sub64({size}, {margin}i64)"));
                let edge = if self.rng.bool() { near_end } else { format!("{margin}i64") };
                let operands =
                    if self.rng.bool() { format!("{index}, {edge}") } else { format!("{edge}, {index}") };
                let comparison = self.rng.choice(["eq_i64", "slt64", "sle64", "ult64"]).unwrap();
                self.test(format!("{comparison}({operands})"))
            }
            None => {
                let (x, y) = (self.leaf(), self.leaf());
                self.less(&x, &y)
            }
        };
        let (then, otherwise) = (self.body(Self::value), self.body(Self::value));
        let braced = |body: String| if body.starts_with('{') { body } else { format!("{{ {body} }}") };
        self.scalar(format!(
            "if {condition} then {} else {} : {{{}}}",
            braced(then),
            braced(otherwise),
            self.ty
        ))
    }

    /// Its number of iterations is fixed, or differs between neighbours.
    fn repeat_for(&mut self) -> String {
        let (any, size) = (self.any_integer(), self.some_size());
        let bound = match self.rng.usize(..3) {
            0 => self.long(format!("srem64({any}, 5i64)")),
            1 => "3i64".to_owned(),
            _ => size,
        };
        self.count(&bound, |this, so_far, _| {
            let value = this.value();
            (0..this.rng.choice([1, 1, 12]).unwrap())
                .fold(so_far.to_owned(), |x, step| this.arithmetic(["sub", "max"][step % 2], &value, &x))
        })
    }

    /// `next` gets the running value and the counter.
    pub(super) fn count(
        &mut self,
        bound: &str,
        next: impl FnOnce(&mut Self, &str, &str) -> String,
    ) -> String {
        let (ty, so_far, counter) = (self.ty, self.name("s"), self.name("k"));
        let body = self.body(|this| {
            this.scope.indices.push([counter.clone(), bound.to_owned()]);
            next(this, &so_far, &counter)
        });
        let zero = self.converted("0i64");
        self.scalar(format!(
            "loop {{{so_far} : {ty}}} = {{{zero}}} for {counter}:i64 < {bound} do {{ {body} }}"
        ))
    }

    fn repeat_while(&mut self) -> String {
        let (ty, start, any) = (self.ty, self.leaf(), self.any_integer());
        let count = self.long(format!("and64({any}, 7i64)"));
        let starts = self.test(format!("slt64(0i64, {count})"));
        let [goes_on, left, so_far, ended, none, last] =
            ["go", "left", "s", "go", "left", "s"].map(|base| self.name(base));
        let body = self.body(|this| {
            this.scope.values.push(so_far.clone());
            let (value, fewer) = (this.value(), this.long(format!("sub64({left}, 1i64)")));
            format!(
                "{}, {fewer}, {}",
                this.test(format!("slt64(0i64, {fewer})")),
                this.arithmetic("add", &so_far, &value)
            )
        });
        self.text += &format!(
            "let {{{ended} : bool, {none} : i64, {last} : {ty}}} =
               loop {{{goes_on} : bool, {left} : i64, {so_far} : {ty}}} = {{{starts}, {count}, {start}}} while {goes_on} do {{ {body} }}\n"
        );
        last
    }

    fn through_own_array(&mut self) -> String {
        let size = if self.rng.bool() { "5i64".to_owned() } else { self.some_size() };
        let mut array = if self.rng.bool() {
            self.scan(&size)
        } else {
            self.tabulate(std::slice::from_ref(&size), &mut Self::value)
        };
        if self.rng.bool() {
            let (any, value) = (self.any_integer(), self.leaf());
            let index = self.long(format!("smod64({any}, {size})"));
            array.0 = self.bind(&self.type_of(&array.1), format!("{} with [{index}] = {value}", array.0));
        }
        let position = self.element(array.clone());
        self.count(&size, |this, sum, k| {
            let element = this.scalar(format!("{}[{k}]", array.0));
            let scaled = this.arithmetic("mul", &element, &position);
            this.arithmetic("add", sum, &scaled)
        })
    }

    /// A division, or a maths function whose last bits do not show.
    fn awkward_operation(&mut self) -> String {
        let (ty, bits, x, y) = (self.ty, self.ty.bit_width(), self.value(), self.leaf());
        if ty.is_float() {
            let sine = self.scalar(format!("apply sin{bits}({x}) : {{{ty}}}"));
            let least = self.scalar(format!("fmin{bits}({sine}, -2.0{ty})"));
            return self.scalar(format!("fdiv{bits}({y}, {least})"));
        }
        let odd = self.scalar(format!("or{bits}({y}, 1{ty})"));
        let positive = self.scalar(format!("and{bits}({odd}, 63{ty})"));
        let divisor = self.rng.choice([odd, positive, format!("7{ty}"), format!("4{ty}")]).unwrap();
        let operation = self.rng.choice(["sdiv", "smod", "squot", "srem", "udiv", "umod"]).unwrap();
        self.scalar(format!("{operation}{bits}({x}, {divisor})"))
    }

    pub(super) fn arithmetic(&mut self, operation: &str, x: &str, y: &str) -> String {
        let prefix = if self.ty.is_float() {
            "f"
        } else if ["min", "max"].contains(&operation) {
            "s"
        } else {
            ""
        };
        self.scalar(format!("{prefix}{operation}{}({x}, {y})", self.ty.bit_width()))
    }

    pub(super) fn less(&mut self, x: &str, y: &str) -> String {
        self.test(format!(
            "{}{}({x}, {y})",
            if self.ty.is_float() { "lt" } else { "slt" },
            self.ty.bit_width()
        ))
    }

    /// No value is greater.
    pub(super) fn extreme(&self) -> String {
        let ty = self.ty;
        if ty.is_float() { format!("{ty}.inf") } else { format!("{}{ty}", i64::MAX >> (64 - ty.bit_width())) }
    }

    pub(super) fn converted(&mut self, long: &str) -> String {
        self.scalar(format!(
            "{} i64 {long} to {}",
            if self.ty.is_float() { "sitofp" } else { "sext" },
            self.ty
        ))
    }

    fn truncated(&mut self, value: &str) -> String {
        self.long(format!(
            "{} {} {value} to i64",
            if self.ty.is_float() { "fptosi" } else { "sext" },
            self.ty
        ))
    }

    pub(super) fn scalar(&mut self, expression: String) -> String {
        self.bind(self.ty.name(), expression)
    }

    fn long(&mut self, expression: String) -> String {
        self.bind("i64", expression)
    }

    fn test(&mut self, expression: String) -> String {
        self.bind("bool", expression)
    }
}
