//! What a variable shares its memory with: its aliases, what consumes it, and its block.

use check::Sharing;
use ir::traverse::Walk;
use ir::{Name, Tag};
use lower::Located;

use crate::markdown::{code_list, inline_code, list};
use db::alias_graph;
use db::{Db, File, FunctionItem};

/// A block, or an array in one.
struct Resident {
    name: Name,
    block: Name,
}

/// `item` is the function or top-level statement that binds the variable.
pub(super) fn describe(db: &dyn Db, file: File, item: Located<'_>, tag: Tag) -> Vec<String> {
    let mut sentences = describe_aliases(db, file, &alias_graph(db, file, item).sharing(tag), tag);
    if db::rep(db, file).has_memory() {
        sentences.extend(describe_memory(db, file, item, tag));
    }
    sentences
}

fn describe_aliases(db: &dyn Db, file: File, sharing: &Sharing, tag: Tag) -> Vec<String> {
    let Sharing { aliases, aliased_by, consumptions } = sharing;
    let statements = db::lowered(db, file).root().find_all(consumptions.iter().map(|(place, _)| place.owner));
    let places: Vec<_> = consumptions
        .iter()
        .filter_map(|(place, name)| Some((statements.get(&place.owner)?.part(place.part), name)))
        .collect();
    let places = places.iter().map(|(range, name)| {
        let line = db::line_number(db, file, range.start());
        if name.tag == tag {
            format!("at line {line}")
        } else {
            format!("through {} at line {line}", inline_code(&name.to_string()))
        }
    });
    let lists =
        [("Aliases", code_list(aliases)), ("Aliased by", code_list(aliased_by)), ("Consumed", list(places))];
    lists.iter().filter(|(_, list)| !list.is_empty()).map(|(lead, list)| format!("{lead} {list}.")).collect()
}

fn describe_memory(db: &dyn Db, file: File, item: Located<'_>, tag: Tag) -> Option<String> {
    let of_constants = residents_of_constants(db, file);
    let own = db::function_item(db, file, item).map_or(of_constants, |it| residents_of_function(db, it));
    let block = own.iter().find(|resident| resident.name.tag == tag)?.block;
    // Functions may reuse each other's tags, but every one of them sees a constant.
    let constants = db::lowered(db, file).program.consts.iter().flat_map(|stm| &stm.pattern);
    let mut scopes = vec![own];
    if constants.into_iter().any(|constant| constant.name == block) {
        scopes = vec![of_constants];
        scopes.extend(db::functions(db, file).iter().map(|&function| residents_of_function(db, function)));
    }
    let is_neighbour = |it: &&Resident| it.block == block && it.name != block && it.name.tag != tag;
    let arrays: Vec<Name> = scopes.into_iter().flatten().filter(is_neighbour).map(|it| it.name).collect();
    let is_block = block.tag == tag;
    let (block, others) = (inline_code(&block.to_string()), code_list(&arrays));
    Some(match (is_block, arrays.is_empty()) {
        (true, true) => "Holds no array.".to_owned(),
        (true, false) => format!("Holds {others}."),
        (false, true) => format!("The only array in block {block}."),
        (false, false) => format!("In block {block}, with {others}."),
    })
}

/// No query reads these two, so comparing them would gain nothing.
#[salsa::tracked(no_eq, returns(deref))]
fn residents_of_function<'db>(db: &'db dyn Db, item: FunctionItem<'db>) -> Vec<Resident> {
    residents(&**item.function(db))
}

#[salsa::tracked(no_eq, returns(deref))]
fn residents_of_constants(db: &dyn Db, file: File) -> Vec<Resident> {
    residents(&db::lowered(db, file).program.consts[..])
}

fn residents(scope: &(impl Walk + ?Sized)) -> Vec<Resident> {
    let mut residents = Vec::new();
    ir::for_each_binder(scope, |binding| {
        let block = binding.ty.memory().and_then(|memory| memory.block.as_var());
        let block = block.or(binding.ty.is_mem().then_some(binding.name));
        residents.extend(block.map(|block| Resident { name: binding.name, block }));
    });
    residents
}

#[cfg(test)]
mod tests {
    use crate::hover::tests::markdown_at;

    #[track_caller]
    fn check(text: &str, name: &str, expected: &[&str]) {
        let markdown = markdown_at(&text.replacen(name, &format!("$0{name}"), 1));
        let leads = ["Alias", "Consumed", "Holds", "In block", "The only"];
        let found: Vec<_> =
            markdown.lines().filter(|it| leads.iter().any(|lead| it.starts_with(lead))).collect();
        assert_eq!(found, expected, "{markdown}");
    }

    const BRANCHES: &str = "fun f (c_1 : bool, xs_2 : *[4i64]i8) : {[4i64]i8} = {
  let {a_3 : [4i64]i8} = xs_2
  let {b_4 : [4i64]i8} = a_3
  let {r_5 : [4i64]i8} = if c_1 then {
    let {local_6 : [4i64]i8} = xs_2
    let {u_7 : [4i64]i8} = a_3 with [0i64] = 1i8
    in {u_7}
  } else {
    let {v_8 : [4i64]i8} = xs_2 with [0i64] = 2i8
    in {v_8}
  } : {[4i64]i8}
  in {r_5}
}";

    #[test]
    fn an_array_shows_its_aliases_and_each_place_that_consumes_it() {
        for text in [BRANCHES.to_owned(), BRANCHES.replace('\n', "\r\n"), BRANCHES.replace("{r_5}", "{oops}")]
        {
            let consumed = "Consumed at line 6 and through `xs_2` at line 9.";
            check(&text, "a_3", &["Aliases `xs_2`.", "Aliased by `b_4`.", consumed]);
            let consumed = "Consumed through `a_3` at line 6 and through `xs_2` at line 9.";
            check(&text, "b_4", &["Aliases `a_3` and `xs_2`.", consumed]);
            check(&text, "u_7", &[]);
        }
    }

    #[test]
    fn what_is_out_of_scope_is_not_consumed() {
        check(BRANCHES, "local_6", &["Aliases `xs_2`.", "Consumed through `a_3` at line 6."]);
    }

    #[test]
    fn a_long_list_is_cut_short() {
        let views = (2..=100).map(|tag| format!("let {{a_{tag} : [1i64]i8}} = a_{}\n", tag - 1));
        let text = "let {a_1 : [1i64]i8} = scratch(i8, 1i64)\n".to_owned() + &views.collect::<String>();
        let shown = "`a_2`, `a_3`, `a_4`, `a_5`, `a_6`, `a_7`, `a_8`, `a_9`, `a_10`, `a_11`";
        check(&text, "a_1", &[&format!("Aliased by {shown} and 89 more.")]);
    }

    #[test]
    fn an_array_shows_its_block_and_a_block_its_arrays() {
        let array = |name: &str, block: &str| {
            let layout = "{offset: 0i64; strides: [1i64]; shape: [4i64]}";
            format!("let {{{name} : [4i64]i8 @ {block} -> {layout}}} = scratch(i8, 4i64)\n")
        };
        let text = format!(
            "let {{all_1 : mem}} = alloc(4i64)
            fun f () : {{}} = {{ let {{m_2 : mem}} = alloc(4i64)\n{}{}{} in {{}} }}
            fun g () : {{}} = {{ let {{m_2 : mem}} = alloc(4i64)\n{}{} in {{}} }}",
            array("a_3", "m_2"),
            array("b_4", "m_2"),
            array("c_5", "all_1"),
            array("d_6", "m_2"),
            array("e_7", "all_1"),
        );
        check(&text, "a_3", &["In block `m_2`, with `b_4`."]);
        check(&text, "m_2", &["Holds `a_3` and `b_4`."]);
        check(&text, "d_6", &["The only array in block `m_2`."]);
        check(&text, "c_5", &["In block `all_1`, with `e_7`."]);
    }
}
