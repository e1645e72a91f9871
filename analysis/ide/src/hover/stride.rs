//! Hover on an access in a GPU kernel: how far apart the elements are that neighbouring threads touch.

mod polynomial;
#[cfg(test)]
mod tests;
mod threads;
mod variance;

use ir::traverse::for_each_body;
use ir::*;
use lower::Located;
use syntax::TextRange;

use self::threads::Threads;
use crate::markdown::inline_code;

/// A read or write of one element.
struct Access<'a> {
    array: Name,
    indices: Vec<Operand>,
    kernel: &'a Kernel,
}

/// `path` leads from the root to the statement that holds the hovered range.
pub(super) fn describe(path: &[Located<'_>], hovered: TextRange) -> Option<String> {
    let Access { array, indices, kernel } =
        in_statement(path, hovered).or_else(|| in_results(*path.last()?, hovered))?;
    let index = thread_index(kernel)?;
    let threads = Threads::new(kernel, index);
    let ty = binding(path, array)?.ty;
    let (layout, space) = match ty.memory() {
        Some(memory) => {
            let block = memory.block.as_var().filter(|&block| threads.agree_on(block))?;
            let TypeKind::Mem(space) = binding(path, block)?.ty.kind else { return None };
            (memory.index.clone(), space)
        }
        None => (evident_layout(path, array, &ty).filter(|_| threads.agree_on(array))?, Space::Default),
    };
    let place = match space {
        _ if space.is_registers() => {
            return Some("The array is in registers, so this access has no stride.".to_owned());
        }
        Space::Named(name) if name.as_str() == "shared" => " of shared memory",
        _ => "",
    };
    let neighbours = format!("threads with neighbouring {}", inline_code(&index.to_string()));
    let Some(stride) = threads.stride(&layout, &indices) else {
        return Some(format!("Only a run can tell the stride between {neighbours}."));
    };
    Some(match stride.as_constant() {
        Some(0) => format!("**Uniform**: {neighbours} touch the same element{place}."),
        Some(1 | -1) => format!("**Coalesced**: {neighbours} touch neighbouring elements{place}."),
        _ => format!(
            "**Strided** by {} elements{place} between {neighbours}.",
            inline_code(&stride.to_string())
        ),
    })
}

pub(super) fn thread_index(kernel: &Kernel) -> Option<Name> {
    kernel.neighbour_index().filter(|_| matches!(kernel.level.kind, LevelKind::Thread | LevelKind::InBlock))
}

fn in_statement<'a>(path: &[Located<'a>], hovered: TextRange) -> Option<Access<'a>> {
    let statement = path.last()?;
    let (Exp::Index(array, slice) | Exp::Update { array, slice, .. }) = &statement.stm()?.exp else {
        return None;
    };
    let (kernel, inner) = path.windows(2).rev().find_map(|pair| Some((as_kernel(pair[0])?, pair[1].id())))?;
    // The operators of a kernel are not run once for each index.
    let is_in_body = kernel.body.stms.iter().any(|stm| stm.id == inner);
    let is_hovered = statement.part(array.part).cover(statement.part(slice.part)).contains_range(hovered);
    (is_in_body && is_hovered).then_some(Access { array: *array, indices: slice.indices()?, kernel })
}

/// Each thread of a `segmap` writes what it returns to its own index.
fn in_results(statement: Located<'_>, hovered: TextRange) -> Option<Access<'_>> {
    let kernel = as_kernel(statement).filter(|kernel| kernel.kind == KernelKind::Map)?;
    let mut results = kernel.body.results.iter().zip(&statement.stm()?.pattern);
    let (_, array) = results.find(|(result, array)| {
        matches!(result.kind, ResultKind::Returns(_))
            && array.ty.rank() == kernel.indices.len()
            && statement.part(result.value.part()) == hovered
    })?;
    Some(Access {
        array: array.name,
        indices: kernel.indices.iter().map(|it| it.name.into()).collect(),
        kernel,
    })
}

fn as_kernel(statement: Located<'_>) -> Option<&Kernel> {
    if let Op::Kernel(kernel) = statement.stm()?.exp.as_op()? { Some(kernel) } else { None }
}

/// Without memory, only a `manifest` and the parameters of an entry point have a layout that later passes must keep.
fn evident_layout(path: &[Located<'_>], array: Name, ty: &Type) -> Option<IndexFunction> {
    let shape = ty.shape();
    let outermost_first = match definition(path, array).map(|stm| &stm.exp) {
        Some(Exp::Manifest(_, layout)) => layout.apply(&Vec::from_iter(0..shape.len()))?,
        _ => {
            let entry = path.get(1)?.function().filter(|function| function.entry.is_some())?;
            entry.signature.params.iter().find(|param| param.name == array)?;
            Vec::from_iter(0..shape.len())
        }
    };
    let multiply = BinOp { kind: prim::BinKind::Mul, ty: PrimType::I64 };
    let (mut strides, mut stride) = (vec![IndexExp::constant(0); shape.len()], IndexExp::constant(1));
    for dimension in outermost_first.into_iter().rev() {
        strides[dimension] = stride.clone();
        stride = IndexExp::binary(multiply, stride, IndexExp::Leaf(shape[dimension]));
    }
    let shape = shape.iter().copied().map(IndexExp::Leaf).collect();
    Some(IndexFunction { offset: IndexExp::constant(0), strides, shape, part: Part::WHOLE })
}

/// The statement that binds the variable, if that stands directly in something on the path.
fn definition<'a>(path: &[Located<'a>], name: Name) -> Option<&'a Stm> {
    let mut statements = path.iter().rev().flat_map(|it| it.children()).filter_map(|it| Some(&**it.stm()?));
    statements.find(|stm| stm.pattern.iter().any(|binding| binding.name == name))
}

fn binding(path: &[Located<'_>], name: Name) -> Option<Binding> {
    let mut binders: Vec<Binding> = definition(path, name).map(|stm| stm.pattern.clone()).unwrap_or_default();
    for located in path {
        binders.extend(located.function().iter().flat_map(|it| &it.signature.params).cloned());
        if let Some(stm) = located.stm() {
            for_each_body(&stm.exp, |scope, _| binders.extend(scope.binders().cloned()));
        }
    }
    binders.into_iter().find(|binding| binding.name == name)
}
