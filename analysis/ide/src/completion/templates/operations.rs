//! The template of each operation.

use ir::{Construct, Dialect, Operation, Rep};
use itertools::Itertools;

use super::{SCALAR, has, indent};

const ELEMENT: &str = "%res : $element";
const ARRAY: &str = "%res : [$size]$element";
const SIZE: &str = "%res : i64";
const ACCUMULATOR: &str = "%res : acc($token, [$size], {$element})";
const SEGMENTS: &str = "%total : i64, %sizes : [$size]i64, %flags : [%total]bool, %offsets : [$size]i64, %res : [%total]$element";

const IF: &str = "if $condition\nthen {$then}\nelse {$else}\n: {$type}";
const MATCH: &str = "match {$condition}\ncase {true} -> {$then}\ndefault -> {$else}\n: {$type}";
const LOOP: &str = "loop {%acc : $type} = {$initial}\nfor %i:i64 < $size do {\n  let {%next : $type} =\n    &acc\n  in {%next}\n}";
const GPU: &str = "gpu : {$type} {\n  let {%y : $type} =\n    $initial\n  in {%y}\n}";
const BODY: &str = "\\ {%x : $element}\n  : {$element} ->\n  let {%y : $element} =\n    &x\n  in {%y}";
const IDENTITY: &str = "\\ {%z : $element}\n  : {$element} ->\n  {%z}";
const OPERATOR: &str = "\\ {%a : $element,\n   %b : $element}\n  : {$element} ->\n  let {%c : $element} =\n    $add(%a, %b)\n  in {%c}";
const BUCKET: &str = "\\ {%x : $element}\n  : {i64,\n     $element} ->\n  {$index, &x}";
const SEGMENT: &str = "\\ {%x : $element}\n  : {i64,\n     [?0]$element} ->\n  let {%ys : [`1i64`]$element} =\n    replicate([`1i64`], &x)\n  in {`1i64`, %ys}";
const CHUNK: &str =
    "\\ {%chunk : i64,\n   %acc : $element,\n   %part : [%chunk]$element}\n  : {$element} ->\n  {&acc}";
const ADJOINT: &str = "\\ {%primal : $element,\n   %seed : $element}\n  : {$element} ->\n  {&seed}";
const ACCUMULATE: &str = "\\ {%token : unit,\n   %acc : acc(%token, [$size], {$element})}\n  : {acc(%token, [$size], {$element})} ->\n  let {%next : acc(%token, [$size], {$element})} =\n    update_acc(%acc, {$index}, {$value})\n  in {%next}";

/// What the operation is for, the pattern of a statement with it, and its text. `None` if no keyword starts it.
#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn sketch(
    operation: Operation,
    dialect: Dialect,
    rep: Rep,
) -> Option<(&'static str, &'static str, String)> {
    use {Construct as C, Operation as O};
    let word = operation.keyword()?;
    let with = |construct: Construct, text: &'static str| has(dialect, construct).then_some(text);
    let call = |arguments: &str| format!("{word}({arguments})");
    let stacked = |arguments: &[&str]| call(&indent(&arguments.join(",\n"), word.len() + 1));
    let soac = |rest: &[&str]| stacked(&[&["$size", "{$array}"], rest].concat());
    let screma =
        |rest: &[&str], last: &'static str| soac(&[rest, with(C::LastLambda, last).as_slice()].concat());
    let iota =
        |pattern: &'static str, ty: &str| ("count up", pattern, call(&format!("$size, `0{ty}`, `1{ty}`")));
    let operators = format!("{{{OPERATOR},\n{{$neutral}}}}");
    let kernel = Kernel { dialect, level: if rep.is_gpu() { "thread; ; " } else { "" } };
    Some(match operation {
        O::Value | O::Unary | O::Binary | O::Conversion | O::ArrayLiteral => return None,
        O::Index | O::FlatIndex | O::Update | O::FlatUpdate => return None,
        O::Apply => ("call a function", "%res : `f32`", "apply `sqrt32`(`0.0f32`) : {`f32`}".to_owned()),
        O::If => ("choose by a condition", SCALAR, IF.to_owned()),
        O::Match => ("choose by values", SCALAR, MATCH.to_owned()),
        O::Loop => ("repeat a number of times", SCALAR, LOOP.to_owned()),
        O::Assert => {
            let location = with(C::AssertWithLocation, ", \"unknown location\"").unwrap_or_default();
            (
                "fail unless a condition holds",
                "%res : unit",
                call(&format!("$condition, {{\"`why`\"}}{location}")),
            )
        }
        O::Opaque => ("hide a value from the optimiser", SCALAR, call("$initial")),
        O::Trace => ("print a value", SCALAR, call("\"`label`\", $initial")),
        O::UserParam => ("read a tuning parameter", SIZE, call("`name`, `1i64`")),
        O::Copy => ("copy an array", ARRAY, call("$array")),
        O::Replicate => ("repeat a value", ARRAY, call("[$size], $value")),
        O::Iota8 => iota("%res : [$size]i8", "i8"),
        O::Iota16 => iota("%res : [$size]i16", "i16"),
        O::Iota32 => iota("%res : [$size]i32", "i32"),
        O::Iota64 => iota("%res : [$size]i64", "i64"),
        O::Scratch => ("make an array without values", ARRAY, call("$element, $size")),
        O::Concat => ("join arrays", ARRAY, "concat@`0`($size, $array)".to_owned()),
        O::Reshape => {
            let splices = with(C::Splices, "$array, (0::1=>[`1i64`][$size]; [`1i64`][$size])");
            (
                "change the shape",
                "%res : [`1i64`][$size]$element",
                call(splices.unwrap_or("[`1i64`][$size], $array")),
            )
        }
        O::Coerce => ("rename the sizes", ARRAY, call("[$size], $array")),
        O::Rearrange | O::Manifest => {
            let meaning =
                if operation == O::Manifest { "copy into another layout" } else { "permute the dimensions" };
            (meaning, ARRAY, call(with(C::PermutationLast, "$array, (`0`)").unwrap_or("(`0`), $array")))
        }
        O::WithAcc => {
            ("write through an accumulator", ARRAY, stacked(&["{([$size], {$destination})}", ACCUMULATE]))
        }
        O::UpdateAcc | O::UpdateAccUnsafe => {
            ("write to an accumulator", ACCUMULATOR, call("$accumulator, {$index}, {$value}"))
        }
        O::Map => ("compute each element", ARRAY, screma(&[BODY], IDENTITY)),
        O::Redomap => ("map and reduce", ELEMENT, screma(&[BODY, &operators], "nilFn")),
        O::Scanomap => ("map and scan", ARRAY, screma(&[BODY, &operators], IDENTITY)),
        O::Screma => ("map, scan and reduce", ARRAY, screma(&[BODY, &operators, "{}"], IDENTITY)),
        O::Hist => {
            let histogram = format!("{{[$size], 1i64, {{$destination}},\n{{$neutral}},\n{OPERATOR}}}");
            ("combine values in bins", ARRAY, soac(&[&histogram, BUCKET]))
        }
        O::Scatter => ("write at indices", ARRAY, soac(&["([$size], 1, $destination)", BUCKET])),
        O::Stream => ("fold over chunks", ELEMENT, soac(&["{$neutral}", CHUNK])),
        O::FlatMap => ("map to arrays and join them", SEGMENTS, soac(&[SEGMENT])),
        O::Vjp | O::Jvp => {
            let arguments =
                [with(C::DerivativeWithShape, "").as_slice(), &["{$value}", "{$neutral}", BODY]].concat();
            ("differentiate", "%res : $element, %derivative : $element", stacked(&arguments))
        }
        O::WithVjp => ("give a function its own derivative", ELEMENT, stacked(&["{$value}", BODY, ADJOINT])),
        O::SegMap => ("compute each element in a kernel", ARRAY, kernel.map(["%i", "%flat", "%y"])),
        O::SegRed => ("reduce in a kernel", ELEMENT, kernel.combining(word, "{$neutral}", false)),
        O::SegScan => {
            let scan = kernel.combining(word, "{$neutral}", false);
            (
                "scan in a kernel",
                ARRAY,
                [&*scan].into_iter().chain(with(C::ScanWithLambda, IDENTITY)).join("\n"),
            )
        }
        O::SegHist => {
            let bins = "[$size], 1i64, {$destination}, {$neutral}";
            ("combine values in bins, in a kernel", ARRAY, kernel.combining(word, bins, true))
        }
        O::Par => {
            let [parallel, sequential] =
                [["%i", "%flat", "%y"], ["%j", "%id", "%z"]].map(|names| indent(&kernel.map(names), 2));
            (
                "offer two versions of a kernel",
                ARRAY,
                format!("par {{\n  {parallel}\n}}\nseq {{\n  {sequential}\n}}"),
            )
        }
        O::Gpu => ("run in one thread of the GPU", "%res : [1i64]$type", GPU.to_owned()),
        O::GetSize => ("read a tunable size", SIZE, call("`name`, `thread_block_size`")),
        O::GetSizeMax => ("read a limit of the device", SIZE, call("`thread_block_size`")),
        O::CmpSize => {
            ("compare with a threshold", "%res : bool", call("`name`, threshold(def, )") + " <= $size")
        }
        O::CalcNumBlocks => ("choose a number of blocks", SIZE, call("$size, `name`, `256i64`")),
        O::Alloc => ("allocate a block", "%res : mem", call("`8i64`")),
        O::EnsureDirect => ("lay an array out in rows", ARRAY, call("$array")),
    })
}

struct Kernel {
    dialect: Dialect,
    level: &'static str,
}

impl Kernel {
    fn map(&self, [index, flat, result]: [&str; 3]) -> String {
        format!("segmap({})\n({index} < $size) (~{flat}) {}", self.level, body(result, false))
    }

    /// `start` is what comes before the shape of the operator.
    fn combining(&self, word: &str, start: &str, has_index: bool) -> String {
        let (operator, body) = (format!("({start},\n,\n{OPERATOR})"), body("%y", has_index));
        let rest = if has(self.dialect, Construct::OperatorsAfterBody) {
            [body, operator]
        } else {
            [operator, body]
        };
        format!("{word}({})\n(%i < $size) (~%flat)\n{}", self.level, rest.join("\n"))
    }
}

fn body(result: &str, has_index: bool) -> String {
    let (index_type, index) = if has_index { ("i64, ", "returns $index, ") } else { ("", "") };
    format!(
        ": {{{index_type}$element}} {{\n  let {{{result} : $element}} =\n    $value\n  return {{{index}returns {result}}}\n}}"
    )
}
