use futhark_ir_core::prim::ConvKind;
use futhark_ir_core::*;

fn literal(text: &str) -> Scalar {
    Scalar::from_literal(text).expect(text)
}

/// Evaluates `operation operand…`.
fn fold(text: &str) -> Option<String> {
    let (name, args) = text.split_once(' ').unwrap();
    let args: Vec<Scalar> = args.split(' ').map(literal).collect();
    let value = match (BinOp::from_name(name), UnOp::from_name(name), ConvOp::from_name(name)) {
        (Some(op), ..) => op.fold(args[0], args[1])?,
        (_, Some(op), _) => op.fold(args[0]),
        (.., Some(op)) => op.fold(args[0]),
        _ => Builtin::from_name(name).expect(name).fold(&args),
    };
    Some(value.to_string())
}

#[test]
fn scalar_operations_at_their_edges() {
    let cases = [
        ("add8 127i8 1i8", "-128i8"),
        ("sdiv32 -7i32 2i32", "-4i32"),
        ("squot32 -7i32 2i32", "-3i32"),
        ("smod32 -7i32 2i32", "1i32"),
        ("srem32 -7i32 2i32", "-1i32"),
        ("sdiv_up32 7i32 2i32", "4i32"),
        ("sdiv64 -9223372036854775808i64 -1i64", "-9223372036854775808i64"),
        ("udiv8 -1i8 2i8", "127i8"),
        ("sdiv_safe32 1i32 0i32", "0i32"),
        ("umin16 -1i16 5i16", "5i16"),
        ("lshr8 -128i8 1i8", "64i8"),
        ("pow32 -3i32 5i32", "-243i32"),
        ("fmin32 f32.nan 1.0f32", "1.0f32"),
        ("eq_f32 f32.nan f32.nan", "false"),
        ("eq_f64 0.0f64 -0.0f64", "true"),
        ("fadd16 2048.0f16 1.0f16", "2048.0f16"),
        ("neg_bool true", "false"),
        ("abs8 -128i8", "-128i8"),
        ("fsignum32 -3.0f32", "-1.0f32"),
        ("zext_i8_i32 -1i8", "255i32"),
        ("fptosi_f32_i32 f32.inf", "0i32"),
        ("fptoui_f64_i64 1.0e19f64", "-8446744073709551616i64"),
        ("uitofp_i8_f32 -1i8", "255.0f32"),
        ("fptobits_f32_i32 -1.0f32", "-1082130432i32"),
        ("clz16 1i16", "15i32"),
        ("ctz8 0i8", "8i32"),
        ("smul_hi8 -128i8 4i8", "-2i8"),
        ("round32 2.5f32", "2.0f32"),
        ("nextafter32 0.0f32 -1.0f32", "-1.0e-45f32"),
    ];
    for (expression, expected) in cases {
        assert_eq!(fold(expression).as_deref(), Some(expected), "{expression}");
    }
    assert_eq!(fold("smod32 1i32 0i32"), None);
    assert_eq!(ConvKind::FpToBits.between(PrimType::F32, PrimType::I64), None);
}

fn builder() -> Builder {
    Builder::empty(TagSupply::starting_at(Tag(1)), Dialect::default())
}

fn printed(stms: &[std::sync::Arc<Stm>]) -> Vec<String> {
    stms.iter()
        .map(|stm| print::statement(stm, Dialect::default()).split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// Reads `xs[i]` behind a check, where `xs_2` has size `n_1` and `i` is `i_3`.
fn guarded_read(builder: &mut Builder) -> Body {
    let n = builder.binding("n", Type::I64).name.into();
    let xs = builder.binding("xs", Type::array(PrimType::F32, vec![n])).name;
    let i = builder.binding("i", Type::I64).name.into();
    let body = builder.body(|builder| {
        let cert = builder.check(vec![MessagePart::Text("out of bounds".into())], |builder| {
            builder.binary(prim::BinKind::ULt.at(PrimType::I64), i, n)
        });
        builder
            .certifying(cert.as_slice(), |builder| builder.bind("x", Exp::Index(xs, Slice::at(&[i], &[n]))))
            .map(|x| vec![x.into()])
    });
    body.unwrap()
}

#[test]
fn a_check_becomes_an_assert_only_when_checks_are_on() {
    let mut builder = builder();
    assert_eq!(printed(&guarded_read(&mut builder).stms)[2], "let {x_6 : f32} = #{cert_5} xs_2[i_3]");
    builder.checks = Checks::Omit;
    assert_eq!(printed(&guarded_read(&mut builder).stms), ["let {x_10 : f32} = xs_8[i_9]"]);
}

#[test]
fn the_builder_reports_errors_as_values() {
    let mut builder = builder();
    assert_eq!(builder.call("f".into(), &[]), Err(BuildError::UnknownFunction("f".into())));
    assert_eq!(
        builder.bind("y", Exp::copy(Name::new("x", Tag(99)))),
        Err(BuildError::UnknownType("y".into()))
    );
}

#[test]
fn renaming_changes_binders_and_substitution_changes_free_variables() {
    let mut builder = builder();
    let mut body = guarded_read(&mut builder);
    assert_eq!(free_names(&body).iter().map(Name::to_string).collect::<Vec<_>>(), ["i_3", "n_1", "xs_2"]);
    body.rename(&mut builder.tags);
    body.substitute(&Substitution::from_iter([
        (Tag(3), Operand::i64(0)),
        (Tag(2), Name::new("ys", Tag(50)).into()),
    ]));
    let lines = printed(&body.stms);
    assert_eq!(
        [&lines[0], &lines[2]],
        ["let {tmp_7 : bool} = ult64(0i64, n_1)", "let {x_9 : f32} = #{cert_8} ys_50[0i64]"]
    );
    assert_eq!(body.results[0].value.to_string(), "x_9");
}

#[test]
fn renaming_by_a_substitution_changes_the_binder_and_keeps_each_place() {
    let at = |base: &str, tag: u64, part: u32| Name { part: Part(part), ..Name::new(base, Tag(tag)) };
    let bound = Stm::new(vec![Binding::new(at("x", 1, 1), Type::I64)], Exp::Operand(at("n", 2, 2).into()));
    let mut body = Body::new(vec![bound.into()], [at("x", 1, 3).into()]);
    let replacements = [(Tag(1), at("y", 7, 9).into()), (Tag(2), Operand::i64(4))];
    rename_by(&mut body, &Substitution::from_iter(replacements));

    assert_eq!(printed(&body.stms), ["let {y_7 : i64} = 4i64"]);
    let (stm, result) = (&body.stms[0], body.results[0].value);
    let Exp::Operand(value) = stm.exp else { panic!("{stm:?}") };
    assert_eq!(result.to_string(), "y_7");
    assert_eq!([stm.pattern[0].name.part.0, value.part().0, result.part().0], [1, 2, 3]);
}

#[test]
fn substitution_leaves_no_constant_or_repeat_among_aliases() {
    let name = |tag: u64| Name::new("a", Tag(tag));
    let aliases = Some([1, 2, 3, 4].map(name).into());
    let mut stm = Stm::new(vec![Binding { aliases, ..Binding::new(name(9), Type::I64) }], Exp::Missing);
    let replacements = [(Tag(1), name(2).into()), (Tag(3), Operand::i64(0)), (Tag(4), name(5).into())];
    stm.substitute(&Substitution::from_iter(replacements));
    assert_eq!(stm.pattern[0].aliases.as_deref(), Some(&[name(2), name(5)][..]));
}
