use futhark_ir_lower::Lowered;
use ir::{Form, Rep};
use syntax::Parse;

fn lower(text: &str) -> Lowered {
    let parse = Parse::new(text.to_owned());
    assert_eq!(parse.errors(), []);
    Lowered::new(&parse, None)
}

fn nested(inner: &str) -> String {
    let filler: String =
        (10..110).map(|tag| format!("      let {{v_{tag} : i32}} =\n        {tag}i32\n")).collect();
    format!(
        "fun f () : {{}} = {{\n  let {{}} =\n    loop {{}} = {{}} while go_1 do {{\n{inner}{filler}      in {{}}\n    }}\n  in {{}}\n}}\n"
    )
}

#[test]
fn an_edit_lowers_only_its_statement_and_those_around_it_and_moves_no_place() {
    let parse = Parse::new(nested(""));
    let before = Lowered::new(&parse, None);
    assert_eq!(before.statements_lowered(), 101);
    let mut last = None;
    ir::for_each_statement(&before.program, |stm| {
        last = Some(stm.id.at(stm.pattern.first().map_or(stm.exp_part, |b| b.name.part)))
    });

    let parse = parse.reparse(nested("      let {new_2 : bool} = true\n"));
    let after = Lowered::new(&parse, Some(&before));
    assert!(after.statements_lowered() <= 3, "{}", after.statements_lowered());
    assert_eq!(&parse.text()[after.root().range_of(last.unwrap()).unwrap()], "v_109");
    assert_eq!(
        ir::print::program(&after.program).text,
        ir::print::program(&lower(parse.text()).program).text
    );
}

#[test]
fn constants_print_as_the_compiler_prints_them() {
    let cases = [
        ("0.01f32", "1.0e-2f32"),
        ("1e7f64", "1.0e7f64"),
        ("1234567.0f32", "1234567.0f32"),
        ("-0.0f64", "-0.0f64"),
        ("0.5f16", "0.5f16"),
        ("-f32.inf", "-f32.inf"),
        ("255i8", "-1i8"),
        ("+3i64", "3i64"),
        ("( )", "()"),
        (r#"trace("é1\SOH\n\"", x_1)"#, r#"trace("\233\&1\SOH\n\"", x_1)"#),
    ];
    for (written, printed) in cases {
        let program = lower(&format!("let {{}} = {written}")).program;
        assert_eq!(ir::print::expression(&program.consts[0].exp, program.dialect), printed);
    }
}

#[test]
fn text_that_means_nothing_is_a_problem() {
    let cases = [
        ("let {} = 1f32", "1f32"),
        ("let {} = 3u8", "3u8"),
        ("let {x_1 : int} = 1i32", "int"),
        ("let {} = sext f32 x_1 to i64", "f32"),
        ("let {} = fptobits f32 x_1 to i64", "i64"),
        ("let {} = x_99999999999999999999", "x_99999999999999999999"),
        ("\"a note\" let {} = 1i32", "\"a note\""),
        (r#"let {} = trace("\q", x_1)"#, r#""\q""#),
    ];
    for (text, culprit) in cases {
        let lowered = lower(text);
        assert_eq!(
            lowered.root().problems().iter().map(|(range, _)| &text[*range]).collect::<Vec<_>>(),
            [culprit]
        );
    }
}

#[test]
fn forms_that_a_file_does_not_show_follow_from_those_that_it_does() {
    let has =
        |text: &str| [Form::Splices, Form::PostLambda].map(|form| lower(text).program.dialect.has(form));
    assert_eq!(has(""), [true, true]);
    assert_eq!(has("\"a.fut:1:2-3\" let {} = 1i32 entry(\"f\", {}, {}) f () : {} = { {} }"), [true, false]);
    assert_eq!(has("let {} = assert(true, {}, \"a.fut:1:2-3\")"), [false, false]);
    assert_eq!(has("let {} = coerce([1i64], x_1) let {} = map(1i64, {}, nilFn, nilFn)"), [false, true]);
}

#[test]
fn the_constructs_give_the_representation() {
    let rep = |text: &str| lower(text).program.dialect.rep();
    let multicore = "let {} = segmap() () (~t_1) : {} { return {} }";
    assert_eq!(rep("let {} = 1i32"), Rep::Soacs);
    assert_eq!(rep(multicore), Rep::Mc);
    assert_eq!(rep("let {} = get_size_max(tile_size)"), Rep::Gpu);
    assert_eq!(rep("let {} = alloc(8i64)"), Rep::SeqMem);
    assert_eq!(rep(&format!("let {{}} = alloc(8i64) {multicore}")), Rep::McMem);
    assert_eq!(rep("let {m_1 : mem@device} = m_2"), Rep::GpuMem);
}

#[test]
fn a_file_that_is_shared_among_threads_lowers_as_on_one() {
    let depth = syntax::MAX_NESTING as usize - 1;
    let deep = format!("{}{{}}\n{}", "let {} = gpu : {} {\n".repeat(depth), "} in {}\n".repeat(depth));
    let functions: String = (0..80).map(|index| format!("fun f{index} () : {{}} = {{\n{deep}}}\n")).collect();
    let text = functions + &nested(&"      let {v_2 : i32} = add33(1i32, 1i32)\n".repeat(15_000));
    let test = move || {
        let (parse, empty) = (Parse::new(text), lower(""));
        let (shared, alone) = (Lowered::new(&parse, None), Lowered::new(&parse, Some(&empty)));
        assert_eq!(parse.errors(), []);
        assert_eq!(shared.statements_lowered(), alone.statements_lowered());
        assert!(shared.root().problems() == alone.root().problems());
        assert!(ir::print::program(&shared.program).text == ir::print::program(&alone.program).text);
    };
    std::thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(test).unwrap().join().unwrap();
}
