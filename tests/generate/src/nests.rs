//! Programs for the passes on loops: stencils, products, records and maps with loops and arrays inside, at sizes that fill
//! several vectors. They are written as text, with names that the program of no other seed has.

mod values;

use eval::Value;
use fastrand::Rng;
use ir::{PrimType, ValueType};

use crate::{RUNS, Sample, TAGS_PER_SEED};

/// Around the edges of a stencil, a tile, and one or several strips of lanes.
const SIZES: [u64; 14] = [1, 2, 3, 5, 8, 15, 16, 17, 19, 32, 33, 47, 66, 70];

/// The entry point takes two sizes.
pub fn nest_sample(seed: u64) -> Sample {
    let mut rng = Rng::with_seed(seed);
    let ty = rng
        .choice([PrimType::I8, PrimType::I16, PrimType::I32, PrimType::I64, PrimType::F32, PrimType::F64])
        .unwrap();
    let mut size = || Value {
        ty: ValueType { element: PrimType::I64, unsigned: false, rank: 0 },
        shape: Vec::new(),
        elements: vec![rng.choice(SIZES).unwrap()],
    };
    let inputs = (0..RUNS).map(|_| vec![size(), size()]).collect();
    let entry = format!("seed{seed}");
    let text = Nests { rng, ty, last_tag: seed * TAGS_PER_SEED, ..Nests::default() }.program(&entry);
    let parse = syntax::Parse::new(text);
    assert_eq!(parse.errors(), [], "seed {seed}");
    Sample { program: lower::Lowered::new(&parse, None).program.clone(), entry, inputs }
}

/// A variable with its sizes.
#[derive(Clone)]
struct Array(String, Vec<String>);

struct Nests {
    rng: Rng,
    /// Of all elements and values.
    ty: PrimType,
    last_tag: u64,
    /// The statements of the body that is being written.
    text: String,
    scope: Scope,
    /// A function of two values, once there is one.
    function: Option<String>,
}

#[derive(Clone, Default)]
struct Scope {
    sizes: Vec<String>,
    values: Vec<String>,
    /// Each with the size that it is below.
    indices: Vec<[String; 2]>,
    arrays: Vec<Array>,
    depth: usize,
}

impl Default for Nests {
    fn default() -> Nests {
        let (last_tag, text, scope, function) = Default::default();
        Nests { rng: Rng::with_seed(0), ty: PrimType::I64, last_tag, text, scope, function }
    }
}

impl Nests {
    fn program(mut self, entry: &str) -> String {
        let (ty, [x, y, n, m]) = (self.ty, ["x", "y", "n", "m"].map(|base| self.name(base)));
        let function = self.body(|this| {
            this.scope.values = vec![x.clone(), y.clone()];
            this.scope.depth = values::DEEPEST - 1;
            this.value()
        });
        self.function = Some(format!("{entry}_mix"));
        let mut results = Vec::new();
        let body = self.body(|this| {
            this.scope.sizes = vec![n.clone(), m.clone()];
            for shape in [vec![&n, &m], vec![&m, &n], vec![&n], vec![&m]] {
                let data = this.tabulate(&shape.into_iter().cloned().collect::<Vec<_>>(), &mut Self::noise);
                let opaque = this.bind(&this.type_of(&data.1), format!("opaque({})", data.0));
                this.scope.arrays.push(Array(opaque, data.1));
            }
            results = (0..2).map(|_| this.nest(&n, &m)).collect();
            results.iter().map(|it| &*it.0).collect::<Vec<_>>().join(", ")
        });
        let list = |of: &dyn Fn(&Array) -> String| results.iter().map(of).collect::<Vec<_>>().join(", ");
        let (outputs, returns) =
            (list(&|it| "[]".repeat(it.1.len()) + ty.name()), list(&|it| self.type_of(&it.1)));
        format!(
            "#[noinline] fun {entry}_mix ({x} : {ty}, {y} : {ty}) : {{{ty}}} = {{ {function} }}\n\
             entry(\"{entry}\", {{n: i64, m: i64}}, {{{outputs}}}) entry_{entry} ({n} : i64, {m} : i64) : {{{returns}}} = {{ {body} }}"
        )
    }

    fn nest(&mut self, n: &str, m: &str) -> Array {
        let (square, matrix) = (vec![n.to_owned(); 2], [n, m].map(String::from));
        match self.rng.usize(..9) {
            0 => self.tabulate(&square, &mut |this| this.product(m)),
            1 => {
                let transposed = self
                    .bind(&self.type_of(&matrix), format!("rearrange({}, (1, 0))", self.scope.arrays[1].0));
                Array(self.bind(&self.type_of(&matrix), format!("copy({transposed})")), matrix.into())
            }
            2 => self.fields(m),
            3 => self.record(m),
            4 => self.scan(m),
            5 => {
                let Array(original, shape) = self.scope.arrays[3].clone();
                let copy = self.bind(&self.type_of(&shape), format!("copy({original})"));
                self.scope.arrays.push(Array(copy, shape.clone()));
                self.tabulate(&shape, &mut Self::value)
            }
            _ => self.tabulate(&matrix, &mut Self::value),
        }
    }

    /// An element of a product of matrices, of which the second may be transposed.
    fn product(&mut self, m: &str) -> String {
        let ([row, _], [column, _]) = (self.scope.indices[0].clone(), self.scope.indices[1].clone());
        let (first, second) = (self.scope.arrays[0].0.clone(), self.scope.arrays[1].0.clone());
        self.count(m, |this, sum, k| {
            let other = if this.rng.bool() {
                format!("{second}[{k}, {column}]")
            } else {
                format!("{first}[{column}, {k}]")
            };
            let [x, y] = [format!("{first}[{row}, {k}]"), other].map(|element| this.scalar(element));
            let product = this.arithmetic("mul", &x, &y);
            this.arithmetic("add", sum, &product)
        })
    }

    /// Makes short rows, and then turns each around.
    fn fields(&mut self, m: &str) -> Array {
        let count = self.rng.choice([2, 3, 4, 8]).unwrap();
        let shape = vec![m.to_owned(), format!("{count}i64")];
        let rows = |this: &mut Self, field: &mut dyn FnMut(&mut Self, usize) -> String| {
            this.map(&shape, |this| {
                let fields: Vec<String> = (0..count).map(|position| field(this, position)).collect();
                this.bind(&this.type_of(&shape[1..]), format!("[{}] : []{}", fields.join(", "), this.ty))
            })
        };
        let first = rows(self, &mut |this, _| this.leaf());
        let first = self.bind(&self.type_of(&shape), format!("opaque({})", first.0));
        rows(self, &mut |this, position| {
            let field =
                this.scalar(format!("{first}[{}, {}i64]", this.scope.indices[0][0], count - 1 - position));
            let other = this.leaf();
            this.arithmetic("add", &field, &other)
        })
    }

    /// The best value, beside its position or not. Each is then given as an array.
    fn record(&mut self, m: &str) -> Array {
        let (ty, [a, i, b, j, best, at]) =
            (self.ty, ["a", "i", "b", "j", "best", "at"].map(|base| self.name(base)));
        let (iota, index, worst) = (self.iota(m), self.name("i"), self.extreme());
        let (values, has_position) = (self.scope.arrays[3].0.clone(), self.rng.bool());
        let map = self.body(|this| format!("{}, {index}", this.scalar(format!("{values}[{index}]"))));
        let operator = self.body(|this| {
            if !has_position {
                return format!("{}, {i}", this.arithmetic("min", &a, &b));
            }
            let (is_new, [x, k]) = (this.less(&b, &a), ["x", "k"].map(|base| this.name(base)));
            this.text += &format!("let {{{x} : {ty}, {k} : i64}} = if {is_new} then {{{b}, {j}}} else {{{a}, {i}}} : {{{ty}, i64}}\n");
            format!("{x}, {k}")
        });
        self.text += &format!(
            "let {{{best} : {ty}, {at} : i64}} = redomap({m}, {{{iota}}}, \\ {{{index} : i64}} : {{{ty}, i64}} -> {map},
               {{\\ {{{a} : {ty}, {i} : i64, {b} : {ty}, {j} : i64}} : {{{ty}, i64}} -> {operator}, {{{worst}, 0i64}}}})\n"
        );
        let (position, shape) = (self.converted(&at), vec!["2i64".to_owned()]);
        Array(self.bind(&self.type_of(&shape), format!("[{best}, {position}] : []{ty}")), shape)
    }

    fn scan(&mut self, size: &str) -> Array {
        let (ty, [a, b], iota) = (self.ty, ["a", "b"].map(|base| self.name(base)), self.iota(size));
        // A sum of floats would depend on the number of threads.
        let (operation, neutral) =
            if ty.is_int() { ("add", format!("0{ty}")) } else { ("min", format!("{ty}.nan")) };
        let (map, operator) =
            (self.lambda(size, "", Self::value), self.body(|this| this.arithmetic(operation, &a, &b)));
        let scan = format!(
            "scanomap({size}, {{{iota}}}, {map}, {{\\ {{{a} : {ty}, {b} : {ty}}} : {{{ty}}} -> {operator}, {{{neutral}}}}})"
        );
        Array(self.bind(&format!("[{size}]{ty}"), scan), vec![size.to_owned()])
    }

    fn tabulate(&mut self, shape: &[String], element: &mut dyn FnMut(&mut Self) -> String) -> Array {
        self.map(
            shape,
            |this| if shape.len() == 1 { element(this) } else { this.tabulate(&shape[1..], element).0 },
        )
    }

    fn map(&mut self, shape: &[String], row: impl FnOnce(&mut Self) -> String) -> Array {
        let (iota, inner) =
            (self.iota(&shape[0]), shape[1..].iter().map(|size| format!("[{size}]")).collect::<String>());
        let map = format!("map({}, {{{iota}}}, {})", shape[0], self.lambda(&shape[0], &inner, row));
        Array(self.bind(&self.type_of(shape), map), shape.to_vec())
    }

    /// Of an index below the size.
    fn lambda(&mut self, size: &str, result_shape: &str, result: impl FnOnce(&mut Self) -> String) -> String {
        let index = self.name("i");
        let body = self.body(|this| {
            this.scope.indices.push([index.clone(), size.to_owned()]);
            result(this)
        });
        format!("\\ {{{index} : i64}} : {{{result_shape}{}}} -> {body}", self.ty)
    }

    fn iota(&mut self, size: &str) -> String {
        self.bind(&format!("[{size}]i64"), format!("iota64({size}, 0i64, 1i64)"))
    }

    /// Statements and results, without braces around them.
    fn body(&mut self, results: impl FnOnce(&mut Self) -> String) -> String {
        let outer = (std::mem::take(&mut self.text), self.scope.clone());
        let results = results(self);
        let statements = std::mem::replace(&mut self.text, outer.0);
        self.scope = outer.1;
        if statements.is_empty() { format!("{{{results}}}") } else { format!("{statements}in {{{results}}}") }
    }

    fn bind(&mut self, ty: &str, expression: String) -> String {
        let name = self.name("v");
        self.text += &format!("let {{{name} : {ty}}} = {expression}\n");
        name
    }

    fn name(&mut self, base: &str) -> String {
        self.last_tag += 1;
        format!("{base}_{}", self.last_tag)
    }

    fn type_of(&self, shape: &[String]) -> String {
        shape.iter().map(|size| format!("[{size}]")).collect::<String>() + self.ty.name()
    }
}
