//! What each keyword and attribute means. The meaning of an operation is in its row of the table.

use ir::Operation;

use super::scalars;

/// Markdown for a keyword, an operation or a built-in function.
pub(crate) fn describe(word: &str) -> Option<String> {
    let groups = [structure, modifiers, kernels, sizes];
    let meaning =
        operation(word).map(Operation::meaning).or_else(|| groups.iter().find_map(|group| group(word)));
    meaning.map(str::to_owned).or_else(|| scalars::describe(word))
}

/// The one that this word starts, or is a later word of.
fn operation(word: &str) -> Option<Operation> {
    match word {
        "then" | "else" => Some(Operation::If),
        "case" | "default" => Some(Operation::Match),
        "do" => Some(Operation::Loop),
        "seq" => Some(Operation::Par),
        "with" => Some(Operation::Update),
        _ => Operation::from_keyword(word),
    }
}

/// Attributes are apart, since some share their name with an operation.
pub(crate) fn describe_attribute(name: &str) -> Option<&'static str> {
    Some(match name {
        "inline" => "Asks that every call be inlined.",
        "noinline" => "Keeps calls from being inlined.",
        "unroll" => "Asks for one copy of the loop's body per iteration. The count must be a constant.",
        "unsafe" => "Leaves out run-time checks, such as those of bounds.",
        "warn" | "safety_checks" => "Asks the compiler for a warning if a run-time check remains here.",
        "sequential" => "Runs this, and all that is nested in it, without parallelism.",
        "sequential_outer" => "Makes this level a loop. What is nested in it may stay parallel.",
        "sequential_inner" => "Keeps this level parallel, and makes loops of what is nested in it.",
        "flattening" | "incremental_flattening" => "Limits the versions that are made of nested parallelism.",
        "no_outer" => "Leaves out the version in which only the outer level is parallel.",
        "no_intra" => "Leaves out the version that gives each iteration a thread block.",
        "only_intra" => "Makes just the version that gives each iteration a thread block.",
        "only_inner" => "Makes just the version in which the inner levels are parallel too.",
        "sequentialise_nonuniform" => "Makes loops of inner levels whose size differs between iterations.",
        "blank" => "Any value of the right type will do here.",
        "scratch" => "Any value of the right type will do here, and an array need not be initialised.",
        _ => return None,
    })
}

fn structure(word: &str) -> Option<&'static str> {
    Some(match word {
        "let" => {
            "Binds the results of an expression. A variable is its tag, so `a_5` and `b_5` are the same, and a \
             function may bind a tag only once. At the top level it binds constants, which every function sees."
        }
        "in" => "Gives the results of a body.",
        "fun" => {
            "Defines a function. It may consume the parameters whose type has a `*`. In a result type, `?0` is \
             the size or memory block that result 0 gives."
        }
        "entry" => {
            "Defines a function that can be called from outside. The header has its source-level types, and \
             alone says which integers are unsigned. No assert checks the sizes of its arguments."
        }
        "name_source" => {
            "The first tag that the compiler gives to a new variable. Unless it is above every tag in the \
             file, later passes capture names."
        }
        "types" => "Lists the source-level types that the headers of entry points mention.",
        "type" => "Defines a source-level type by the flat values that stand for it.",
        "record" => "A record or tuple, which is passed as the values of its fields, in order.",
        "sum" => {
            "A sum type, which is passed as a tag and the payloads. Variants may share a payload's value."
        }
        "array" => "An array of a source-level type, which is passed as one array for each flat value.",
        "record_array" => "An array of records, which is passed as an array for each field.",
        "mem" => "The type of a memory block. An array's type says which block it is in, and where.",
        "offset" | "strides" | "shape" => {
            "Says where the array is in its block: element `[i, j]` is at `offset + i * strides[0] + j * \
             strides[1]`, counted in elements. A stride may be negative."
        }
        "acc" => "The type of an accumulator: write-only access to the arrays of a `with_acc`.",
        "*" => "Marks what may be consumed. Once it is, neither it nor any alias of it may be used.",
        _ => return None,
    })
}

fn modifiers(word: &str) -> Option<&'static str> {
    Some(match word {
        "_" => "Matches any value.",
        "<equiv>" => "The branches compute the same in different ways, so either may be taken.",
        "<fallback>" => "The first branch is the real one. The other is only there to avoid a failure.",
        "<unsafe>" => "The function loses its asserts when it is inlined here.",
        "for" => "Counts from 0 up to the bound, which is left out.",
        "while" => "Goes on while this variable is true. It is tested before each iteration.",
        "with?" | "?" => {
            "Writes into an array in place, and consumes it. A write out of bounds does nothing."
        }
        "commutative" => "Promises that the operands of the operator may be swapped. Nothing checks this.",
        "nilFn" => "The lambda without parameters or results.",
        _ => return None,
    })
}

fn kernels(word: &str) -> Option<&'static str> {
    Some(match word {
        "thread" => "Each index of the space gets a GPU thread.",
        "block" => "Each index of the space gets a thread block, whose threads run the kernels in the body.",
        "inblock" => "The threads of the enclosing block share the indices of the space.",
        "virtualise" => "The grid may be smaller than the space, and then takes several turns to cover it.",
        "full" => "The space fits the threads exactly. The dimensions in brackets are run as loops.",
        "grid=" => "The number of thread blocks.",
        "blocksize=" => "The number of threads in each block.",
        "return" => "Gives the results of a kernel's body.",
        "returns" => "The value goes to this thread's or block's own index in the result.",
        "private" => "Only the thread that made this result reads it, so it may stay in registers.",
        "tile" => {
            "The array is this block's tile of the result. Each dimension has the whole size and the tile's."
        }
        "blkreg_tile" => {
            "The array is this block's tile of the result, made of a register tile for each thread. Each \
             dimension has the whole size, the block tile's and the register tile's."
        }
        _ => return None,
    })
}

fn sizes(word: &str) -> Option<&'static str> {
    Some(match word {
        "threshold" => {
            "A size that picks between versions of the code. It has its default, and then the thresholds that \
             lead here, each with `!` if its comparison failed."
        }
        "def" => "The threshold has no default of its own.",
        "bespoke" => "A size of no standard class, with its name and its default.",
        "thread_block_size" => "The class of sizes that count the threads in a block.",
        "grid_size" => "The class of sizes that count thread blocks.",
        "tile_size" => "The class of sizes that give the side of a block's tile.",
        "reg_tile_size" => "The class of sizes that give the side of a thread's tile, which is in registers.",
        "shared_memory" => "The bytes of shared memory that a block may use.",
        "registers" => "The number of registers that a block may use.",
        "cache" => "The bytes of the device's cache.",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use syntax::{Parse, SyntaxKind as K};

    use super::*;

    #[test]
    fn every_operation_in_the_examples_is_described() {
        for text in [
            include_str!("../../../../examples/5-run.fut_soacs"),
            include_str!("../../../../examples/7-flattening.fut_soacs"),
            include_str!("../../../../examples/8-fusion.fut_soacs"),
        ] {
            let parse = Parse::new(text.to_owned());
            for token in parse.root().tokens().filter(|it| matches!(it.kind(), K::OpName | K::Keyword)) {
                assert!(describe(token.text()).is_some(), "{}", token.text());
            }
        }
        assert_eq!(describe("add33"), None);
    }
}
